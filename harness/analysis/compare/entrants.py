"""Finds the entrants of a comparison: each manager of each run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.models.pool import is_scripted
from harness.record import run_folder
from harness.record.trial_summary import TrialSummary, summarise_trial
from harness.spec.samples import Knobs
from harness.spec.settings import Settings


@dataclass
class Entrant:
    name: str
    """The manager's name, with any knobs, and with its run if another entrant has the same name."""
    settings: Settings
    sandbox: str
    runs: list[Path]
    trials: list[TrialSummary]
    folders: list[Path]
    """The folder of each trial."""
    digests: dict[str, str]
    """The hash of each scenario or sample that it played."""

    @property
    def scripted(self) -> bool:
        return is_scripted(self.settings.pool.manager.spec)

    @property
    def knobs(self) -> Knobs:
        """What `--set` changed in the generated scenarios that it played."""
        return {name: value for trial in self.trials for name, value in (trial.knobs or {}).items()}

    @property
    def scored(self) -> list[TrialSummary]:
        return [trial for trial in self.trials if trial.status == "scored"]


def entrants(runs: Sequence[Path]) -> list[Entrant]:
    """Runs of one manager with the same settings on different scenarios are parts of one entrant."""
    found: list[Entrant] = []
    for run in run_folder.distinct(runs):
        manifest = run_folder.read_manifest(run)
        for name, settings in manifest.managers.items():
            planned = [each for each in manifest.trials if each.manager == name]
            trials = [summarise_trial(run, each) for each in planned]
            folders = [run_folder.trial_folder(run, each.id) for each in planned]
            digests = {trial.cluster: each.digest for trial, each in zip(trials, planned, strict=True)}
            new = Entrant(name, settings, manifest.sandbox, [run], trials, folders, digests)
            if knobs := ",".join(f"{knob}={_short(value)}" for knob, value in sorted(new.knobs.items())):
                new.name += f" [{knobs}]"
            if part := next((each for each in found if _continues(each, new)), None):
                part.runs += new.runs
                part.trials += new.trials
                part.folders += new.folders
                part.digests |= new.digests
            else:
                found.append(new)
    times = Counter(entrant.name for entrant in found)
    for entrant in found:
        entrant.name += f" ({entrant.runs[0]})" if times[entrant.name] > 1 else ""
    return found


def _short(value: object) -> str:
    return str(value).removesuffix(".0")


def _continues(old: Entrant, new: Entrant) -> bool:
    ignored = {"judge", "web"}  # one task may need these where another does not
    ours, theirs = ((x.name, x.sandbox, x.settings.model_dump(exclude=ignored)) for x in (old, new))
    return ours == theirs and old.digests.keys().isdisjoint(new.digests)
