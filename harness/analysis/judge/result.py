"""What `harness judge` reports."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from harness.analysis.judge.human import Agreement, TaskAgreement
from harness.base.frozen import Frozen
from harness.base.groups import grouped
from harness.record.process import ASPECTS, Aspect


class Judged(Frozen):
    id: str
    scenario: str
    manager: str
    status: Literal["judged", "failed", "not_judged", "not_scored"]
    error: str | None = None
    decomposition: Aspect | None = None
    delegation: Aspect | None = None
    aggregation: Aspect | None = None
    cost_usd: float | None = None


class Means(Frozen):
    """One manager's mean scores on one scenario, over `n` trials."""

    manager: str
    scenario: str
    n: int
    scores: dict[str, float | None]


class Judgement(Frozen):
    repr_fields = ("run", "judge", "trials_judged", "scores", "spent_usd")

    run: str
    judge: str | None
    """None if only task scores were compared, which needs no new judge."""
    trials_judged: int
    scores: dict[str, float | None]
    means: list[Means]
    cost_usd: float | None
    """What all the stored results cost, including those of earlier commands."""
    spent_usd: float | None
    """What this command spent, including on failures."""
    agreement: dict[str, Agreement] | None
    """For each aspect, how well the judge agrees with the `human` scores."""
    task_agreement: list[TaskAgreement]
    """For each task that has `human` scores, how well the judge that graded it agrees with them."""
    trials: list[Judged]


def mean_scores(trials: Sequence[Judged]) -> dict[str, float | None]:
    return {name: fmean(getattr(each, name).score for each in trials) if trials else None for name in ASPECTS}


def means(trials: Sequence[Judged]) -> list[Means]:
    groups = grouped(trials, lambda trial: (trial.manager, trial.scenario))
    return [
        Means(manager=manager, scenario=scenario, n=len(group), scores=mean_scores(group))
        for (manager, scenario), group in sorted(groups.items())
    ]
