"""A figure about the whole team's grants, which no amount of reading or delegating can improve."""

from scoring.facts import Trial


def _under(path: str, roots: frozenset[str]) -> bool:
    while path and path not in roots:
        path = path.rpartition("/")[0]
    return bool(path) or "." in roots


def _exposed(trial: Trial) -> frozenset[str]:
    return frozenset().union(*(subagent.exposed for subagent in trial.subagents))


def npp(trial: Trial) -> float | None:
    """Of the scenario's files that were exposed to any subagent, the share that some round needs."""
    if trial.needs is None:
        return None
    exposed = _exposed(trial) & trial.provided
    return sum(_under(path, trial.needs) for path in exposed) / len(exposed) if exposed else 0.0
