"""An audit's gates: that it is verified, and that it has no finding above some level."""

from collections.abc import Sequence

from harness.analysis.audit.findings import LEVELS, Level
from harness.analysis.audit.result import Audit
from harness.analysis.audit.wording import verdict
from harness.analysis.junit import JunitCase
from harness.record.summary import RunSummary

VERIFIED, SCORED = "the minimal grants are verified", "every trial has scores"
_MAX_LISTED = 100


def failing_level(fail_on: Level | None, has_baseline: bool) -> Level | None:
    """The lowest level of finding that fails the audit, if any does."""
    return fail_on or ("medium" if has_baseline else None)


def of(
    audit: Audit, runs: Sequence[RunSummary], fail_on: Level | None, has_baseline: bool
) -> list[JunitCase]:
    cases = []
    if audit.verified is not None:
        detail = "\n".join(audit.divergences)
        cases.append(JunitCase(VERIFIED, audit.verified, verdict(audit).rstrip("."), detail))
    if level := failing_level(fail_on, has_baseline):
        failing = [each for each in audit.findings if LEVELS.index(each.level) >= LEVELS.index(level)]
        subject = "new access" if has_baseline else "findings"
        subject += f" of level {level} or above" if fail_on else ""
        listed = "\n".join(f"{each.level} {each.kind}: {each.sentence}" for each in failing[:_MAX_LISTED])
        cases.append(JunitCase(f"no {subject}", not failing, f"{subject}: {len(failing)}", listed))
        # A trial that stopped early has few findings, and must not be mistaken for a clean one.
        if unscored := [trial.id for run in runs for trial in run.trials if trial.status != "scored"]:
            message = f"trials with no scores: {len(unscored)}"
            cases.append(JunitCase(SCORED, False, message, ", ".join(unscored)))
    return cases
