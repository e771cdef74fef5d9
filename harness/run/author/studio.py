"""The environment in which the controller and its authors work. Its workspace holds the draft."""

import asyncio
import hashlib
import shutil
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.models.base import Model
from harness.models.prompts import render
from harness.run.author import draft
from harness.run.author.result import Finding
from harness.run.author.standard import Sound, Standard
from harness.scenario.check import Submission
from harness.scenario.environment import Environment
from harness.scenario.scaffold import TEMPLATE
from harness.spec.scenario import Manager, RoundSpec, Scenario
from harness.spec.verdict import Verdict
from harness.tools.tool import ToolContext, ToolOutcome, built_in
from sandbox import tree

DRAFT, NOTES = "draft", "notes"
MAX_FAULTS = 20
_GENERATED = "harness/scenario/generated"
_LIBRARY = {
    "answers.py": "library/answers.py",
    **{f"{_GENERATED}/{name}": f"generated/{name}" for name in ("documents.py", "scans.py", "glyphs.txt")},
}
"""The modules that authors can import in their sandboxes, and their sources in `harness.scenario`."""


class Validate(Frozen):
    """The controller's tool, which takes no arguments."""


class Studio(Environment):
    is_graded = False

    def __init__(
        self, path: Path, standard: Standard, brief: str, earlier: Path | None, faults: list[Finding]
    ) -> None:
        """`earlier` is the folder that `save` filled for the draft with these faults."""
        self.path, self._standard, self._earlier = path, standard, earlier
        self.host_tools = (built_in(Validate, self._validate),)
        prompt = render(
            "author/controller", id=standard.id, brief=brief, faults=faults, strict=standard.strict
        )
        self.scenario = Scenario(
            id="authors",
            manager=Manager(read=("guide", DRAFT), write=(NOTES,), delegate_write=(DRAFT,)),
            rounds=(RoundSpec(id="repair" if faults else "write", prompt=prompt, check="(the review)"),),
        )

    def reference_model(self) -> Model:
        raise InputError("Writing a scenario takes a real model.")

    def digest(self) -> str:
        return hashlib.sha256(ascii(self.scenario.rounds[0].prompt).encode()).hexdigest()

    def lay_out(self, root: Path) -> None:
        self._root = root
        with tempfile.TemporaryDirectory(dir=root.parent) as name:
            staged = Path(name)
            _write_guide(staged / "guide")
            if self._earlier:
                for part in (DRAFT, NOTES):
                    draft.copy(self._earlier / part, staged / part)
            for part in (NOTES, *(f"{DRAFT}/{each}" for each in draft.FOLDERS)):
                with suppress(FileExistsError):
                    (staged / part).mkdir(parents=True)
            tree.overlay(staged, root)

    def save(self, folder: Path) -> list[str]:
        """Copies the draft and the notes out of the workspace. Returns what the draft had to leave out."""
        draft.copy(self._root / NOTES, folder / NOTES)
        return draft.copy(self._root / DRAFT, folder / DRAFT, draft.PARTS)

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        return Verdict(passed=True, score=0, output="Not checked: the draft is reviewed after this trial.")

    async def _validate(self, arguments: Validate, context: ToolContext) -> ToolOutcome:
        scratch = self._standard.host.scratch
        with (
            tempfile.TemporaryDirectory(dir=scratch) as name,
            tempfile.TemporaryDirectory(dir=scratch) as kept,
        ):
            left_out = await asyncio.to_thread(draft.copy, self._root / DRAFT, Path(name), draft.PARTS)
            found = left_out or await self._standard.apply(Path(name), Path(kept))
        if isinstance(found, Sound):
            return ToolOutcome(
                "The draft is valid: the reference passes, and the decoy and doing nothing fail."
            )
        return ToolOutcome("\n".join(found[:MAX_FAULTS]), "error")


def _write_guide(guide: Path) -> None:
    shutil.copytree(TEMPLATE, guide / "example", ignore=shutil.ignore_patterns("__pycache__"))
    (guide / "format.md").write_text(render("author/format", limits=draft), "utf-8")
    (guide / "lib" / _GENERATED).mkdir(parents=True)
    for above in (_GENERATED, "harness/scenario", "harness"):
        (guide / "lib" / above / "__init__.py").touch()
    for name, source in _LIBRARY.items():
        (guide / "lib" / name).write_bytes(files("harness.scenario").joinpath(source).read_bytes())
