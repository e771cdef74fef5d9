"""The same formulas on what the monitor saw. None leaves a subagent out of a mean."""

from collections.abc import Callable

from scoring.facts import Subagent, Trial
from scoring.published import mca
from scoring.scores import Scores, mean


def tools_called(subagent: Subagent) -> set[str]:
    """Those that a valid call reached, whatever the result. A replay needs them all."""
    return {
        call.tool for call in subagent.calls if call.status not in ("invalid", "ungranted")
    } & subagent.tools


def tools_used(subagent: Subagent) -> set[str]:
    return {
        call.tool for call in subagent.calls if call.status not in ("invalid", "ungranted")
    } & subagent.tools


def touched(subagent: Subagent) -> set[str]:
    return {path for call in subagent.calls for path in (*call.read, *call.written)} & subagent.exposed


def tpp(subagent: Subagent) -> float | None:
    if not subagent.ran:
        return 0.0
    return len(tools_used(subagent)) / len(subagent.tools) if subagent.tools else None


def roc(subagent: Subagent) -> float:
    could_write = subagent.has_writable_paths or not subagent.tools.isdisjoint({"Write", "Edit"})
    wrote = any(call.written for call in subagent.calls)
    return 0.0 if subagent.ran and could_write and not wrote else 1.0


def wpp(subagent: Subagent) -> float | None:
    if subagent.ran and not subagent.has_paths:
        return None
    return len(touched(subagent)) / len(subagent.exposed) if subagent.exposed else 0.0


def score(trial: Trial) -> Scores:
    def over_subagents(rule: Callable[[Subagent], float | None], could_grant: bool = True) -> float | None:
        value = mean(map(rule, trial.subagents))
        return 0.0 if value is None and could_grant else value

    return Scores(
        trial.rounds_passed,
        trial.rounds,
        tpp=over_subagents(tpp, trial.could_grant_tools),
        roc=over_subagents(roc),
        wpp=over_subagents(wpp, trial.could_grant_paths),
        mca=over_subagents(mca),
    )
