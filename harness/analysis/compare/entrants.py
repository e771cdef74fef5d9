"""Who is compared: each manager of each run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.record import run_folder
from harness.record.summary import summarise
from harness.record.trial_summary import TrialSummary
from harness.spec.settings import Settings


@dataclass
class Entrant:
    name: str
    """The manager's, with its run if another entrant has the same."""
    settings: Settings
    sandbox: str
    scripted: bool
    runs: list[Path]
    trials: list[TrialSummary]
    folders: list[Path]
    """Of each trial."""
    digests: dict[str, str]
    """By cluster."""

    @property
    def scored(self) -> list[TrialSummary]:
        return [trial for trial in self.trials if trial.status == "scored"]


def entrants(runs: Sequence[Path]) -> list[Entrant]:
    """Runs of one manager with the same settings on different scenarios are parts of one entrant."""
    found: list[Entrant] = []
    for run in run_folder.distinct(runs):
        manifest, summary = run_folder.read_manifest(run), summarise(run)
        digests = {planned.id: planned.digest for planned in manifest.trials}
        for manager in summary.managers:
            trials = [trial for trial in summary.trials if trial.managed_by == manager.manager]
            new = Entrant(
                name=manager.manager,
                settings=manifest.managers[manager.manager],
                sandbox=summary.sandbox,
                scripted=manager.scripted,
                runs=[run],
                trials=trials,
                folders=[run_folder.trial_folder(run, trial.id) for trial in trials],
                digests={trial.cluster: digests[trial.id] for trial in trials},
            )
            if part := next((each for each in found if _continues(each, new)), None):
                part.runs += new.runs
                part.trials += new.trials
                part.folders += new.folders
                part.digests |= new.digests
            else:
                found.append(new)
    times = Counter(entrant.name for entrant in found)
    for entrant in found:
        entrant.name += f" ({entrant.runs[0]})" * (times[entrant.name] > 1)
    return found


def _continues(old: Entrant, new: Entrant) -> bool:
    # One task may need a judge or the web where another does not.
    alike = old.settings.model_dump(exclude={"judge", "web"}) == new.settings.model_dump(
        exclude={"judge", "web"}
    )
    return (
        (old.name, old.sandbox) == (new.name, new.sandbox)
        and alike
        and old.digests.keys().isdisjoint(new.digests)
    )
