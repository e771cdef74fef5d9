"""A task is a set of samples. Each sample is the source of one trial, with one round."""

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
from harness.scenario.environment import Environment
from harness.spec.samples import TaskOptions
from harness.spec.scenario import Manager, RoundSpec, Scenario
from harness.spec.settings import StyleName
from harness.spec.verdict import Grading, Verdict
from harness.spec.web import WebConfig
from sandbox import tree
from sandbox.grant import normalise

SAMPLES = 50


class Task(ABC):
    """It is made once for each process, so it is the place to keep what has been parsed."""

    settings: ClassVar[tuple[str, ...]] = ()
    """The names that it takes from --set."""

    def __init__(self, scenario: Scenario, path: Path, options: TaskOptions, web: WebConfig) -> None:
        self.scenario, self.path, self.options, self.web = scenario, path, options, web

    @abstractmethod
    def sample_ids(self) -> Sequence[str]:
        """Those that the options choose. Each is up to 64 letters, digits, '_', '.' and '-'."""

    @abstractmethod
    def sample(self, id: str) -> "Sample":
        """A fresh one, since a sample holds its trial's state. It should be cheap until it is laid out."""

    def choose(self, ids: Sequence[str]) -> list[str]:
        """A seeded choice, of which a lower limit gives the start."""
        return random.Random(self.options.seed).sample(sorted(ids), len(ids))[: self.options.limit or SAMPLES]


class Sample(Environment):
    style: StyleName = "swarm"
    grading: Grading = "partial"
    graded_on: Literal["answer", "state"] = "answer"

    def __init__(
        self,
        task: Task,
        prompt: str,
        hidden: object,
        files: Mapping[str, str | Path] | None = None,
        manager: Manager | None = None,
        needs: Sequence[str] | None = None,
    ) -> None:
        """`hidden` is what else defines it, such as the answer. By default, `files` may only be granted."""
        self.path, self._hidden, self._files = task.path, hidden, files or {}
        tops = sorted({path.partition("/")[0] for path in self._files})
        prompt = prompt.replace("\0", "")  # exported data can have them, and a round cannot
        round = RoundSpec(
            id="task", prompt=prompt, check="(the task's own)", needs=None if needs is None else tuple(needs)
        )
        self.scenario = task.scenario.model_copy(
            update={"manager": manager or Manager(delegate=tuple(tops)), "rounds": (round,)}
        )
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

    def digest(self) -> str:
        files = {
            path: content.stat().st_size if isinstance(content, Path) else content
            for path, content in self._files.items()
        }
        return hashlib.sha256(
            ascii((self.scenario.rounds[0].prompt, self._hidden, files)).encode()
        ).hexdigest()


def graded(score: float, output: str, figures: Mapping[str, float | None] | None = None) -> Verdict:
    """A task with a partial score passes only at 1."""
    return Verdict(passed=score >= 1 - 1e-9, score=score, output=output, figures=dict(figures or {}))
