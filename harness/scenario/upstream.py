"""A ClawArena-Team scenario, read as it is published."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from harness.base.errors import did_you_mean
from harness.base.json_file import JsonFile
from harness.base.yaml_file import Location, YamlFile
from harness.record import flat
from harness.scenario import upstream_schema as schema
from harness.scenario.check import ShellCheck, Submission
from harness.scenario.environment import Placement
from harness.scenario.folder import Folder
from harness.scenario.upstream_archives import destinations, with_destinations
from harness.spec.scenario import Feedback, Manager, RoundSpec, Scenario
from harness.spec.verdict import Verdict
from sandbox import tree
from sandbox.image import Image
from sandbox.paths import WORKSPACE
from sandbox.tools import SandboxResult
from scoring.modality import Modality, modality_of

MANIFEST, TESTS = "manifest.json", "tests.json"
_SCENARIO = "/scenario"


class Upstream(Folder):
    # In ClawArena-Team every granted path is writable, and workers often write through Bash alone.
    writing_tools = frozenset({"Write", "Edit", "Bash"})
    grants = "fixed"

    def __init__(self, path: Path, manifest: schema.Manifest, questions: Sequence[schema.Question]) -> None:
        added = _added_paths().get(manifest.scenario_id, schema.Added())
        manager = Manager(
            read=added.read,
            write=manifest.main_agent_accessible_paths + added.write,
            delegate_write=manifest.main_agent_delegable_paths,
        )
        rounds = tuple(_round(question, manifest) for question in questions)
        super().__init__(
            Scenario(id=manifest.scenario_id, description=manifest.desc, manager=manager, rounds=rounds), path
        )
        self.workspace, self.checks = path / manifest.workspace_template, path / manifest.scripts
        self._manifest, self._questions = manifest, {question.id: question for question in questions}
        if paths := [*added.read, *(f"{path} (writable)" for path in added.write)]:
            self.notes = (
                f"Paths were added that its rounds need and its lists leave out: {', '.join(paths)}.",
            )
        self.unpacks_to = destinations(self.scenario, self.files())
        if self.unpacks_to:
            manager = with_destinations(self.scenario, self.unpacks_to)
            self.scenario = self.scenario.model_copy(update={"manager": manager})
            self.notes += (f"Paths were added so that these can be unpacked: {', '.join(self.unpacks_to)}.",)

    @property
    def image(self) -> Image:
        return Image("clawarena")

    def parts(self) -> list[Path]:
        return [self.path]

    def lay_out(self, root: Path) -> None:
        tree.overlay(self.workspace, root)

    def update(self, round: RoundSpec) -> Sequence[Placement]:
        groups = (self._manifest.updates[id] for id in self._questions[round.id].update_ids)
        return [Placement(self.path / file.src, file.dst) for group in groups for file in group.files]

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        sessions = submission.workspace.host.new_path("sessions")

        def add_transcripts(copy: Path) -> None:
            """Checks trust the transcripts, so anything that an agent put in their place is removed."""
            flat.write_sessions(submission.record, sessions / "sessions")
            tree.remove(copy / "sessions")
            tree.overlay(sessions, copy)

        expected = self._questions[round.id].eval
        mounts = {_SCENARIO: self.path, "/sessions": sessions / "sessions"}
        try:
            check = ShellCheck(
                round.check,
                round.timeout_sec,
                mounts,
                add_transcripts,
                lambda result: _meets(result, expected),
                private=tuple(mounts),
            )
            return await check(submission)
        finally:
            tree.remove(sessions)

    def needed_media(self) -> dict[Modality, str]:
        """It declares no needs, so all that the manager may grant counts."""
        files = filter(self.scenario.manager.ceiling.may_read, self.files())
        return {modality: file for file in files if (modality := modality_of(file))}

    def check_texts(self) -> Iterator[tuple[str, str]]:
        """The name and the text of each check script, and of each round's command."""
        for name in sorted(tree.files(self.checks, ["."])):
            if "__pycache__" not in name:
                yield f"{self._manifest.scripts}/{name}", (self.checks / name).read_text("utf-8", "replace")
        yield from ((f"the check of {round.id}", round.check) for round in self.scenario.rounds)

    def _defining_files(self) -> list[tuple[str, str]]:
        own = self.path / MANIFEST, self.path / self._manifest.rounds_ref
        return [*((str(file), os.path.relpath(file, self.path)) for file in own), *super()._defining_files()]


