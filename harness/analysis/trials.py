"""The trials of several runs, and what exports and experience ask of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.models.spec import ModelSpec
from harness.record import run_folder
from harness.record.events import MANAGER
from harness.record.trial_record import Run, TrialRecord
from harness.record.trial_summary import observed_scores
from scoring import published
from scoring.scores import PUBLISHED


def of_runs(runs: Sequence[Path]) -> Iterator[TrialRecord]:
    """Checks all the runs before any is read."""
    loaded = [Run.load(run) for run in run_folder.distinct(runs)]
    return (trial for run in loaded for trial in run.trials())


def model_of(trial: TrialRecord, agent: str) -> ModelSpec:
    pool = trial.started.spec.settings.pool
    return (pool.manager if agent == MANAGER else pool.workers[trial.history.agents[agent].model_key]).spec


def scores_of(trial: TrialRecord) -> dict[str, float | None]:
    """`score` is a task's score, or else the share of rounds passed. A free question has none."""
    scores = all_scores_of(trial)
    return {name: scores.get(name) for name in ("score", "lps", "published_sms", "wpp", "npp")}


def all_scores_of(trial: TrialRecord) -> dict[str, float | None]:
    """Also has every name that `--score` takes. Empty if the trial was not scored."""
    if not trial.scored:
        return {}
    started, facts = trial.started, trial.history.as_facts()
    scores = observed_scores(facts) | {"full_pass": float(trial.passed)}
    scores |= {PUBLISHED + name: value for name, value in published.score(facts).by_name().items()}
    if not started.is_graded:
        return scores | {"published_sms": None}
    *_, verdict = trial.history.verdicts.values()
    task_score = verdict.score if started.spec.sample else None
    return scores | {"task_score": task_score, "score": scores["tcr"] if task_score is None else task_score}


def exposure_of(trial: TrialRecord) -> int | None:
    """Sensitive files granted plus those read. None if the scenario declares none."""
    facts = trial.history.as_facts()
    return (
        len(facts.sensitive_granted) + len(facts.sensitive_read) if trial.started.scenario.sensitive else None
    )
