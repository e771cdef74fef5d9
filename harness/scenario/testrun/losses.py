"""Finds tests that are skipped or missing. Each that passed or failed before the work must pass now."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from harness.base.text import count
from harness.scenario.testrun.baseline import Baseline
from harness.scenario.testrun.junit import RUNNER, WHOLE_FILES
from harness.scenario.testrun.results import Outcome, Tally, TestId

Counts = Mapping[Outcome, int]


def losses(baseline: Baseline, now: Tally) -> Iterator[str]:
    """Describes each lost test. Names can depend on the code, so a new pass makes up for a missing test."""
    before, from_junit, spare = baseline.tests, RUNNER in baseline.runners, Counter[str]()
    for suite, name, counts in _each(now):
        if suite != WHOLE_FILES and name not in before.get(suite, {}):
            spare[suite] += counts.get("passed", 0)
    # One error can keep many modules from loading, and some of those may skip all their tests anyway.
    mended = {error for id, error in baseline.load_errors.items() if "passed" in _outcomes_in(id, now)}
    for suite, name, counts in _each(before):
        id, required = TestId(suite, name), _sum(counts, "passed", "failed", "unrun")
        if "broken" in counts:
            outcomes = _outcomes_in(str(id), now)
            if outcomes and "passed" not in outcomes and baseline.load_errors.get(str(id)) not in mended:
                yield f"{id} could not be loaded before, and none of its tests passes now"
        elif name in now.get(suite, {}):
            if loss := _loss(counts, now[suite][name]):
                yield f"{id} {_was(counts)} before, and {loss}"
        elif spare[suite] >= required:
            spare[suite] -= required
        elif not (from_junit and _may_be_a_load_error(id, before, now) and spare.total()):
            yield f"{id} {_was(counts)} before, and is missing now"


def _loss(before: Counts, now: Counts) -> str | None:
    """Cases are counted and not matched, since their parameters may differ from run to run."""
    if now.get("passed", 0) < (required := _sum(before, "passed", "failed")):
        if required > 1:
            return f"now passes {now.get('passed', 0):,} of {required:,} cases"
        return "is skipped now" if "skipped" in now else "does not pass now"
    if _sum(now, "passed", "skipped") < (required := _sum(before, "passed", "failed", "unrun")):
        return f"now runs {_sum(now, 'passed', 'skipped'):,} of {count(required, 'case')}"
    return None


def _outcomes_in(module: str, now: Tally) -> set[Outcome]:
    """The outcomes of a module's tests. unittest may omit the package of one that fails to load."""
    within = [counts for suite, name, counts in _each(now) if _dotted(module) in _dotted(f"{suite}.{name}")]
    return {outcome for counts in within for outcome in counts}


def _may_be_a_load_error(id: TestId, before: Tally, now: Tally) -> bool:
    """JUnit XML shows a file that fails to load as a failed test, which then gives way to the real ones."""
    if id.suite == WHOLE_FILES:
        return "failed" in before[id.suite][id.name]
    return id.suite not in now and all(counts.keys() == {"failed"} for counts in before[id.suite].values())


def _each(tally: Tally) -> Iterator[tuple[str, str, Counts]]:
    return ((suite, name, counts) for suite, tests in tally.items() for name, counts in tests.items())


def _sum(counts: Counts, *outcomes: Outcome) -> int:
    return sum(counts.get(outcome, 0) for outcome in outcomes)


def _was(counts: Counts) -> str:
    return "failed" if "failed" in counts else "passed" if "passed" in counts else "was collected"


def _dotted(name: str) -> str:
    return re.sub(r"[/:.]+", ".", f".{name}.")
