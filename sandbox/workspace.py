"""The workspace: a trial's private folder on the host, with the state that its sandboxes share."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from sandbox import tree
from sandbox.activity import busy
from sandbox.disk import Disk
from sandbox.grant import Limits
from sandbox.guest.paths import open_folder, within
from sandbox.host import Host
from sandbox.mount_lock import MountLock
from sandbox.replica import Replica
from sandbox.tasks import to_the_end
from sandbox.turns import Turns
from sandbox.witness import Witness

T = TypeVar("T")


class Snapshot(NamedTuple):
    """The workspace as the task began, from which each agent's git repository is made."""

    folder: Path
    tracks: Callable[[str], bool]
    """False for a file that git is to ignore, though it was there from the start."""
    newest: float
    """The latest time at which one of its files was modified."""


@dataclass
class Workspace:
    host: Host
    root: Path
    limits: Limits
    mount_lock: MountLock = field(default_factory=MountLock)
    bulk: dict[str, Path] = field(default_factory=dict)
    """Large read-only folders that are mounted from elsewhere: the source of each, by workspace path."""
    listed: Collection[str] = ()
    """The files that were there when the harness last cleared `written` or added files."""
    written: set[str] = field(default_factory=set)
    """The paths that calls have written since the harness last cleared this set."""
    revision: int = 0
    """It goes up whenever a call or the harness has changed the workspace."""
    ignored: Callable[[Collection[str]], Collection[str]] = lambda paths: ()
    """Picks out the paths that no listing should have, such as build output."""
    snapshot: Snapshot | None = None
    """Without one, sandboxes have no git repository."""
    restore: Callable[[Collection[str]], None] | None = None
    """If set, it undoes any change, given the paths that were written. A check then needs no copy."""
    sandbox_stops: set[Callable[[], Awaitable[None]]] = field(default_factory=set)
    """For each open sandbox, what ends its processes."""
    spares: list[tuple[Replica, Collection[str]]] = field(default_factory=list)
    """The copies that earlier checks ran on, each with the paths that its check wrote."""
    witness: Witness = field(init=False)
    disk: Disk = field(init=False)
    turns: Turns = field(init=False)
    _copying: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.disk, self.turns = Disk(self.limits.disk_mb), Turns(self.root)
        self.witness = Witness(self.root)

    def add_bulk(self, path: str, source: Path) -> None:
        """Adds read-only data that is too large to copy. No writable grant may cover it.

        The workspace gets placeholders of the same names and sizes, for grants, listings and denials.
        """
        self.bulk[path] = source.resolve()
        for folder, _, entries in tree.walk(self.bulk[path]):
            with open_folder(self.root, os.path.normpath(f"{path}/{folder}"), tree.make_folder) as inside:
                for entry in (entry for entry in entries if entry.is_file(follow_symlinks=False)):
                    with tree.create_file(inside, entry.name, 0o644) as file:
                        file.truncate(entry.stat().st_size)

    def files_under(self, tops: Iterable[str]) -> frozenset[str]:
        """The files under these paths. A folder that an agent locked counts with all its known files."""
        locked: set[str] = set()
        found = frozenset(self.witness.keeping_up(tree.files(self.root, tops, locked.add)))
        if locked:
            found |= {path for path in (*self.listed, *self.written) if within(path, locked)}
        return found.difference(self.ignored(found))

    def sources_of(self, path: str) -> list[tuple[str, Path]]:
        """What to mount for a granted path: itself, and then any bulk data under it."""
        for top, source in self.bulk.items():
            if within(path, (top,)):
                return [(path, source / os.path.relpath(path, top))]
        return [
            (path, self.root / path),
            *((top, source) for top, source in self.bulk.items() if within(top, (path,))),
        ]

    async def copy_with(self, step: Callable[[], T]) -> T:
        """Runs a stage's sync in a thread. Only one runs at a time, or two could both miss a conflict."""
        async with self._copying:
            return await asyncio.to_thread(step)

    @asynccontextmanager
    async def throwaway(self, limits: Limits, written: Collection[str]) -> AsyncIterator["Workspace"]:
        """A workspace with the same files, whose changes do not last. `written` has the agents' paths.

        It has a new path each time, since an engine in a virtual machine may cache what it saw at the last.
        """
        root = self.host.new_path("workspace")
        copy = Workspace(self.host, root, limits)
        if self.restore:
            self.root.rename(root)
            try:
                yield copy
            finally:
                root.rename(self.root)
            await to_the_end(asyncio.to_thread(self.restore, copy.written))
            return
        replica, by_check = self.spares.pop() if self.spares else (Replica(_new_root(self.host)), ())
        replica.move_to(root)
        try:
            await to_the_end(asyncio.to_thread(replica.sync, self.root, [*written, *by_check]))
            yield copy
        except BaseException:
            await asyncio.to_thread(tree.remove, replica.root)
            raise
        self.spares.append((replica, copy.written))


def _new_root(host: Host) -> Path:
    tree.make_folder(root := host.new_path("workspace"))
    return root


@asynccontextmanager
async def open_workspace(host: Host, limits: Limits | None = None) -> AsyncIterator[Workspace]:
    """An empty workspace, which is removed on exit. Fill it with `tree.overlay`."""
    root = _new_root(host)
    workspace = Workspace(host, root, limits or Limits())
    try:
        yield workspace
    finally:
        roots = root, *(spare.root for spare, _ in workspace.spares)
        with busy("Removing the workspace"):
            await asyncio.gather(*(asyncio.to_thread(tree.remove, each) for each in roots))
