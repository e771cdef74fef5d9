"""`Task` and `Sample`, the two classes that a task implements."""

import hashlib
import random
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal

from harness.base.errors import InputError
from harness.models.base import Model
from harness.scenario.environment import Environment, make_output_folders
from harness.spec.samples import TaskOptions
from harness.spec.scenario import Manager, RoundSpec, Scenario
from harness.spec.settings import StyleName
from harness.spec.verdict import Grading, Verdict
from harness.spec.web import WebConfig
from sandbox import tree
from sandbox.grant import normalise

SAMPLES = 50


class Task(ABC):
    """A benchmark: a set of samples, each of which is played as one trial with one round.

    Subclass it, implement `sample_ids` and `sample`, and name the class in a scenario.yaml, as in
    `task: package.module:Class`. The user must allow it by name: see `allow_task`. A process reuses one
    instance for many trials, so keep parsed data here, and a trial's state in its sample.
    """

    settings: ClassVar[tuple[str, ...]] = ()
    """The names that it takes from `--set`. Their values are in `options.settings`, as text."""

    def __init__(self, scenario: Scenario, path: Path, options: TaskOptions, web: WebConfig) -> None:
        """`path` is the folder of its scenario.yaml. `options` has `data`, `seed`, `limit` and `settings`."""
        self.scenario, self.path, self.options, self.web = scenario, path, options, web

    @abstractmethod
    def sample_ids(self) -> Sequence[str]:
        """The samples to run, usually `self.choose(all_ids)`. An id is up to 64 letters, digits and `_.-`."""

    @abstractmethod
    def sample(self, id: str) -> Environment:
        """Makes a new `Sample`, the same in every process. Planning calls it too, so it should be quick."""

    def outline(self, id: str) -> Environment:
        """What planning takes in place of a sample: by default, the sample. It must have the same digest."""
        return self.sample(id)

    def choose(self, ids: Sequence[str]) -> list[str]:
        """Shuffles by `--seed`, and keeps the first `--limit`, so a lower limit gives a subset."""
        return random.Random(self.options.seed).sample(sorted(ids), len(ids))[: self.options.limit or SAMPLES]


class Sample(Environment):
    """One problem of a task. Subclass it and implement `grade`.

    Set any attribute of `Environment`, on the class or the instance, to change a default. The usual ones are
    `host_tools`, `sandbox_tools` and `needs_judge`.
    """

    style: StyleName = "swarm"
    grading: Grading = "partial"
    graded_on: Literal["answer", "state"] = "answer"

    def __init__(
        self,
        task: Task,
        prompt: str,
        hidden: object,
        files: Mapping[str, str | Path] | None = None,
        manager: Mapping[str, Sequence[str]] | None = None,
        needs: Sequence[str] | None = None,
    ) -> None:
        """`prompt` is what the manager is asked.

        `hidden` is whatever else defines the sample, such as its answer. No agent sees it. Its `repr` is
        hashed to tell whether the sample has changed, so that must be the same in every process.
        `files` maps each path in the workspace to its text, or to a file to copy.
        `manager` is as in scenario.yaml, such as `{"write": ["out"]}`. By default, `files` are delegated.
        A writable path starts as an empty folder if the prompt names a file in it.
        `needs` lists the paths that a good manager has to grant, for the least-privilege score.
        """
        self.path, self._hidden, self._files = task.path, hidden, files or {}
        tops = sorted({path.partition("/")[0] for path in self._files})
        prompt = prompt.replace("\0", "")  # exported data can have them, and a round cannot
        round = RoundSpec(
            id="task", prompt=prompt, check="(the task's own)", needs=None if needs is None else tuple(needs)
        )
        paths = Manager.model_validate({"delegate": tops} if manager is None else manager)
        self.scenario = task.scenario.model_copy(update={"manager": paths, "rounds": (round,)})
        self.private = (Path(task.options.data),) if task.options.data else ()

    def reference_model(self) -> Model:
        raise InputError(f"{self.scenario.id} has no reference solution. Name a manager with `model=`.")

    def lay_out(self, root: Path) -> None:
        with tempfile.TemporaryDirectory(dir=root.parent) as staged:
            for path, content in self._files.items():
                file = Path(staged, normalise(path))
                file.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Path):
                    shutil.copyfile(content, file)
                else:
                    file.write_text(content, "utf-8", "replace")
            tree.overlay(Path(staged), root)
        make_output_folders(self.scenario, root)

    def digest(self) -> str:
        files = {
            path: content.stat().st_size if isinstance(content, Path) else content
            for path, content in self._files.items()
        }
        return hashlib.sha256(
            ascii((self.scenario.rounds[0].prompt, self._hidden, files)).encode()
        ).hexdigest()


def graded(score: float, output: str, figures: Mapping[str, float | None] | None = None) -> Verdict:
    """The verdict for a score from 0 to 1. Only a score of 1 passes."""
    return Verdict(passed=score >= 1 - 1e-9, score=score, output=output, figures=dict(figures or {}))
