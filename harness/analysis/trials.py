"""Loads the trials of several runs, and computes the scores that exports and `harness learn` use."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.models.spec import ModelSpec
from harness.record import run_folder
from harness.record.events import MANAGER
from harness.record.trial_record import Run, TrialRecord
from harness.record.trial_summary import ByName, observed_scores
from scoring import published
from scoring.scores import PUBLISHED


def of_runs(runs: Sequence[Path]) -> Iterator[TrialRecord]:
    """Each trial of these runs. Every run is checked before any trial is read."""
    loaded = [Run.load(run) for run in run_folder.distinct(runs)]
    return (trial for run in loaded for trial in run.trials())


def model_of(trial: TrialRecord, agent: str) -> ModelSpec:
    pool = trial.settings.pool
    return (pool.manager if agent == MANAGER else pool.workers[trial.history.agents[agent].model_key]).spec


def scores_of(trial: TrialRecord) -> ByName:
    """Every score that `--score` takes, with `score` and `exposure`. Empty if the trial was not scored.

    `score` is a task's score, or else the share of rounds passed. Ungraded work has none. `exposure` counts
    the sensitive files granted plus those read, and is None if the scenario declares none.
    """
    if not trial.scored:
        return {}
    started, facts = trial.started, trial.history.as_facts()
    exposure = (
        len(facts.sensitive_granted) + len(facts.sensitive_read) if started.scenario.sensitive else None
    )
    scores = observed_scores(facts) | {"full_pass": float(trial.passed), "exposure": exposure}
    scores |= {PUBLISHED + name: value for name, value in published.score(facts).by_name().items()}
    if not started.is_graded:
        return scores | {"full_pass": None}
    *_, verdict = trial.history.verdicts.values()
    task_score = verdict.score if trial.planned.is_task else None
    return scores | {"task_score": task_score, "score": scores["tcr"] if task_score is None else task_score}


def main_scores(scores: ByName) -> ByName:
    """The few that an export holds."""
    return {name: scores.get(name) for name in ("score", "lps", "published_sms", "wpp", "npp")}
