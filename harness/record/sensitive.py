"""Follows a scenario's sensitive files through a record, to tell which were granted and which were read.

A file stays sensitive under each name that a rename or a link gives it. It is reported by its first name.
Untrusted files are followed in the same way.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Literal

from harness.record import events as e
from harness.record.events import Event
from harness.spec.scenario import matcher
from sandbox.paths import WORKSPACE, relative, resolve, within

_Access = e.ToolReturned | e.GrantListed


class SensitiveFiles:
    def __init__(self, mark: Literal["sensitive", "untrusted"] = "sensitive") -> None:
        self.names: set[str] = set()
        """Every path that has held a sensitive file."""
        self.granted: defaultdict[str, set[str]] = defaultdict(set)
        """The sensitive files that each subagent held."""
        self.read: dict[str, set[str]] = {}
        """The sensitive files that each call read."""
        self._mark = mark
        self._is_marked: Callable[[str], bool] | None = None
        self._links: dict[str, str] = {}
        self._linked: set[str] = set()
        """Where the scenario's own sensitive links lead."""
        self._origins: defaultdict[str, set[str]] = defaultdict(set)
        """For each new name, the files that have had it."""
        self._held: defaultdict[str, set[str]] = defaultdict(set)
        self._running: dict[str, list[_Access]] = {}
        """For each running call, what others did meanwhile, as its renames are known only when it ends."""

    def add(self, event: Event) -> None:
        if isinstance(event, e.TrialStarted) and (entries := getattr(event.scenario, self._mark)):
            self._is_marked = matcher(entries)
        if not self._is_marked:
            return
        match event:
            case e.WorkspaceListed():
                self._add_links(event.links)
                self._among(event.sizes)
            case e.WorkspaceChanged():
                if event.by == "update":
                    self._add_links({file.path: file.link for file in event.files if file.link})
                self._among(file.path for file in event.files if file.size is not None)
            case e.ToolCalled():
                self._running[event.call] = []
            case e.GrantListed():
                self._held[event.agent] = self._held[event.agent].difference(event.removed).union(event.added)
                self._note(event, self._running.values())
            case e.ToolReturned():
                meanwhile = self._running.pop(event.call, [])
                for earlier in meanwhile if self._follow(event.touches.moved) else ():
                    self._note(earlier, ())
                self._note(event, self._running.values())

    def take_in(self, member: "SensitiveFiles", prefix: str) -> None:
        self.names |= member.names
        self.granted |= {prefix + agent: files for agent, files in member.granted.items()}
        self.read |= {prefix + call: files for call, files in member.read.items()}

    def _note(self, event: _Access, waiting: Iterable[list[_Access]]) -> None:
        for meanwhile in waiting:
            meanwhile.append(event)
        if isinstance(event, e.GrantListed):
            if event.when == "replaced":  # no run held the earlier grant
                self.granted[event.agent] = set()
            kept = self._held[event.agent] & self._origins.keys()  # a rename can replace a file that it held
            self.granted[event.agent] |= self._among([*event.added, *kept])
        elif found := self._among(event.touches.read):
            self.read[event.call] = found

    def _follow(self, moves: Collection[tuple[str, str]]) -> bool:
        """Records renames and hard links, and returns whether any was of a sensitive file."""
        any_found = False
        for old, new in moves:
            if found := self._among([old]):
                self._origins[new] |= found
                self.names.add(new)
                any_found = True
        return any_found

    def _among(self, paths: Iterable[str]) -> set[str]:
        """The sensitive files that these paths hold."""
        assert self._is_marked
        found = set()
        for path in paths:
            if path in self._origins:
                found |= self._origins[path]
            if self._is_marked(path) or within(path, self._linked):
                self.names.add(path)
                if path not in self._origins:
                    found.add(path)
        return found

    def _add_links(self, links: dict[str, str]) -> None:
        def readlink(absolute: str) -> str:
            if (name := relative(absolute)) not in self._links:
                raise OSError("not a link")
            return self._links[str(name)]

        assert self._is_marked
        self._links |= links
        for link in filter(self._is_marked, self._links):
            with suppress(OSError):  # a loop of links leads nowhere
                if target := relative(resolve(WORKSPACE, link, readlink)):
                    self._linked.add(target)
