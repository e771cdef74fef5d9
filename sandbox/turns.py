"""Makes two agents' calls take turns if one could make, replace or remove a hole in the other's grant.

A new file has no mount over it, and removing a file detaches the mounts on it in every other sandbox. Between
calls that does no harm: all of a sandbox's processes are paused, and its mounts are checked before the next.
"""

import asyncio
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sandbox import gitignore, tree
from sandbox.gitignore import Scope
from sandbox.grant import Grant, common
from sandbox.guest.paths import parent, within


@dataclass(eq=False)
class _Call:
    grant: Grant
    writes: bool
    has_started: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Turns:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._calls: list[_Call] = []
        self.revision = 0
        """It goes up if a call may have changed the workspace. It does not rely on the monitor's report."""

    @asynccontextmanager
    async def turn(self, grant: Grant, tool: str) -> AsyncIterator[None]:
        self._calls.append(call := _Call(grant, bool(grant.write) and tool in ("Bash", "Write", "Edit")))
        try:
            while other := next(self._in_the_way(call), None):
                await other.ended.wait()
            self.revision += any(other.writes and other.has_started for other in self._calls)
            call.has_started = True
            yield
        finally:
            self.revision += call.writes
            self._calls.remove(call)
            call.ended.set()

    def _in_the_way(self, call: _Call) -> Iterator[_Call]:
        position = self._calls.index(call)
        for index, other in enumerate(self._calls):
            is_ahead = index < position or other.has_started
            if is_ahead and (self._disturbs(call, other.grant) or self._disturbs(other, call.grant)):
                yield other

    def _disturbs(self, call: _Call, holder: Grant) -> bool:
        if not (call.writes and holder.has_exceptions):
            return False
        writer = call.grant
        # Where both are denied the same patterns, the writer's own mounts keep it from those holes.
        shared = {*writer.deny, *writer.deny_write}
        places = [(Scope(path, is_exact=True), holder.visible) for path in holder.excluded]
        for lists, held in ((holder.deny, holder.visible), (holder.deny_write, holder.writable)):
            patterns = (pattern for each in lists if each not in shared for pattern in each)
            places += [(gitignore.scope(each), held) for each in patterns if not each.startswith("!")]
        return any(
            common(common([scope.path], held), writer.write) and self._can_change(writer, scope)
            for scope, held in places
        )

    def _can_change(self, writer: Grant, scope: Scope) -> bool:
        path = scope.path
        if not scope.is_exact:
            return True
        if stat.S_ISDIR(tree.mode(self._root, path)):  # what goes on inside it leaves its mount alone
            return writer.may_write(path) and writer.may_write(parent(path))
        return writer.may_write(path) or any(within(each, (path,)) for each in writer.write)
