"""Puts trials in order of a score, and marks those that are not among the best on their scenario."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.analysis.trials import scores_of
from harness.base.errors import InputError
from harness.record.run_folder import Planned
from harness.record.summary import headline_of
from harness.record.trial_record import TrialRecord
from harness.record.trial_summary import ByName


class _Entry(NamedTuple):
    """A trial without its record, as the records of a large run would not all fit in memory."""

    planned: Planned
    folder: Path
    scores: ByName
    competes: bool


def ranked(
    trials: Iterable[TrialRecord],
    score: str | None,
    best: int | None,
    competes: Callable[[TrialRecord, ByName], bool],
) -> Iterator[tuple[TrialRecord, ByName, bool]]:
    """Each trial, best first, with its scores and whether `best` competing trials beat it on its scenario."""
    scored = ((trial, scores_of(trial)) for trial in trials)
    entries = [_Entry(t.planned, t.folder, scores, competes(t, scores)) for t, scores in scored]

    def value(entry: _Entry) -> float:
        name = score or headline_of(bool(entry.planned.sample), entry.scores.get("lps") is not None)
        return -1 if (found := entry.scores.get(name)) is None else found

    if score and any(entry.scores for entry in entries) and max(map(value, entries)) < 0:
        raise InputError(f"`score=`: none of these trials has {score}.")
    ahead = Counter[tuple[str, str | None, str]]()
    for entry in sorted(entries, key=value, reverse=True):
        case = entry.planned.scenario, entry.planned.sample, entry.planned.digest
        trial = TrialRecord(entry.folder, entry.planned)
        yield trial, entry.scores, best is not None and ahead[case] >= best
        ahead[case] += entry.competes
