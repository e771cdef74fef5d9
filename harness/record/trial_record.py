"""Reads a finished run: `Run.load(folder).trials()` gives the record of each trial."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from harness.record import events as e
from harness.record import log, run_folder
from harness.record.history import History
from harness.record.run_folder import Manifest, Planned
from harness.record.story import Story
from harness.record.transcript import Transcript, transcripts


@dataclass(frozen=True)
class RecordedCall:
    round: str
    asked: e.ToolCalled
    result: e.ToolReturned


class TrialRecord:
    """What happened in one trial. Its history and calls are read at once, and the rest on first use."""

    def __init__(self, folder: Path, planned: Planned | None = None) -> None:
        self.folder, self.history, self._planned = folder, History(), planned
        self.calls: list[RecordedCall] = []
        """In the order in which they returned."""
        self.created: dict[str, tuple[str, e.SubagentCreated]] = {}
        self.refusals: list[tuple[str, e.GrantRefused]] = []
        self.unexplained: list[tuple[str, e.Unexplained]] = []
        self.files: set[str] = set()
        """Those that outlasted a round or a subagent's run. Any other was a command's scratch file."""
        self.hashes: dict[tuple[str, str], str] = {}
        """Of each file that agents changed, by the round at whose end it was taken and the file's path."""
        self.texts: dict[tuple[str, str], str] = {}
        """Likewise their text, where it is short. A record does not hold this, so only a replay has it."""
        self.agent_of: dict[str, str] = {}
        self._length = 0
        round, asked = "", {}
        try:
            for event in log.read(folder):
                self._length += 1
                self.history.add(event)
                match event:
                    case e.RoundStarted():
                        round = event.round
                    case e.ToolCalled():
                        asked[event.call], self.agent_of[event.call] = event, event.agent
                    case e.ToolReturned():
                        self.calls.append(RecordedCall(round, asked.pop(event.call), event))
                    case e.SubagentCreated():
                        self.created[event.agent] = round, event
                    case e.GrantRefused():
                        self.refusals.append((round, event))
                    case e.Unexplained():
                        self.unexplained.append((round, event))
                    case e.WorkspaceChanged():
                        self.files.update(file.path for file in event.files)
                        made = event.files if event.by == "agents" else ()
                        self.hashes |= {(round, file.path): file.sha256 for file in made if file.sha256}
                    case e.GrantListed():
                        self.files.update(event.added)
        except KeyError:
            raise log.has_gaps(folder) from None
        if self.scored and not self.history.is_whole:
            raise log.has_gaps(folder)
        self.files |= self.history.provided

    def events(self) -> Iterator[e.Event]:
        """Those that `history` has, so that all views agree while the record is still growing."""
        return islice(log.read(self.folder), self._length)

    @cached_property
    def story(self) -> Story:
        """What happened in each round."""
        try:
            return Story(self.events())
        except KeyError:
            raise log.has_gaps(self.folder) from None

    def transcripts(self) -> list[Transcript]:
        """Each session as its model saw it, the manager's first."""
        return transcripts(self.events())

    @property
    def planned(self) -> Planned:
        assert self._planned, "only a record that came from a `Run` knows its place in the plan"
        return self._planned

    @property
    def member(self) -> int | None:
        """Its number, if it is one of those whose answers a trial merges or chooses among."""
        return self.started.spec.member

    @property
    def run(self) -> Path:
        return self.folder.parents[3 if self.member else 1]

    @cached_property
    def by_id(self) -> dict[str, RecordedCall]:
        return {call.result.call: call for call in self.calls}

    @property
    def started(self) -> e.TrialStarted:
        assert self.history.started, "`Run.trials` leaves out a trial that never started"
        return self.history.started

    @property
    def scored(self) -> bool:
        return bool(self.history.ended and self.history.ended.status == "scored")

    @property
    def passed(self) -> bool:
        return self.scored and all(verdict.passed for verdict in self.history.verdicts.values())

    def content_of(self, round: str, path: str) -> str:
        """The text of a file that agents changed, or else its hash."""
        return self.texts.get((round, path), self.hashes.get((round, path), ""))

    def name(self, agent: str) -> str:
        return self.history.agents[agent].name


@dataclass(frozen=True)
class Run:
    """A run's folder, from which its trials' records are read one at a time."""

    folder: Path
    manifest: Manifest = field(repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        return cls(Path(folder), run_folder.read_manifest(Path(folder)))

    def trials(self) -> Iterator[TrialRecord]:
        """Each trial that started, and after it its members."""
        for planned in self.manifest.trials:
            if (
                trial := TrialRecord(run_folder.trial_folder(self.folder, planned.id), planned)
            ).history.started:
                yield trial
                for number in range(1, len(trial.started.spec.settings.members) + 1):
                    own = planned.model_copy(update={"id": run_folder.member_id(planned.id, number)})
                    if (
                        member := TrialRecord(run_folder.member_folder(trial.folder, number), own)
                    ).history.started:
                        yield member

    def start_of(self, planned: Planned) -> e.TrialStarted | None:
        """A trial's first event, without reading the rest."""
        first = next(log.read(run_folder.trial_folder(self.folder, planned.id)), None)
        return first if isinstance(first, e.TrialStarted) else None
