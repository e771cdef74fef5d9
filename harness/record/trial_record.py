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
from harness.spec.scenario import Marks
from harness.spec.settings import Settings


@dataclass(frozen=True)
class RecordedCall:
    round: str
    asked: e.ToolCalled
    result: e.ToolReturned
    told_model: tuple[str, ...] = ()
    """If it ran an agent command, all that the command told its model."""

    @property
    def text(self) -> str:
        """What a replay must repeat. A command that used a host is not run again, and so tells no model."""
        return "\n".join([*(() if self.result.touches.hosts_reached else self.told_model), self.result.text])


class TrialRecord:
    """What happened in one trial. Its history and calls are read at once, and the rest on first use."""

    def __init__(self, folder: Path, planned: Planned | None = None, marks: Marks | None = None) -> None:
        """`marks` are taken as if the run had been given them too."""
        self.folder, self.history, self._planned = folder, History(), planned
        self.calls: list[RecordedCall] = []
        """Every tool call, in the order in which they returned."""
        self.created: dict[str, e.SubagentCreated] = {}
        self.files: set[str] = set()
        """The files that outlasted a round or a subagent's run. Any other was a command's scratch file."""
        self.links: set[str] = set()
        """The links that were there at the start."""
        self.hashes: dict[tuple[str, str], str] = {}
        """The hash of each file that agents changed, by round and path."""
        self.texts: dict[tuple[str, str], str] = {}
        """The text of those files, where it is short. A record does not hold it, so only a replay has it."""
        self.agent_of: dict[str, str] = {}
        """The agent that made each call, by the call's id."""
        self._length = 0
        history, asked, told = self.history, {}, list[str]()
        try:
            for event in log.read(folder):
                self._length += 1
                history.add(_marked(event, marks) if marks else event)
                match event:
                    case e.ToolCalled():
                        asked[event.call], self.agent_of[event.call] = event, event.agent
                    case e.Prompted() if self.settings.is_command and event.agent in map(
                        self.agent_of.get, asked
                    ):
                        told.append(event.text)
                    case e.ToolReturned():
                        self.calls.append(RecordedCall(history.round, asked.pop(event.call), event, (*told,)))
                        told.clear()
                    case e.SubagentCreated():
                        self.created[event.agent] = event
                    case e.WorkspaceListed():
                        self.links.update(event.links)
                    case e.WorkspaceChanged():
                        self.files.update(file.path for file in event.files)
                        made = event.files if event.by == "agents" else ()
                        self.hashes |= {(history.round, f.path): f.sha256 for f in made if f.sha256}
                    case e.GrantListed():
                        self.files.update(event.added)
        except KeyError:
            raise log.has_gaps(folder) from None
        if self.scored and not history.is_whole:
            raise log.has_gaps(folder)
        self.files |= history.provided

    def events(self) -> Iterator[e.Event]:
        """Reads the events again, up to where `history` ends, so that both agree while the record grows."""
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
        """Its number, if it is a member of an ensemble."""
        return self.started.spec.member

    @property
    def run(self) -> Path:
        return self.folder.parents[3 if self.member else 1]

    @property
    def is_own_work(self) -> bool:
        """Whether it was on the user's own folder, whose copy is kept in the run's."""
        return bool(self.planned.path) and Path(self.planned.path or "").parts[0] != ".."

    @cached_property
    def by_id(self) -> dict[str, RecordedCall]:
        return {call.result.call: call for call in self.calls}

    @property
    def started(self) -> e.TrialStarted:
        assert self.history.started, "`Run.trials` leaves out a trial that never started"
        return self.history.started

    @property
    def settings(self) -> Settings:
        return self.started.spec.settings

    @property
    def scored(self) -> bool:
        return self.history.status == "scored"

    @property
    def passed(self) -> bool:
        return self.scored and all(verdict.passed for verdict in self.history.verdicts.values())

    def content_of(self, round: str, path: str) -> str:
        """The text of a file that agents changed, or else its hash."""
        return self.texts.get((round, path), self.hashes.get((round, path), ""))

    def name(self, agent: str) -> str:
        return self.history.agents[agent].name


def _marked(event: e.Event, marks: Marks) -> e.Event:
    if not isinstance(event, e.TrialStarted):
        return event
    settings = event.spec.settings
    settings = settings.model_copy(update={"marks": Marks(**marks.added_to(settings.marks))})
    spec = event.spec.model_copy(update={"settings": settings})
    return event.model_copy(update={"scenario": event.scenario.marked(marks), "spec": spec})


@dataclass(frozen=True)
class Run:
    """A run's folder, from which its trials' records are read one at a time."""

    folder: Path
    manifest: Manifest = field(repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        return cls(Path(folder), run_folder.read_manifest(Path(folder)))

    def trials(self, marks: Marks | None = None) -> Iterator[TrialRecord]:
        """Each trial that started, followed by its members."""
        for planned in self.manifest.trials:
            trial = TrialRecord(run_folder.trial_folder(self.folder, planned.id), planned, marks)
            if not trial.history.started:
                continue
            yield trial
            for number in range(1, len(trial.settings.members) + 1):
                folder = run_folder.member_folder(trial.folder, number)
                member = TrialRecord(folder, planned.member(number), marks)
                if member.history.started:
                    yield member

    def start_of(self, planned: Planned) -> e.TrialStarted | None:
        """A trial's first event, without reading the rest."""
        first = next(log.read(run_folder.trial_folder(self.folder, planned.id)), None)
        return first if isinstance(first, e.TrialStarted) else None
