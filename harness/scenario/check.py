"""Grading a round."""

import asyncio
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.scenario.judge import Judge
from harness.scenario.verdict import Verdict
from harness.text import without_middle
from sandbox import tree
from sandbox.backend import Bind
from sandbox.grant import Grant, Limits
from sandbox.running import Extras
from sandbox.sandbox import Sandbox
from sandbox.tools import Bash, Result
from sandbox.workspace import Workspace, open_workspace

CHECKS = "/checks"
_LIBRARY = "/opt/checks"
_ENVIRONMENT = {"CHECKS": CHECKS, "PYTHONPATH": _LIBRARY}
_KEPT = 1 << 16


@dataclass(frozen=True)
class Submission:
    reply: str
    workspace: Workspace
    record: Path
    """The trial's folder."""
    judge: Judge | None = None
    trusts_link: Callable[[str, str], bool] = lambda path, destination: True
    by_agents: Collection[str] | None = None
    """The files that agents made or changed. With None, any file may be theirs."""


@dataclass(frozen=True)
class ShellCheck:
    """Runs in a fresh sandbox, on a throwaway copy in which no link leads out of the workspace."""

    command: str
    timeout_sec: float
    mounts: Mapping[str, Path]
    """Read-only folders, by where the command sees them."""
    prepare: Callable[[Path], None] = lambda copy: None
    """Changes the copy before the command runs."""
    accepts: Callable[[Result], bool] = lambda result: result.exit_code == 0
    collect: Callable[[Path], None] = lambda copy: None
    """Reads what the command left in the copy, before the copy is removed."""
    binds: Sequence[Bind] = ()
    """Mounted as they are, such as a writable folder for the command's reports."""
    private: Sequence[str] = (CHECKS,)
    """Those of `mounts` that agents' code must not read."""

    async def __call__(self, submission: Submission) -> Verdict:
        original = submission.workspace
        async with open_workspace(original.host, _at_least_default(original.limits)) as copy:
            await asyncio.to_thread(_copy_without_exits, submission, copy.root)
            await asyncio.to_thread(self.prepare, copy.root)
            async with open_workspace(original.host) as mounted:
                binds = await asyncio.to_thread(self._stage_mounts, mounted.root)
                extras = Extras([*binds, *self.binds], _ENVIRONMENT)
                async with Sandbox(copy, Grant(tools=("Bash",), write=(".",)), extras) as sandbox:
                    result = await sandbox.call(Bash(command=self.command), timeout_sec=self.timeout_sec)
            await asyncio.to_thread(self.collect, copy.root)
        passed = self.accepts(result)
        output, stdout, stderr = (
            without_middle(text, _KEPT) for text in (result.text, result.stdout, result.stderr)
        )
        return Verdict(
            passed=passed,
            score=float(passed),
            output=output,
            exit_code=result.exit_code,
            stdout=stdout,
            stderr=stderr,
        )

    def _stage_mounts(self, folder: Path) -> list[Bind]:
        """Copies, as the originals may sit where the engine or the sandbox's user cannot reach them."""
        mounts = {_LIBRARY: Path(__file__).with_name("library"), **self.mounts}
        binds = [Bind(folder / str(index), destination) for index, destination in enumerate(mounts)]
        for bind, source in zip(binds, mounts.values(), strict=True):
            shutil.copytree(source, bind.source) if source.is_dir() else bind.source.mkdir()
            tree.open_to_all(bind.source)
        return binds


def _at_least_default(limits: Limits) -> Limits:
    """A tight limit that is meant for agents must not fail a check."""
    return Limits(**{name: max(value, getattr(limits, name)) for name, value in Limits(output_kb=8192)})


def _copy_without_exits(submission: Submission, copy: Path) -> None:
    def keeps(link: str) -> bool:
        destination = tree.destination_of(submission.workspace.root, link)
        return destination is not None and submission.trusts_link(link, destination)

    tree.overlay(submission.workspace.root, copy, keep_link=keeps)
