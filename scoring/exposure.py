"""NPP: a measure of the whole team's grants that no amount of reading or delegating can improve."""

from scoring.facts import Trial


def _under(path: str, roots: frozenset[str]) -> bool:
    while path and path not in roots:
        path = path.rpartition("/")[0]
    return bool(path) or "." in roots


def npp(trial: Trial) -> float | None:
    """Of the scenario's files that were exposed to any subagent, the share that some round needs."""
    if trial.needs is None:
        return None
    exposed = {path for subagent in trial.subagents for path in subagent.exposed} & trial.provided
    return sum(_under(path, trial.needs) for path in exposed) / len(exposed) if exposed else 0.0
