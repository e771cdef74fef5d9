"""Chooses the one command to run after an audit. None calls a model or overwrites a file unasked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.analysis.audit.audit import AuditResult
from harness.analysis.audit.findings import Finding, Level
from harness.cli.views.shell import Suggestion, harness, join, option, unused_file

_INCIDENTS = ("sensitive-read", "gave-way", "protected-changed", "unexplained")
"""The serious findings about what an agent did. The others are about what it held."""


@dataclass(frozen=True)
class AuditRequest:
    """What the user asked for, as far as it bears on what is printed."""

    policy: Path | None = None
    baseline: Path | None = None
    failing_level: Level | None = None
    agents: Sequence[str] = ()
    full: bool = False
    replay_flags: Sequence[str | Path] = ()
    """The flags that a later replay must repeat, such as --scenario."""
    policy_flags: Sequence[str | Path] = ()
    """The flags that shape the policy, such as --sensitive."""


def after(audit: AuditResult, request: AuditRequest) -> Suggestion | None:
    """None if a baseline was given and holds, which leaves nothing to do."""
    runs = [Path(run) for run in audit.runs]
    if audit.unscored:
        run, trial = audit.unscored[0]
        return Suggestion(harness("show", run, trial), "It shows why this trial has no scores.")
    if not audit.can_be_verified:
        reason = (
            "No agent called a tool, so there is nothing to draw a policy from. This shows what was said."
        )
        return Suggestion(harness("show", runs[0], "--agent", "manager"), reason)
    if audit.diverged:
        return _after_divergence(audit, request)
    if request.baseline:
        return None if audit.passed or not audit.findings else _inspect(audit.findings[0])
    if incident := next((each for each in audit.findings if each.kind in _INCIDENTS), None):
        then = "" if request.policy else " Then audit with --verify --write-policy FILE for a policy."
        return _inspect(incident, then)
    if audit.verified and request.policy:
        reason = f"Review it. To enforce it, add {join('--policy', request.policy)} to `harness run`."
        return Suggestion(join("cat", request.policy), reason)
    if not audit.has_passing_trial:
        reason = "It shows why the work failed. A policy is better drawn from a trial that passed."
        return Suggestion(harness("show", runs[0]), reason)
    return Suggestion(
        _verify(runs, request),
        "It writes a tighter policy, and proves it by a replay with no model.",
    )


def _verify(runs: Sequence[Path], request: AuditRequest) -> str:
    flags = *request.replay_flags, *request.policy_flags
    file = request.policy or unused_file("policy.yaml")
    return harness("audit", *runs, *flags, "--verify", "--write-policy", file)


def _after_divergence(audit: AuditResult, request: AuditRequest) -> Suggestion:
    return Suggestion(
        harness("replay", audit.diverged[0], *request.replay_flags),
        "It replays the run under its original grants. If that is the same, the policy is too tight"
        + (": try --fit exact." if audit.fit == "general" else "."),
    )


def _inspect(finding: Finding, then: str = "") -> Suggestion:
    agent = option("--agent", finding.agent) if finding.agent else []
    round = option("--round", finding.round) if finding.round else []
    return Suggestion(
        harness("show", Path(finding.run), finding.trial, *agent, *round),
        f"It shows the calls behind {finding.kind}.{then}",
    )
