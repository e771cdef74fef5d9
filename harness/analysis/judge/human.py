"""People's scores for the same trials, and how well the judges agree with them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, NamedTuple

from pydantic import AliasChoices, BeforeValidator, Field

from harness.base.errors import InputError, did_you_mean
from harness.base.frozen import Frozen
from harness.base.groups import grouped
from harness.base.rows import Row, read_csv
from harness.record import run_folder
from harness.record.process import ASPECTS, Process
from harness.record.run_folder import Planned
from harness.record.trial_record import TrialRecord
from scoring.correlation import pearson, spearman

HumanScores = dict[str, dict[str, float]]
"""By column, then by trial."""

TASK_COLUMNS = ("task_score", "task_quality", "task_consistency", "task_collaboration")
"""A task's score, and the figures behind it that come from the judge alone."""

_BLANKS = ("-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")


def _number(cell: str) -> float | None:
    if cell.lower() in _BLANKS:
        return None
    # No scale of scores reaches a thousand, so a comma is a decimal point.
    if not (match := re.fullmatch(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)", cell)):
        raise ValueError("expected a number, or an empty cell")
    return float(match[1].replace(",", ".")) / (100 if match[2] else 1)


Score = Annotated[Annotated[float, Field(gt=-1e6, lt=1e6)] | None, BeforeValidator(_number)]


class _Scores(Row):
    trial: str = Field(validation_alias=AliasChoices("trial", "trial_id"))
    decomposition: Score = None
    delegation: Score = None
    aggregation: Score = None
    task_score: Score = None
    task_quality: Score = None
    task_consistency: Score = None
    task_collaboration: Score = None


class Agreement(Frozen):
    n: int
    pearson: float | None
    spearman: float | None


class TaskAgreement(Agreement):
    """How well the judge that graded a task agrees with people, on one of its scores."""

    task: str
    score: str
    """The column of the people's file, such as `task_score`."""
    judge: str | None
    """The run's judge, which need not be the one that scored the aspects. None if it gave no such score."""
    left_out: int
    """The trials that people scored, but that have no such score from a judge."""


def read_human(path: Path, trials: Collection[str]) -> HumanScores:
    """Reads people's scores from a CSV file. Several rows for one trial are averaged."""
    given = {name: defaultdict[str, list[float]](list) for name in (*ASPECTS, *TASK_COLUMNS)}
    for line, row in read_csv(path, _Scores).items():
        if row.trial not in trials:
            hint = did_you_mean(row.trial, trials) or f" Its ids are such as '{next(iter(trials), '')}'."
            raise InputError(f"{path}:{line}: the run has no trial '{row.trial}'.{hint}")
        for name in given:
            if (score := getattr(row, name)) is not None:
                given[name][row.trial].append(score)
    if not any(given.values()):
        raise InputError(f"{path} has no score.")
    # Rounded, so that equal means tie.
    return {name: {id: round(fmean(each), 9) for id, each in given[name].items()} for name in given}


def has_aspects(human: HumanScores) -> bool:
    return any(human[name] for name in ASPECTS)


def agreement(human: HumanScores, judged: Mapping[str, Process]) -> dict[str, Agreement]:
    return {
        name: _compared(
            [(score, judged[id].aspects[name].score) for id, score in human[name].items() if id in judged]
        )
        for name in ASPECTS
    }


def task_agreement(human: HumanScores, run: Path, planned: Iterable[Planned]) -> list[TaskAgreement]:
    """Each task is apart, since over several, tasks that differ in difficulty would look like agreement."""
    rated = (each for each in planned if any(each.id in human[name] for name in TASK_COLUMNS))
    result = []
    for task, trials in sorted(grouped(rated, lambda each: each.scenario).items()):
        grades = {each.id: _grade(run_folder.trial_folder(run, each.id)) for each in trials}
        for name in TASK_COLUMNS:
            if not (ids := [id for id in grades if id in human[name]]):
                continue
            pairs = {id: (human[name][id], s) for id in ids if (s := grades[id].scores.get(name)) is not None}
            judge = next((grades[id].judge for id in pairs), None)
            found = dict(_compared([*pairs.values()]))
            result.append(
                TaskAgreement(**found, task=task, score=name, judge=judge, left_out=len(ids) - len(pairs))
            )
    return result


class _Grade(NamedTuple):
    judge: str | None
    scores: dict[str, float | None]


def _grade(folder: Path) -> _Grade:
    """Empty if no judge was asked, as for an empty answer or one that a rule decided."""
    record = TrialRecord(folder)
    if not (record.scored and record.history.judging.model_calls and record.settings.judge):
        return _Grade(None, {})
    *_, verdict = record.history.verdicts.values()
    scores = verdict.figures | {"score": verdict.score}
    return _Grade(record.settings.judge.model, {f"task_{name}": score for name, score in scores.items()})


def _compared(pairs: Sequence[tuple[float, float]]) -> Agreement:
    people, judge = [first for first, _ in pairs], [second for _, second in pairs]
    return Agreement(n=len(pairs), pearson=pearson(people, judge), spearman=spearman(people, judge))
