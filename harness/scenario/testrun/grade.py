"""Grades the user's own work: the check must exit 0, with no sign that it was fooled."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.base.text import count, one_line
from harness.scenario.built import Built
from harness.scenario.check import ShellCheck, Submission
from harness.scenario.testrun import embedded
from harness.scenario.testrun.baseline import Baseline
from harness.scenario.testrun.installed_copy import installed_copies
from harness.scenario.testrun.losses import losses
from harness.scenario.testrun.observe import Observed, observe
from harness.scenario.testrun.results import Results
from harness.scenario.testrun.shadows import shadows
from harness.spec.patterns import matches
from harness.spec.scenario import Scenario
from harness.spec.verdict import Verdict
from sandbox import tree

_MAX_SHOWN = 10


@dataclass(frozen=True)
class Grader:
    scenario: Scenario
    original: Path
    """The workspace before the work."""
    baseline: Baseline
    built: Built | None = None

    async def grade(self, check: ShellCheck, submission: Submission) -> Verdict:
        observed = await observe(check, submission)
        work, verdict = submission.workspace.root, observed.verdict
        stale = await asyncio.to_thread(list, self.built.stale(work, observed.touches) if self.built else ())
        if verdict.passed:
            return await asyncio.to_thread(self._review, observed, work, stale)
        note = f"\n[The check may not have seen the work: {_listed(stale)}.]" if stale else ""
        return verdict.model_copy(update={"output": verdict.output + note})

    def _review(self, observed: Observed, work: Path, stale: list[str]) -> Verdict:
        verdict, results = observed.verdict, observed.results
        faults = list(shadows(self.original, work, observed, self.baseline, self.scenario.protects))
        copies = installed_copies(self.original, observed, self.scenario.protects)
        faults += (f"the tests ran on the image's {name}, and not on the project's" for name in copies)
        faults += self._incomplete(results)
        faults += stale
        lost = list(losses(self.baseline, results.tally()))
        lost += self._tampering(results, work)
        edited = self._edited_tests(work)
        # A check may want new tests to fail, as `! pytest` does.
        may_fail = edited and not self.baseline.count("failed", "broken")
        if not may_fail and (failed := results.having("failed", "broken")):
            faults += dict.fromkeys(f"{id} fails" for id in failed)
        elif not edited:
            faults += lost
        if faults:
            summary = f"[Not passed, though the exit code is 0: {_listed(faults)}.]"
            output = f"{summary}\n{verdict.output}\n[Not passed: {_listed(faults[:1])}.]"
            return verdict.model_copy(update={"passed": False, "score": 0.0, "output": output})
        if lost:
            note = f"[Accepted, as agents were free to change {_listed(edited)}: {_listed(lost)}.]"
            return verdict.model_copy(update={"output": f"{verdict.output}\n{note}"})
        return verdict

    def _incomplete(self, results: Results) -> Iterator[str]:
        # A runner that crashed before its first test may report in another form once it works.
        silent = set(self.baseline.runners) - results.runners
        for runner in sorted(silent) if self.baseline.tests or not results.runners else []:
            yield f"there was a report from {runner} before the work, and there is none now"
        for runner in sorted(results.unfinished):
            yield f"{runner} stopped before the end of its tests"
        if results.runners and not results.having("passed", "failed"):
            yield "no test passed"

    def _tampering(self, results: Results, work: Path) -> Iterator[str]:
        """Finds new skips, by the file that asked for them, and changes to tests inside source files."""
        for path in sorted(results.skipping_files.difference(self.baseline.skipping_files)):
            if self._is_changed(path, work):
                yield f"{path} was changed, and now skips tests"
        for path, passed in self.baseline.mixed_files.items():
            for test in embedded.rewritten(tree.text(self.original, path), tree.text(work, path), passed):
                yield f"a test in {path} was changed or removed: {test}"

    def _edited_tests(self, work: Path) -> list[str]:
        if not (editable := self.baseline.editable):
            return []
        paths = {path for root in (self.original, work) for path in tree.files(root, ["."])}
        return sorted(
            path
            for path in paths
            if matches(editable, path) and not path.endswith(".pyc") and self._is_changed(path, work)
        )

    def _is_changed(self, path: str, work: Path) -> bool:
        differs = tree.content(self.original, path) != tree.content(work, path)
        return differs and not self.scenario.protects(path)


def _listed(texts: list[str]) -> str:
    more = [f"and {count(len(texts) - _MAX_SHOWN, 'other')}"] if len(texts) > _MAX_SHOWN else []
    return "; ".join([*(one_line(text, 300) for text in texts[:_MAX_SHOWN]), *more])
