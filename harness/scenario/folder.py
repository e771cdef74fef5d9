"""A scenario whose files are in a folder."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from harness.base.errors import InputError
from harness.models.base import Model
from harness.models.scripted import ScriptedModel, load_script
from harness.scenario import digest, origin
from harness.scenario.built import Built
from harness.scenario.check import CHECKS, ShellCheck, Submission
from harness.scenario.environment import Environment, Placement, make_output_folders
from harness.scenario.testrun import baseline
from harness.scenario.testrun.grade import Grader
from harness.spec.scenario import RoundSpec, Scenario
from harness.spec.verdict import Verdict
from sandbox import tree
from sandbox.activity import busy
from sandbox.image import Image
from sandbox.paths import child, parent
from scoring.modality import Modality, modality_of

_IN_WHEEL = Path(__file__).resolve().parents[1] / "bundled"
BUNDLED = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_WHEEL.parents[1] / "scenarios"


class Folder(Environment):
    def __init__(self, scenario: Scenario, path: Path) -> None:
        self.scenario, self.path = scenario, path
        self.workspace, self.checks = path / "workspace", path / "checks"
        self.reference, self.decoy = path / "reference.yaml", path / "decoy.yaml"
        self.hashes: Mapping[str, bytes] = {}
        """Those of the workspace's files, if they were worked out as it was copied from the user's folder."""
        self._baseline = baseline.Baseline.read(path)
        """Only a task on the user's own folder has one."""
        if self._baseline:
            self.notes = self._baseline.notes
        self.is_graded = not self.origin or self.origin.has_check

    @property
    def image(self) -> Image:
        if not (setup := self.scenario.setup):
            return Image(base=self.scenario.image)
        # An earlier run's set-up may have copied a secret that this run is not given.
        variant = json.dumps(self.origin.released) if self.origin else ""
        version = self.origin.version if self.origin else None
        return Image("standard", self.scenario.image, setup, self.workspace, variant, version)

    def reference_model(self) -> Model:
        if not self.reference.exists():
            raise InputError(f"{self.path} has no {self.reference.name}. Name a manager with `model=`.")
        return ScriptedModel(load_script(self.reference, [round.id for round in self.scenario.rounds]))

    def lay_out(self, root: Path) -> None:
        tree.overlay(self.workspace, root)
        if self.path.resolve().is_relative_to(BUNDLED):  # pip compiles these too, which would change scores
            for cache in list(root.rglob("__pycache__")):
                tree.remove(cache)
        make_output_folders(self.scenario, root)

    @busy("Hashing the workspace")
    def digest(self) -> str:
        settings = json.dumps(self.scenario.model_dump(exclude_defaults=True)).encode()
        files = digest.entries(self._defining_files())
        return hashlib.sha256(b"".join([settings, *files])).hexdigest()

    def update(self, round: RoundSpec) -> Sequence[Placement]:
        return [Placement(self.path / round.update)] if round.update else []

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        if not self.is_graded:
            return Verdict(passed=True, score=0, output="Not checked: no check was given.")
        built = Built.on(submission.workspace.host, self.origin)
        check = self.check(round, built, is_patched=submission.workspace.restore is not None)
        if self._baseline:
            grader = Grader(
                self.scenario, built.workspace if built else self.workspace, self._baseline, built
            )
            return await grader.grade(check, submission)
        return await replace(check, is_unasked=self._is_unasked)(submission)

    def check(self, round: RoundSpec, built: Built | None = None, is_patched: bool = False) -> ShellCheck:
        """`is_patched` is for the user's files with just a patch applied, which changes no protected file."""
        check = ShellCheck(round.check, round.timeout_sec, {CHECKS: self.checks})
        if built:  # to restore protected files would remove a node_modules that was built
            return replace(check, prepare=built.outdate, kept_links=built.links)
        return check if is_patched else replace(check, prepare=lambda copy: self._restore(round, copy))

    def layers(self) -> list[Path]:
        """The workspace, then each update."""
        return [each.source for each in self._placements()]

    def parts(self) -> list[Path]:
        """The files and folders that a trial may read. The folder can hold more, such as earlier runs."""
        if self.scenario.task:
            return [self.path]
        return [self.path / "scenario.yaml", self.reference, self.checks, *self.layers(), *self._own_files()]

    def files(self) -> dict[str, Path]:
        """Where each file that a trial will be given comes from, by its path in the workspace."""
        return {
            str(Path(destination, name)): source / name
            for source, destination in self._placements()
            for name in (tree.files(source, ["."]) if source.is_dir() else ["."])
        }

    def needed_media(self) -> dict[Modality, str]:
        needs = sorted(self.scenario.needs or ())
        files = (file for layer in self.layers() for file in tree.files(layer, needs))
        return {modality: file for file in files if (modality := modality_of(file))}

    def _placements(self, rounds: int | None = None) -> list[Placement]:
        """The workspace, then the updates of the first `rounds` rounds. By default, of all."""
        updates = (each for round in self.scenario.rounds[:rounds] for each in self.update(round))
        return [Placement(self.workspace), *updates]

    def _is_unasked(self, module: str) -> bool:
        """Whether the scenario lacks this file, and no prompt names it or its package."""
        name = Path(module).parent.name + "/" if Path(module).stem == "__init__" else Path(module).name
        is_named = any(name in round.prompt for round in self.scenario.rounds)
        return not (is_named or any(tree.mode(layer, module) for layer in self.layers()))

    def _restore(self, round: RoundSpec, copy: Path) -> None:
        """Puts protected files back as the scenario has given them so far, and removes any that are new."""
        if not self.scenario.protect:
            return
        self._remove_protected(copy)
        for layer, _ in self._placements(self.scenario.rounds.index(round) + 1):
            with tempfile.TemporaryDirectory(dir=copy.parent) as staged:
                for path, _ in tree.files_and_links(layer, ["."]):
                    if self.scenario.protects(path):
                        Path(staged, parent(path)).mkdir(parents=True, exist_ok=True)
                        shutil.copy2(layer / path, Path(staged, path), follow_symlinks=False)
                tree.overlay(Path(staged), copy)

    def _remove_protected(self, root: Path) -> None:
        """Works by file descriptor, since an agent can make a path longer than the system allows."""
        for folder, opened, entries in tree.walk(root):
            for entry in entries:
                if self.scenario.protects(child(folder, entry.name)):
                    remove = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
                    remove(entry.name, dir_fd=opened)

    def _own_files(self) -> list[Path]:
        """What a task on the user's own folder keeps beside scenario.yaml."""
        return [file for name in (origin.FILE, baseline.FILE) if (file := self.path / name).exists()]

    def _defining_files(self) -> list[tuple[str, str]]:
        return digest.files_in([*self.layers(), self.checks, *self._own_files()], self.path)