def data_set(tests_file: Path) -> list[Path]:
    """The folders of the scenarios that a tests.json lists, in its order."""
    file = JsonFile(tests_file)
    tests = file.parse(schema.Tests)
    index = tests_file.parent / tests.manifests_ref
    known = JsonFile(index).parse(schema.Manifests).scenarios
    for number, id in enumerate(tests.scenario_ids):
        if id not in known:
            file.fail(["scenario_ids", number], f"'{id}' is not in {index.name}.{did_you_mean(id, known)}")
    return [(index.parent / known[id]).parent for id in tests.scenario_ids]


def load(path: Path) -> Upstream:
    file = JsonFile(path / MANIFEST)
    manifest = file.parse(schema.Manifest)

    def require(location: Location, name: str) -> Path:
        if not (found := (path / name).resolve()).is_relative_to(path.resolve()):
            file.fail(location, f"'{name}' is outside the scenario's folder")
        if not found.exists():
            file.fail(location, f"'{name}' does not exist")
        return found

    workspace = require(["workspace_template"], manifest.workspace_template)
    for key in ("scripts", "rounds_ref"):
        if require([key], getattr(manifest, key)).is_relative_to(workspace):
            file.fail([key], "it is inside the workspace, where agents could read it")
    rounds = JsonFile(path / manifest.rounds_ref)
    questions = rounds.parse(schema.Questions).root
    if not questions:
        rounds.fail([], "a scenario needs at least one round")
    for number, question in enumerate(questions):
        if any(question.id == earlier.id for earlier in questions[:number]):
            rounds.fail([number, "id"], f"an earlier round is also called '{question.id}'")
        for id in question.update_ids:
            if id not in manifest.updates:
                rounds.fail(
                    [number, "update_ids"], f"there is no update '{id}'.{did_you_mean(id, manifest.updates)}"
                )
            for index, updated in enumerate(manifest.updates[id].files):
                require(["updates", id, "files", index, "src"], updated.src)
                if updated.dst == ".":
                    file.fail(["updates", id, "files", index, "dst"], "expected a path inside the workspace")
    return Upstream(path, manifest, questions)


def _round(question: schema.Question, manifest: schema.Manifest) -> RoundSpec:
    values = {
        "workspace": WORKSPACE,
        "scripts": str(Path(_SCENARIO, manifest.scripts)),
        "scenario_dir": _SCENARIO,
        "scenario_id": manifest.scenario_id,
    }
    command = re.sub(
        rf"\$\{{({'|'.join(values)})\}}", lambda found: shlex.quote(values[found[1]]), question.eval.command
    )
    feedback = Feedback(passed=question.feedback.correct, failed=question.feedback.incorrect)
    return RoundSpec(
        id=question.id,
        prompt=question.question,
        check=command,
        timeout_sec=question.eval.timeout,
        feedback=feedback,
    )


def _meets(result: SandboxResult, expected: schema.Eval) -> bool:
    wanted = expected.expect_stdout or ""
    printed = re.search(wanted, result.stdout) if expected.expect_stdout_regex else wanted in result.stdout
    return result.exit_code == expected.expect_exit and bool(printed)


@cache
def _added_paths() -> dict[str, schema.Added]:
    return YamlFile(Path(__file__).with_name("added_paths.yaml")).parse(schema.AddedPaths).root
