"""Keeps a command from swapping a folder for a link while another sandbox is mounting it.

Engines follow a link in a mount's source, and the host cannot always check the result: under Docker Desktop
it shares no inode numbers with the sandbox. So while a grant is planned and mounted, every command that can
write above one of its paths is held (its file calls wait), and no new one starts.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sandbox.connection import Connection
from sandbox.grant import Grant, common
from sandbox.guest.paths import parent


def _can_swap(writer: Grant, mounted: Grant) -> bool:
    if mounted.has_exceptions and common(writer.write, mounted.visible):  # any path there may be a hole
        return True
    # The workspace's root counts too: it cannot be swapped, but `chmod` can make it unreadable.
    return any(writer.may_write(parent(path)) for path in mounted.readable)


class MountLock:
    def __init__(self) -> None:
        self._commands: dict[Connection, Grant] = {}
        self._mounting: dict[asyncio.Event, Grant] = {}

    @asynccontextmanager
    async def command(self, connection: Connection, grant: Grant) -> AsyncIterator[None]:
        while waits := [done for done, mounted in self._mounting.items() if _can_swap(grant, mounted)]:
            await waits[0].wait()
        self._commands[connection] = grant
        try:
            yield
        finally:
            del self._commands[connection]

    @asynccontextmanager
    async def mounting(self, grant: Grant) -> AsyncIterator[None]:
        done, started = asyncio.Event(), time.monotonic()
        self._mounting[done] = grant
        held: list[Connection] = []
        try:
            for connection, writer in list(self._commands.items()):
                if connection in self._commands and _can_swap(writer, grant):
                    held.append(connection)
                    await connection.hold()
            yield
        finally:
            for connection in held:
                connection.release(time.monotonic() - started)
            del self._mounting[done]
            done.set()
