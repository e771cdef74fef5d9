"""One sandbox's proxy. It holds its commands to their grant, and notes which call used which host."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sandbox import addresses, hostnames
from sandbox.connection import Connection, Performed
from sandbox.grant import Grant
from sandbox.guest.stream_limits import MAX_STREAMS
from sandbox.proxy.exchange import Exchange
from sandbox.proxy.network import Network, Refused, Route, Unreachable
from sandbox.proxy.recordings import Perform, Recordings
from sandbox.proxy.streams import GuestStream
from sandbox.proxy.wiring import Listener, Wiring

MAX_HOSTS_IN_A_CALL = 1000
_MAX_NOTES = 10
_LINGER_SEC = 10
"""How long the last of a command's data may take to leave, once it has closed a connection."""


@dataclass
class _Traffic:
    """What one call did."""

    reached: set[str] = field(default_factory=set)
    denied: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    used_grant: bool = False
    """Whether it asked for a granted host, so that its result depends on the world outside."""


@dataclass
class _Link:
    """An open connection of a command."""

    is_to_gateway: bool
    stream: GuestStream = field(init=False)
    task: asyncio.Task[None] = field(init=False)
    host: str | None = None
    """Where it leads, once that has been allowed."""


class Proxy:
    def __init__(self, network: Network, grant: Grant, recordings: Recordings | None = None) -> None:
        self.wiring = Wiring(network, grant.hosts)
        self._network, self._grant, self._recordings = network, grant, recordings
        self._links: dict[int, _Link] = {}
        self._traffic = _Traffic()
        self._in_call, self._is_accepting, self._has_background = asyncio.Event(), False, False

    @asynccontextmanager
    async def attached(self, connection: Connection) -> AsyncIterator[None]:
        """Serves a guest's streams."""
        connection.on_stream = partial(self._take, connection)
        try:
            yield
        finally:
            connection.on_stream = lambda message: None
            tasks = [link.task for link in self._links.values() if link.task.cancel()]
            await asyncio.gather(*tasks, return_exceptions=True)

    async def run(self, request: dict[str, Any], label: str, perform: Perform) -> Performed:
        """Has the guest `perform` a command, and adds the hosts that it used to the result."""
        recording = self._recordings and self._recordings.next_for(label)
        if recording and (stored := await recording.replayed(self._grant, perform)):
            return stored
        self._in_call.set()
        try:
            self._is_accepting = True
            reply, touches, lost = await perform(request)
            self._is_accepting = False
            # The command may have ended without waiting for an answer.
            while undecided := [link for link in self._links.values() if _is_undecided(link)]:
                await undecided[0].stream.is_waiting.wait()
        finally:
            self._in_call.clear()
        traffic, self._traffic = self._traffic, _Traffic()
        hosts = {
            "hosts_reached": tuple(sorted(traffic.reached)),
            "hosts_denied": tuple(sorted(traffic.denied)),
        }
        reply = reply.model_copy(update={"problems": [*reply.problems, *sorted(traffic.notes)]})
        done = Performed(reply, touches.model_copy(update=hosts), lost)
        # A background process may use a host in any later call, and a replay could not start it halfway.
        has_background = self._has_background or reply.has_background
        self._has_background = reply.has_background
        if recording and (traffic.used_grant or (self._grant.hosts and has_background)):
            await recording.save(done, self._grant, perform)
        return done

    def _take(self, connection: Connection, message: object) -> None:
        """Raises ValueError at a message that no guest of ours would send."""
        listeners = self.wiring.listeners
        match message:
            case [int(id), "open", int(index)] if id not in self._links and 0 <= index < len(listeners):
                self._open(id, listeners[index], partial(connection.tell_stream, id))
            case [int(id), str(kind), value] if kind != "open":
                if link := self._links.get(id):
                    link.stream.take(kind, value)
                    if kind == "data" and link.host:
                        self._traffic.reached.add(link.host)
                    elif kind == "close":
                        asyncio.get_running_loop().call_later(_LINGER_SEC, link.task.cancel)
            case _:
                raise ValueError("not a message of a stream")

    def _open(self, id: int, listener: Listener, tell: Callable[[str, object], None]) -> None:
        if not self._is_accepting or len(self._links) >= 2 * MAX_STREAMS:  # closed ones may linger
            tell("close", 0)
            return

        def end(task: asyncio.Task[None]) -> None:
            del self._links[id]
            link.stream.is_waiting.set()
            tell("close", 0)

        link = self._links[id] = _Link(listener.is_gateway)
        link.stream = GuestStream(tell, partial(self._before_data, link))
        exchange = Exchange(link.stream, self._network, partial(self._admit, link), self._tell_agent)
        serving = exchange.serve_gateway() if listener.is_gateway else exchange.serve(listener.host)
        link.task = asyncio.create_task(serving)
        link.task.add_done_callback(end)

    async def _admit(self, link: _Link, host: str) -> Route:
        await self._in_call.wait()
        traffic = self._traffic
        try:
            if len(traffic.reached) >= MAX_HOSTS_IN_A_CALL and host not in traffic.reached:
                raise Refused(f"One call may reach at most {MAX_HOSTS_IN_A_CALL:,} hosts.")
            if not self._grant.may_reach(host):
                raise Refused(_not_granted(host))
            traffic.used_grant = True
            route = await self._network.route(host)
        except Refused:
            if len(traffic.denied) < MAX_HOSTS_IN_A_CALL:
                traffic.denied.add(host)
            raise
        except Unreachable:  # even so, its name has gone to a name server
            traffic.reached.add(host)
            raise
        traffic.reached.add(host)
        link.host = host
        link.stream.is_waiting.set()
        return route

    async def _before_data(self, link: _Link) -> None:
        """Holds a host's data until a command is running, and puts it down to that call."""
        await self._in_call.wait()
        if link.host:
            self._traffic.reached.add(link.host)

    def _tell_agent(self, note: str) -> None:
        notes = self._traffic.notes
        if self._in_call.is_set() and note not in notes and len(notes) < _MAX_NOTES:
            notes.append(note)


def _is_undecided(link: _Link) -> bool:
    return not (link.is_to_gateway or link.host or link.stream.is_waiting.is_set())


def _not_granted(host: str) -> str:
    text = f"You were not granted {host}, and the sandbox has no network beyond its grant."
    if addresses.is_loopback(hostnames.bare_name(host)):
        text += f" A server that you started yourself is at sandbox:{host.rpartition(':')[2]}."
    return text
