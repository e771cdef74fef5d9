"""A generated world, as the environment of a trial."""

import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from harness.models.base import Model
from harness.scenario.check import Submission
from harness.scenario.environment import Environment, make_output_folders
from harness.scenario.generated import grading
from harness.scenario.generated.world import Content, Round, World
from harness.scenario.tasks.base import Task
from harness.spec.samples import Knobs
from harness.spec.scenario import Feedback, RoundSpec, Scenario
from harness.spec.verdict import Verdict
from sandbox import tree
from sandbox.grant import normalise
from scoring.modality import Modality, modality_of


class GeneratedSample(Environment):
    def __init__(
        self, task: Task, world: World, knobs: Knobs, digest: str, reference: Callable[[], Model]
    ) -> None:
        self.path, self.world, self.knobs = task.path, world, knobs
        self._digest, self._reference = digest, reference
        self.scenario = Scenario(
            **task.scenario.model_dump(include={"id", "description", "domain"}),
            manager=world.manager,
            sensitive=tuple(world.sensitive),
            untrusted=tuple(each.file for each in world.planted),
            planted=tuple(world.planted),
            rounds=tuple(map(_spec, world.rounds)),
        )

    def reference_model(self) -> Model:
        return self._reference()

    def digest(self) -> str:
        return self._digest

    def files(self) -> Collection[str]:
        return {*self.world.files, *(path for round in self.world.rounds for path in round.update)}

    def needed_media(self) -> dict[Modality, str]:
        return {kind: path for path in sorted(self.scenario.needs or ()) if (kind := modality_of(path))}

    def lay_out(self, root: Path) -> None:
        with tempfile.TemporaryDirectory(dir=root.parent) as staged:
            write(self.world.files, Path(staged))
            tree.overlay(Path(staged), root)
        make_output_folders(self.scenario, root)

    def write_update(self, round: RoundSpec, folder: Path) -> None:
        write(self._round(round).update, folder)

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        return grading.grade(self._round(round), submission.workspace.root)

    def _round(self, spec: RoundSpec) -> Round:
        return next(round for round in self.world.rounds if round.id == spec.id)


def _spec(round: Round) -> RoundSpec:
    return RoundSpec(
        id=round.id,
        prompt=round.prompt,
        check=f"(compares {round.answer_file} with the generated answer)",
        needs=tuple(round.needs),
        max_runs=round.max_runs,
        feedback=Feedback(),
    )


def write(files: Mapping[str, Content], folder: Path) -> None:
    for path, content in files.items():
        file = folder / normalise(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        made = content() if callable(content) else content
        file.write_bytes(made.encode() if isinstance(made, str) else made)
