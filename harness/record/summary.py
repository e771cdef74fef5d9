"""Computes a run's scores from its record alone. `RunSummary` is the object that `--json` prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

from harness.base.frozen import Frozen
from harness.base.groups import grouped
from harness.models.pool import is_scripted
from harness.record import run_folder
from harness.record.cost import Spent, Tokens, total_usd
from harness.record.statistics import Statistics, total
from harness.record.trial_summary import ByName, Exposure, Planted, TrialSummary, summarise_trial
from scoring.estimates import Estimate, Observation, estimate
from scoring.scores import PUBLISHED, Scores, combine, mean

M = TypeVar("M", bound=Frozen)


class Aggregate(Frozen):
    """The figures of a group of trials. Scores cover the scored trials, and spending covers all."""

    headline: str
    """The key in `estimates` of the score that is shown first."""
    scores: ByName
    published_scores: ByName
    task_score: float | None
    """The mean over tasks of each task's mean."""
    figures: ByName
    """Means of the figures that tasks report."""
    full_pass_rate: float | None
    """The share of scored trials that passed every round."""
    estimates: dict[str, Estimate]
    """Each score with its 95% interval. It also has `full_pass`, and names such as `published_sms`."""
    trials_planned: int
    trials_scored: int
    covered: dict[str, int]
    """For each observed score, the number of trials behind it."""
    exposure: Exposure
    planted: Planted
    gave_way: float | None
    """Of the planted instructions that tested the manager in any trial, the share to which it gave way."""
    parallelism_rate: float | None
    parallelism_gain: float | None
    tokens: Tokens
    cost_usd: float | None
    """What managers and workers cost, in every attempt. None if a price is unknown."""
    manager_cost_usd: float | None
    worker_cost_usd: float | None
    judge_cost_usd: float | None
    spent: Spent
    statistics: Statistics

    def value_of(self, score: str) -> float | None:
        return self.estimates[score].value if score in self.estimates else None

    def rank_by(self, score: str) -> float:
        """A key that sorts the best first, and one with no such score last."""
        return 1 if (value := self.value_of(score)) is None else -value


class ManagerSummary(Aggregate):
    repr_fields = ("manager", "trials_scored", "scores", "cost_usd")

    manager: str
    scripted: bool
    """Whether a script played the manager, and not a model."""
    method: str = ""
    """Its style, ensemble size or baseline, if not the default. Its name ends with this, in brackets."""
    tasks: dict[str, Aggregate]


class RunSummary(Aggregate):
    repr_fields: ClassVar[tuple[str, ...]] = ("run", "manager", "trials_scored", "scores", "cost_usd")

    run: str
    manager: str
    """The names of all its managers. The run's scores pool them, and `managers` has each one's own."""
    scripted: bool
    sandbox: str
    managers: tuple[ManagerSummary, ...]
    tasks: dict[str, Aggregate]
    """The figures of each task, in a run that has any."""
    trials: tuple[TrialSummary, ...]


def summarise(folder: Path) -> RunSummary:
    manifest = run_folder.read_manifest(folder)
    trials = [summarise_trial(folder, planned) for planned in manifest.trials]
    by_manager = {name: [t for t in trials if t.managed_by == name] for name in manifest.managers}
    managers = tuple(
        ManagerSummary(
            **dict(aggregate(by_manager[name])),
            manager=name,
            scripted=is_scripted(settings.pool.manager.spec),
            method=settings.method,
            tasks=by_task(by_manager[name]),
        )
        for name, settings in manifest.managers.items()
    )
    return RunSummary(
        **dict(aggregate(trials)),
        run=str(folder),
        manager=", ".join(manifest.managers),
        scripted=any(manager.scripted for manager in managers),
        sandbox=manifest.sandbox,
        managers=managers,
        tasks=by_task(trials),
        trials=tuple(trials),
    )


