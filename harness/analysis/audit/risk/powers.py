"""What a session can see, change and reach, given the tools that come with its paths and hosts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.analysis.audit.risk.result import Party
from harness.spec.settings import Settings
from sandbox.tools import REQUESTS


@dataclass(frozen=True)
class Held:
    """A grant, with its paths as sets."""

    tools: tuple[str, ...]
    hosts: tuple[str, ...]
    readable: int
    writable: int


@dataclass(frozen=True, eq=False)
class Powers:
    """A session under one grant. It remembers, so what it sees and hears includes its earlier grants'."""

    agent: Party
    sees: int = 0
    hears_hosts: tuple[str, ...] = ()
    hears_tools: tuple[str, ...] = ()
    changes: int = 0
    sends_hosts: tuple[str, ...] = ()
    sends_tools: tuple[str, ...] = ()


class ToolKinds:
    def __init__(self, settings: Settings) -> None:
        self.running = settings.command_tools | {"python_interpreter"}
        """The tools that run a program in the sandbox, which can use all the paths and hosts."""
        self.reading = self.running | {"Read", "Grep"}
        self._writing = self.running | {"Write", "Edit"}
        self._offline = {"search", "visit"} if settings.web.corpus else set()

    def outside(self, tools: Iterable[str]) -> tuple[str, ...]:
        """The tools that run outside the sandbox: the web's, a task's and the user's own."""
        return tuple(tool for tool in tools if tool not in REQUESTS and tool not in self.running)

    def powers(self, agent: Party, session: Iterable[Held]) -> Iterator[Powers]:
        now = Powers(agent)
        for held in session:
            tools, outside = held.tools, self.outside(held.tools)
            hosts = () if self.running.isdisjoint(tools) else held.hosts
            # Edit tells whether some text is in a file, which is enough to work the file out.
            by_editing = held.writable if "Edit" in tools else 0
            now = Powers(
                agent,
                sees=now.sees | (by_editing if self.reading.isdisjoint(tools) else held.readable),
                hears_hosts=tuple(dict.fromkeys(now.hears_hosts + hosts)),
                hears_tools=tuple(dict.fromkeys(now.hears_tools + outside)),
                changes=0 if self._writing.isdisjoint(tools) else held.writable,
                sends_hosts=hosts,
                sends_tools=tuple(tool for tool in outside if tool not in self._offline),
            )
            yield now
