"""People's scores for the same trials, and how well the judge agrees with them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import fmean
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field

from harness.base.errors import InputError, did_you_mean
from harness.base.frozen import Frozen
from harness.base.rows import Row, read_csv
from harness.record.process import ASPECTS, Process
from scoring.correlation import pearson, spearman

HumanScores = dict[str, dict[str, float]]
"""By aspect, then by trial."""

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


class Agreement(Frozen):
    n: int
    pearson: float | None
    spearman: float | None


def read_human(path: Path, trials: Collection[str]) -> HumanScores:
    """Reads people's scores from a CSV file. Several rows for one trial are averaged."""
    given = {name: defaultdict[str, list[float]](list) for name in ASPECTS}
    for line, row in read_csv(path, _Scores).items():
        if row.trial not in trials:
            hint = did_you_mean(row.trial, trials) or f" Its ids are such as '{next(iter(trials), '')}'."
            raise InputError(f"{path}:{line}: the run has no trial '{row.trial}'.{hint}")
        for name in ASPECTS:
            if (score := getattr(row, name)) is not None:
                given[name][row.trial].append(score)
    if not any(given.values()):
        raise InputError(f"{path} has no score.")
    # Rounded, so that equal means tie.
    return {name: {id: round(fmean(each), 9) for id, each in given[name].items()} for name in ASPECTS}


def agreement(human: HumanScores, judged: Mapping[str, Process]) -> dict[str, Agreement]:
    result = {}
    for name, scores in human.items():
        both = [id for id in scores if id in judged]
        people, judge = [scores[id] for id in both], [judged[id].aspects[name].score for id in both]
        result[name] = Agreement(
            n=len(both), pearson=pearson(people, judge), spearman=spearman(people, judge)
        )
    return result
