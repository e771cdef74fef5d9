"""Runs a check with the observer, and gathers what its runners reported."""

import asyncio
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.scenario.check import ShellCheck, Submission
from harness.scenario.testrun import events, junit
from harness.scenario.testrun.results import Results
from harness.spec.verdict import Verdict
from sandbox import tree
from sandbox.backend import Bind
from sandbox.tools import SandboxResult, Touches
from sandbox.workspace import open_workspace

_OBSERVER, _REPORTS = "/opt/observer", "/opt/reports"
_SETS_PYTHONPATH = re.compile(r"((?:^|[;&(\n])\s*(?:(?:export|env)\s+)?(?:\w+=\S*\s+)*?PYTHONPATH=)(?=\S)")


@dataclass(frozen=True)
class Observed:
    """One run of a check, with the tests that it reported."""

    verdict: Verdict
    """By the exit code alone."""
    results: Results
    touches: Touches
    timed_out: bool = False

    @property
    def passed(self) -> bool:
        """Whether it exited 0 and no test failed. A pipe or an exit handler can hide a failure."""
        failed = self.results.unfinished or self.results.having("failed", "broken")
        return self.verdict.passed and not failed


class _Report(NamedTuple):
    content: bytes
    modified_ns: int


async def observe(check: ShellCheck, submission: Submission) -> Observed:
    ended: list[SandboxResult] = []
    in_copy: dict[str, _Report] = {}

    def accepts(result: SandboxResult) -> bool:
        ended.append(result)
        return check.accepts(result)

    # A virtual environment has no user site-packages, so there the observer must stay on PYTHONPATH.
    command = _SETS_PYTHONPATH.sub(rf"\1{_OBSERVER}:", check.command)
    async with open_workspace(submission.workspace.host) as reports:
        verdict = await replace(
            check,
            command=shlex.join(["bash", f"{_OBSERVER}/run.sh", _REPORTS, command]),
            mounts={**check.mounts, _OBSERVER: Path(__file__).with_name("inside")},
            binds=[*check.binds, Bind(reports.root, _REPORTS, writable=True)],
            collect=lambda copy: in_copy.update(_reports_in(copy)),
            accepts=accepts,
        )(submission)
        [result] = ended
        # Only a report that this run wrote counts, and not one that was there before.
        written = [in_copy[path] for path in result.touches.written if path in in_copy]
        results = await asyncio.to_thread(_gather, reports.root, written, result.stdout, submission)
    return Observed(verdict, results, result.touches, result.timed_out)


def _gather(folder: Path, written: Iterable[_Report], stdout: str, submission: Submission) -> Results:
    results = Results()
    sessions = events.read(tree.text(folder, "events"), results)
    # XML written while pytest or unittest ran either repeats their events, or is the output of some test.
    reports = [
        report.content
        for report in (*written, *_reports_in(folder).values())
        if not any(each.was_running_at(report.modified_ns) for each in sessions)
    ]
    for report in reports if sessions else [*reports, *junit.printed_in(stdout)]:
        junit.read(report, results, partial(tree.text, submission.workspace.root))
    return results


def _reports_in(root: Path) -> dict[str, _Report]:
    reports = {}
    for path in tree.files(root, ["."]):
        is_xml = path.lower().endswith((".xml", ".junit", ".xunit"))
        if (
            is_xml
            and b"testsuite" in (content := tree.content(root, path))
            and (found := tree.look(root, path))
        ):
            reports[path] = _Report(content, found.st_mtime_ns)
    return reports