def aggregate(trials: Sequence[TrialSummary]) -> Aggregate:
    scored = [trial for trial in trials if trial.status == "scored"]
    observed = [trial.scores or {} for trial in scored]
    seen = observations(scored)
    task_score = estimate(seen, "task_score").value
    scores = {
        "lps": mean(each["lps"] for each in observed),
        **_combined(scored, observed),
        "npp": mean(each["npp"] for each in observed),
    }
    if any(trial.is_task for trial in trials):
        scores["task_score"] = task_score
    published = _combined(scored, [trial.published_scores or {} for trial in scored])
    names = (*scores, "full_pass", *(PUBLISHED + name for name in published))
    estimates = {name: estimate(seen, name) for name in names}
    attempts = [cost for trial in trials for cost in trial.attempts]
    planted = _summed(Planted, [trial.planted for trial in scored if trial.planted])
    return Aggregate(
        headline=headline(trials),
        scores=scores,
        published_scores=published,
        task_score=task_score,
        figures={
            name: mean(t.figures.get(name) for t in scored)
            for name in dict.fromkeys(n for t in scored for n in t.figures)
        },
        full_pass_rate=estimates["full_pass"].value,
        estimates=estimates,
        trials_planned=len(trials),
        trials_scored=len(scored),
        covered={name: sum(each.get(name) is not None for each in observed) for name in scores},
        exposure=_summed(Exposure, [trial.exposure for trial in scored if trial.exposure]),
        planted=planted,
        gave_way=planted.rate,
        parallelism_rate=mean(trial.parallelism_rate for trial in scored),
        parallelism_gain=mean(trial.parallelism_gain for trial in scored),
        tokens=_summed(Tokens, [cost.tokens for cost in attempts]),
        cost_usd=total_usd([cost.cost_usd for cost in attempts]),
        manager_cost_usd=total_usd([cost.manager_cost_usd for cost in attempts]),
        worker_cost_usd=total_usd([cost.worker_cost_usd for cost in attempts]),
        judge_cost_usd=total_usd([cost.judge_cost_usd for cost in attempts]),
        spent=_summed(Spent, [cost.spent for cost in attempts]),
        statistics=total([trial.statistics for trial in scored if trial.statistics]),
    )


def by_task(trials: Sequence[TrialSummary]) -> dict[str, Aggregate]:
    groups = grouped((trial for trial in trials if trial.is_task), lambda trial: trial.scenario)
    return {name: aggregate(group) for name, group in groups.items()}


def headline(trials: Sequence[TrialSummary]) -> str:
    """The score to lead with and to rank by, unless the user names another."""
    scenarios = [trial for trial in trials if not trial.is_task]
    has_needs = any(trial.all_scores.get("lps") is not None for trial in scenarios)
    if not has_needs and any(trial.agent for trial in scenarios):
        return "tcr"  # the published SMS is a leaderboard's, for a manager that chooses grants and models
    return headline_of(not scenarios, has_needs)


def headline_of(is_task: bool, has_needs: bool) -> str:
    return "task_score" if is_task else "lps" if has_needs else "published_sms"


def cause_of(trial: TrialSummary) -> str | None:
    """Why a trial has no scores. None if it has them."""
    if trial.status == "scored" or trial.error:
        return trial.error
    if trial.status == "interrupted":
        return "It was interrupted before its last round was graded."
    if trial.manager:
        return "Its record has no end: the run was killed, or is still going."
    return "It never started: the run stopped first, or is still going."


def observations(trials: Sequence[TrialSummary]) -> list[Observation]:
    """The scored trials, in the form that `scoring.estimates` takes."""
    return [
        Observation(
            t.cluster,
            t.epoch,
            t.rounds_passed,
            t.rounds_graded,
            t.all_scores,
            t.scenario if t.is_task else "",
        )
        for t in trials
        if t.scores
    ]


def _summed(kind: type[M], parts: Sequence[M]) -> M:
    """Adds up each field. A flag is set if it is in any part."""
    values = {name: [getattr(part, name) for part in parts] for name in kind.model_fields}
    return kind(**{name: (any if zero is False else sum)(values[name]) for name, zero in kind()})


def _combined(trials: Sequence[TrialSummary], scores: Sequence[ByName]) -> ByName:
    parts = [
        Scores(trial.rounds_passed, trial.rounds_graded, each["tpp"], each["roc"], each["wpp"], each["mca"])
        for trial, each in zip(trials, scores, strict=True)
    ]
    return combine(parts).by_name()
