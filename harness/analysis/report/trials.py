"""The trials that a report lists, each with the name by which a link or a command finds it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.analysis.compare.entrants import Entrant
from harness.models.pool import is_scripted
from harness.record import run_folder
from harness.record.run_folder import Planned
from harness.record.story import RoundOutcome
from harness.record.summary import cause_of
from harness.record.trial_summary import TrialSummary, summarise_trial
from harness.spec.settings import Settings


@dataclass(frozen=True)
class ListedTrial:
    key: str
    """Its id, with a number if a trial of an earlier run has the same."""
    planned: Planned
    folder: Path
    summary: TrialSummary
    settings: Settings
    manager: str
    member_of: str | None = None

    @property
    def scripted(self) -> bool:
        return is_scripted(self.settings.pool.manager.spec)

    @property
    def outcomes(self) -> dict[str, RoundOutcome]:
        """How each graded round ended. With no grader, it neither passes nor fails."""
        summary = self.summary
        if not summary.is_graded:
            return {round.id: "not graded" for round in summary.rounds}
        return {round.id: "passed" if round.passed else "failed" for round in summary.rounds}

    @property
    def cause(self) -> str | None:
        return cause_of(self.summary)

    def members(self) -> list["ListedTrial"]:
        """The members of an ensemble, each of which has a record of its own."""
        return [
            replace(
                self,
                key=run_folder.member_id(self.key, number),
                folder=run_folder.member_folder(self.folder, number),
                summary=summary,
                settings=settings,
                manager=settings.pool.manager.spec.model,
                member_of=self.key,
            )
            for number, (summary, settings) in enumerate(
                zip(self.summary.members, self.settings.members, strict=False), 1
            )
        ]


def of_entrants(entrants: Sequence[Entrant], runs: Sequence[Path]) -> list[ListedTrial]:
    """All their trials, in the order of the runs and of each run's plan."""
    known = {
        folder: (entrant, summary)
        for entrant in entrants
        for summary, folder in zip(entrant.trials, entrant.folders, strict=True)
    }
    found, times = [], Counter[str]()
    for run in run_folder.distinct(runs):
        for planned in run_folder.read_manifest(run).trials:
            entrant, summary = known[folder := run_folder.trial_folder(run, planned.id)]
            times[planned.id] += 1
            key = f"{planned.id}~{times[planned.id]}" if times[planned.id] > 1 else planned.id
            found.append(ListedTrial(key, planned, folder, summary, entrant.settings, entrant.name))
    return found


def of_run(run: Path, only: str | None = None) -> Iterator[ListedTrial]:
    manifest = run_folder.read_manifest(run)
    for planned in manifest.trials:
        if only in (None, planned.id):
            folder, summary = run_folder.trial_folder(run, planned.id), summarise_trial(run, planned)
            settings = manifest.managers[planned.manager]
            yield ListedTrial(planned.id, planned, folder, summary, settings, planned.manager)
