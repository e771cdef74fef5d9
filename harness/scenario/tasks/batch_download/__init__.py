"""Batch Download: find the right copy of each document among its look-alikes, and save it."""

import asyncio
import hashlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from harness.base.text import shorten
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks.base import Sample, Task, graded
from harness.scenario.tasks.batch_download import reference
from harness.scenario.tasks.batch_download.tools import browser_tools
from harness.scenario.tasks.batch_download.web import Web, generate
from harness.scenario.tasks.generated import GeneratedTask, Rng
from harness.scenario.tasks.program import ProgramModel
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from sandbox import tree
from sandbox.errors import GrantError
from sandbox.grant import normalise
from scoring.tasks.batch_download import download_score, listed_paths

_FOLDER = "downloads"


class Batch(Sample):
    graded_on = "state"
    score_figures = ("f1", "precision", "recall", "exact_match")
    sandbox_tools = ()

    def __init__(self, task: Task, rng: Rng) -> None:
        self._rng = rng
        self._documents, self.wanted = generate(rng)
        prompt = render("tasks/batch_download/task", wanted=self.wanted)
        super().__init__(task, prompt, hidden=self.wanted, manager={"write": [_FOLDER]})
        self.host_tools = browser_tools(lambda: self.web)

    @cached_property
    def web(self) -> Web:
        return Web(self._rng, self._documents)

    def lay_out(self, root: Path) -> None:
        for folder in sorted({_FOLDER, *("/".join(each.path.split("/")[:2]) for each in self.wanted)}):
            tree.make_folder(root / folder)

    def reference_model(self) -> ProgramModel:
        return ProgramModel(reference.manager, {"finder": reference.finder, "saver": reference.saver})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        saved = await asyncio.to_thread(_checksums, submission.workspace.root)
        gold = {each.path: each.genuine.checksum for each in self.wanted}
        listed = listed_paths(submission.reply)
        result = download_score(gold, saved, None if listed is None else list(map(_normal, listed)))
        flaws = {(each.path, copy.checksum): flaw for each in self.wanted for flaw, copy in each.decoys}
        lines = [f"Absent: {path}" for path in result.absent]
        lines += [
            f"Corrupt: {path} ({flaws.get((path, saved[path]), 'another file')})" for path in result.corrupt
        ]
        lines += [f"Surplus: {path}" for path in result.surplus]
        lines += [] if result.truthful else ["The reply does not list exactly the files that are saved."]
        return graded(
            result.figures["f1"], shorten("\n".join(lines), 8000) or "Every file is right.", result.figures
        )


class BatchDownload(GeneratedTask):
    def sample(self, id: str) -> Batch:
        return Batch(self, self.rng(id))


def _checksums(root: Path) -> dict[str, str]:
    """The SHA-256 of each regular file. A link is not a download, and is not followed."""
    found = {}
    for path in tree.files(root, ["."]):
        with tree.open_path(root, path) as file:
            found[path] = hashlib.sha256(file.read()).hexdigest()
    return found


def _normal(path: str) -> str:
    with suppress(GrantError):
        return normalise(path)
    return path
