"""Follows a scenario's sensitive files through a record, to tell which were granted and which were read."""

from collections import defaultdict
from collections.abc import Iterable

from harness.record import events as e
from harness.record.events import Event
from harness.scenario.schema import Scenario


class SensitiveFiles:
    def __init__(self) -> None:
        self.names: set[str] = set()
        """Every path that has held a sensitive file."""
        self.granted: defaultdict[str, set[str]] = defaultdict(set)
        """By subagent."""
        self.read: dict[str, set[str]] = {}
        """By call."""
        self._scenario: Scenario | None = None

    def add(self, event: Event) -> None:
        match event:
            case e.TrialStarted():
                self._scenario = event.scenario
            case e.WorkspaceListed():
                self._among(event.sizes)
            case e.WorkspaceChanged():
                self._among(file.path for file in event.files)
            case e.GrantListed():
                self.granted[event.agent] |= self._among(event.added)
            case e.ToolReturned():
                if found := self._among(event.touches.read):
                    self.read[event.call] = found

    def take_in(self, member: "SensitiveFiles", prefix: str) -> None:
        self.names |= member.names
        self.granted |= {prefix + agent: files for agent, files in member.granted.items()}
        self.read |= {prefix + call: files for call, files in member.read.items()}

    def _among(self, paths: Iterable[str]) -> set[str]:
        if not (self._scenario and self._scenario.sensitive):
            return set()
        found = set(filter(self._scenario.is_sensitive, paths))
        self.names |= found
        return found
