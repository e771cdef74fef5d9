"""The witness: an independent check on the monitor, from the host's own file events.

inotify reports every open and change in the workspace, but not who made it. So each call holds a `Claim`
while it runs, and lists in it the touches that the guest reported. An event that no claim open at the time
accounts for is *unexplained*: a read that slipped past the monitor, or another program in the workspace.
"""

import asyncio
import stat
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sandbox import tree
from sandbox.guest.paths import folders_of, within

if TYPE_CHECKING:
    from sandbox.inotify import Queue

_FILES_PER_READ = 200
_PAUSE_SEC = 0.005


class Unexplained(NamedTuple):
    opened: list[str]
    changed: list[str]
    during: list[str]
    """The calls that were running."""


@dataclass(eq=False)
class _Batch:
    """The events of a period in which the same claims were open."""

    opened: set[str]
    changed: set[str]
    during: list[str]
    claims_open: int


@dataclass(eq=False)
class Claim:
    """What one call accounts for. Its holder fills this in before the call ends."""

    call: str
    opened: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    searched: frozenset[str] = frozenset()
    """A search opens any file under these. Set this before it starts."""
    copied: set[str] = field(default_factory=set)
    """The harness opens and changes these, with what is under them and the folders above."""
    mirrored: set[str] = field(default_factory=set)
    """The harness opens these, with what is under them."""
    batches: list[_Batch] = field(default_factory=list)

    def remove_explained(self, batch: _Batch) -> None:
        """Takes out of the batch the events that this claim accounts for."""
        batch.changed = batch.changed - self.changed
        # What lies in a searched folder never entered the batch.
        batch.opened = batch.opened - self.opened - self.changed - self.searched
        if self.mirrored:
            batch.opened = {path for path in batch.opened if not within(path, self.mirrored)}
        if self.copied:
            above = folders_of(self.copied)
            batch.opened = {path for path in batch.opened if not within(path, self.copied)}
            batch.changed = {path for path in batch.changed - above if not within(path, self.copied)}


class Witness:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._queue: Queue | None = None
        self._report: Callable[[Unexplained], None] = lambda unexplained: None
        self._claims: list[Claim] = []
        self._timer: asyncio.TimerHandle | None = None
        self.gap: str | None = "it was not watching"
        """Why the last watch did not see everything, if it did not."""

    @asynccontextmanager
    async def watching(self, report: Callable[[Unexplained], None]) -> AsyncIterator[None]:
        try:
            if sys.platform != "linux":
                raise OSError(0, "only Linux tells the host when a file is opened")
            from sandbox.inotify import Queue

            queue = await asyncio.to_thread(Queue, self._root)
        except OSError as error:
            self.gap = error.strerror
            yield
            return
        with closing(queue):
            self._queue, self._report = queue, report
            self._listen(queue)
            try:
                yield
                self._end_batch()
            finally:
                asyncio.get_running_loop().remove_reader(queue.descriptor)
                if self._timer:
                    self._timer.cancel()
                self._queue, self.gap = None, queue.gap

    @contextmanager
    def claim(self, call: str) -> Iterator[Claim]:
        self._end_batch()
        self._claims.append(claim := Claim(call))
        try:
            yield claim
        finally:
            self._end_batch()
            self._claims.remove(claim)
            for batch in claim.batches:
                claim.remove_explained(batch)
                batch.claims_open -= 1
            self._publish([batch for batch in claim.batches if not batch.claims_open])

    def keeping_up(self, files: Iterable[str]) -> Iterator[str]:
        """For a walk on the event loop. It opens each folder, which would overflow the kernel's queue."""
        for count, file in enumerate(files):
            if self._queue and count % _FILES_PER_READ == 0:
                self._read(self._queue)
            yield file

    def _listen(self, queue: "Queue") -> None:
        asyncio.get_running_loop().add_reader(queue.descriptor, self._read_and_pause, queue)

    def _read_and_pause(self, queue: "Queue") -> None:
        """Reads often, as the kernel's queue is short, but not per event, which would slow commands."""
        loop = asyncio.get_running_loop()
        loop.remove_reader(queue.descriptor)
        self._timer = loop.call_later(_PAUSE_SEC, self._listen, queue)
        self._read(queue)

    def _read(self, queue: "Queue") -> None:
        queue.read({path for claim in self._claims for path in claim.searched})

    def _end_batch(self) -> None:
        if not self._queue:
            return
        self._read(self._queue)
        if not any(events := self._queue.take()):
            return
        batch = _Batch(*events, [claim.call for claim in self._claims if claim.call], len(self._claims))
        for claim in self._claims:
            claim.batches.append(batch)
        if not self._claims:
            self._publish([batch])

    def _publish(self, batches: list[_Batch]) -> None:
        batches = [batch for batch in batches if batch.opened or batch.changed]
        opened = {path for batch in batches for path in batch.opened if not self._is_pipe(path)}
        changed = {path for batch in batches for path in batch.changed if not self._is_pipe(path)}
        if opened or changed:
            during = {call for batch in batches for call in batch.during}
            self._report(Unexplained(sorted(opened), sorted(changed), sorted(during)))

    def _is_pipe(self, path: str) -> bool:
        """The monitor follows regular files, and inotify reports traffic on named pipes too."""
        return stat.S_ISFIFO(tree.mode(self._root, path))
