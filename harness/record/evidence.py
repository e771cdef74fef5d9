"""A trial's calls with the round of each, for readers that must point at them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.base.errors import InputError
from harness.record import events as e
from harness.record import log, run_folder
from harness.record.history import History
from harness.record.run_folder import Planned


@dataclass(frozen=True)
class Call:
    round: str
    asked: e.ToolCalled
    result: e.ToolReturned


class Evidence:
    def __init__(self, folder: Path) -> None:
        self.folder, self.history = folder, History()
        self.calls: list[Call] = []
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
        round, asked = "", {}
        has_gaps = InputError(f"{folder / log.FILE}: some lines of the record are missing")
        try:
            for event in log.read(folder):
                self.history.add(event)
                match event:
                    case e.RoundStarted():
                        round = event.round
                    case e.ToolCalled():
                        asked[event.call], self.agent_of[event.call] = event, event.agent
                    case e.ToolReturned():
                        self.calls.append(Call(round, asked.pop(event.call), event))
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
            raise has_gaps from None
        if self.scored and not self.history.is_whole:
            raise has_gaps
        self.files |= self.history.provided

    @cached_property
    def by_id(self) -> dict[str, Call]:
        return {call.result.call: call for call in self.calls}

    @property
    def started(self) -> e.TrialStarted:
        assert self.history.started, "`of_run` leaves out a trial that never started"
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
class Recorded:
    run: Path
    planned: Planned
    evidence: Evidence
    member: int | None = None
    """Its number, if it is one of those whose answers a trial merges or chooses among."""


def of_run(run: Path) -> Iterator[Recorded]:
    """Each trial, and after it its members."""
    for planned in run_folder.read_manifest(run).trials:
        if (evidence := Evidence(run_folder.trial_folder(run, planned.id))).history.started:
            yield Recorded(run, planned, evidence)
            for number in range(1, len(evidence.started.spec.settings.members) + 1):
                if (own := Evidence(run_folder.member_folder(evidence.folder, number))).history.started:
                    id = run_folder.member_id(planned.id, number)
                    yield Recorded(run, planned.model_copy(update={"id": id}), own, number)
