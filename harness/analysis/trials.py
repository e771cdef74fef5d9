"""The trials of several runs, and what exports and experience ask of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.models.spec import ModelSpec
from harness.record import run_folder
from harness.record.events import MANAGER
from harness.record.evidence import Evidence, Recorded, of_run
from harness.record.trial_summary import observed_scores
from scoring import published
from scoring.scores import PUBLISHED


def distinct(runs: Sequence[Path]) -> list[Path]:
    """Checks them all before any is read."""
    for run in runs:
        run_folder.read_manifest(run)
    return list({run.resolve(): run for run in runs}.values())


def of_runs(runs: Sequence[Path]) -> Iterator[Recorded]:
    return (trial for run in distinct(runs) for trial in of_run(run))


def model_of(evidence: Evidence, agent: str) -> ModelSpec:
    pool = evidence.started.spec.settings.pool
    return (pool.manager if agent == MANAGER else pool.workers[evidence.history.agents[agent].model_key]).spec


def scores_of(evidence: Evidence) -> dict[str, float | None]:
    """`score` is a task's score, or else the share of rounds passed. A free question has none."""
    scores = all_scores_of(evidence)
    return {name: scores.get(name) for name in ("score", "lps", "published_sms", "wpp", "npp")}


def all_scores_of(evidence: Evidence) -> dict[str, float | None]:
    """Also has every name that `--score` takes. Empty if the trial was not scored."""
    if not evidence.scored:
        return {}
    started, facts = evidence.started, evidence.history.as_facts()
    scores = observed_scores(facts) | {"full_pass": float(evidence.passed)}
    scores |= {PUBLISHED + name: value for name, value in published.score(facts).by_name().items()}
    if not started.is_graded:
        return scores | {"published_sms": None}
    *_, verdict = evidence.history.verdicts.values()
    task_score = verdict.score if started.spec.sample else None
    return scores | {"task_score": task_score, "score": scores["tcr"] if task_score is None else task_score}


def exposure_of(evidence: Evidence) -> int | None:
    """Sensitive files granted plus those read. None if the scenario declares none."""
    facts = evidence.history.as_facts()
    return (
        len(facts.sensitive_granted) + len(facts.sensitive_read)
        if evidence.started.scenario.sensitive
        else None
    )
