"""A trial that is played to test its scenario, with each round's answer kept."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness.record import events as e
from harness.record.events import Event
from harness.record.log import Listener
from harness.run.play import open_trial, play
from harness.run.validate.leaks import is_worth_probing
from harness.scenario.find import address
from harness.scenario.folder import Folder
from harness.spec.settings import Settings, TrialSpec
from harness.spec.verdict import Verdict
from harness.team.hooks import Hooks
from sandbox import tree
from sandbox.host import Host

_MAX_ANSWER_BYTES = 1 << 16


@dataclass
class Rehearsal:
    events: list[Event] = field(default_factory=list)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each round, the text of the files that agents changed in it."""
    by_agents: dict[str, set[str]] = field(default_factory=dict)
    """For each round whose workspace was kept, the files that agents had changed by its end."""


async def rehearse(
    folder: Folder,
    settings: Settings,
    host: Host,
    keep: Path | None = None,
    *,
    is_worth_keeping: Callable[[str], bool] = is_worth_probing,
    out: Path | None = None,
    listener: Listener = lambda event: None,
    hooks: Hooks | None = None,
) -> Rehearsal:
    """Under `keep` goes the workspace of each round that may hold agents' code, by the round's id.

    Without `out`, the record is thrown away.
    """
    seen = Rehearsal()
    by_agents: set[str] = set()
    changed: dict[str, str] = {}

    def listen(event: Event) -> None:
        seen.events.append(event)
        listener(event)
        if isinstance(event, e.WorkspaceChanged) and event.by == "update":
            by_agents.difference_update(file.path for file in event.files)
        elif isinstance(event, e.WorkspaceChanged):
            by_agents.update(file.path for file in event.files)
            kept = [file.path for file in event.files if file.size is not None][:100]
            changed.update({path: _text(trial.workspace.root, path) for path in kept})
        elif isinstance(event, e.RoundGraded):
            seen.verdicts[event.round], seen.answers[event.round] = event.verdict, changed.copy()
            changed.clear()
            if keep and any(map(is_worth_keeping, by_agents)):
                seen.by_agents[event.round] = by_agents.copy()
                (keep / event.round).mkdir()
                tree.overlay(trial.workspace.root, keep / event.round)

    spec = TrialSpec(id=folder.scenario.id, scenario=address(folder.path), settings=settings)
    with tempfile.TemporaryDirectory(dir=host.scratch) as scratch:
        async with open_trial(spec, host, out or Path(scratch, "trial"), listen, hooks) as trial:
            await play(trial)
    return seen


def _text(root: Path, path: str) -> str:
    with tree.open_path(root, path) as file:
        return file.read(_MAX_ANSWER_BYTES).decode("utf-8-sig", "replace")
