"""A trial's private copy of the workspace, and the record of how it changes from round to round.

All of this happens between rounds, when no agent is running.
"""

import asyncio
import hashlib
import json
import os
import shutil
import stat
import tempfile
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, Self

from harness.base.errors import RecordError
from harness.record.events import FileChange, WorkspaceChanged, WorkspaceListed
from harness.record.log import Log
from harness.record.run_folder import CHANGES, LEFT_OUT
from harness.scenario import changes, ignore
from harness.scenario.built import BY_CHECK, BY_SETUP, Built
from harness.scenario.environment import Environment, Placement, make_output_folders
from harness.scenario.origin import Origin
from harness.spec.scenario import RoundSpec
from sandbox import tree
from sandbox.activity import busy
from sandbox.grant import topmost
from sandbox.host import Host
from sandbox.paths import ancestors, child, folders_of, nearest, open_folder, parent, within
from sandbox.replica import Replica
from sandbox.tasks import to_the_end
from sandbox.workspace import Snapshot, Workspace, open_workspace

_SLACK_BYTES = 1 << 30


class _FileState(NamedTuple):
    size: int
    modified_ns: int
    inode: int
    executable: bool


def expected_files(environment: Environment, host: Host) -> set[str]:
    """The files that a trial will be given, with a task's and those that the set-up built."""
    if built := Built.on(host, environment.origin):
        return set(tree.files(built.workspace, ["."]))
    if known := environment.files():
        return set(known)
    with tempfile.TemporaryDirectory(dir=host.scratch) as scratch:
        tree.make_folder(root := Path(scratch, "workspace"))
        environment.lay_out(root)
        bulk = {child(top, path) for top, at in environment.bulk.items() for path in tree.files(at, ["."])}
        return {*tree.files(root, ["."]), *bulk}


class Copy:
    """Fills a trial's workspace, applies updates, and records what agents change."""

    def __init__(self, environment: Environment, workspace: Workspace, log: Log) -> None:
        self.workspace, self._root = workspace, workspace.root
        self._environment, self._log = environment, log
        self._files: dict[str, _FileState] = {}
        self._links: dict[str, str] = {}
        self.links_by_agents: set[str] = set()
        self.by_agents: set[str] = set()
        """The files that agents made or changed."""
        self._provided: dict[str, int] = {}
        """The size of each file as the scenario or an update left it."""
        self._changes: dict[str, FileChange] = {}
        """The last recorded state of each path that has changed."""
        self._is_ignored: dict[str, bool] = {}
        self._unlisted: Collection[str] = ()
        """The ignored files that are there now."""
        self._built = Built.on(workspace.host, environment.origin)
        self._made = self._built.made if self._built else frozenset()
        self._written: set[str] = set()
        """All paths that agents wrote, with those that are ignored."""
        self._original = self._built.workspace if self._built else environment.path / "workspace"
        """For the user's own work, the files as the task began."""
        self._saved, self._is_saved = log.path.parent / CHANGES, False

    @classmethod
    @asynccontextmanager
    async def of(cls, environment: Environment, workspace: Workspace, log: Log) -> AsyncIterator[Self]:
        """Fills the workspace. On exit, the files that agents made or changed are saved with the record."""
        copy = cls(environment, workspace, log)
        await to_the_end(asyncio.to_thread(copy._lay_out))  # or its removal would race with it
        workspace.ignored = copy._made_by_setup
        for path, folder in environment.bulk.items():
            await asyncio.to_thread(workspace.add_bulk, path, folder)
        await asyncio.to_thread(copy._relist)
        copy._provided = {path: state.size for path, state in copy._files.items()}
        if origin := environment.origin:
            expected = set(origin.never_ignored) - copy._made_by_setup(origin.never_ignored)
            copy._is_ignored = dict.fromkeys((*copy._files, *copy._links, *expected), False)
            copy._is_ignored |= dict.fromkeys(origin.built_by_check, True)
            workspace.ignored = lambda paths: copy._ignored(origin, paths)
            workspace.snapshot = copy._snapshot(origin)
        built = await asyncio.to_thread(copy._built_folders, origin) if origin else ()
        log.write(WorkspaceListed(sizes=copy._provided, links=copy._links, built=built))
        try:
            yield copy
        except BaseException:
            with suppress(OSError, RecordError):  # the first exception is the one to report
                await copy.note_changes()
                await copy._save()
            raise
        await to_the_end(copy._save())

    async def update(self, round: RoundSpec) -> list[str]:
        """Applies a round's update, and returns the files that it brought."""
        with tempfile.TemporaryDirectory(dir=self.workspace.host.scratch) as staged:
            await asyncio.to_thread(self._environment.write_update, round, Path(staged))
            written = [Placement(Path(staged))] if any(Path(staged).iterdir()) else []
            return await self._update([*self._environment.update(round), *written])

    async def _update(self, placements: Sequence[Placement]) -> list[str]:
        if not placements:
            return []
        placed = {path for each in placements for path in await asyncio.to_thread(self._place, each)}
        relisted = await asyncio.to_thread(self._relist)
        brought = sorted(placed & self._files.keys())
        changed = {*brought, *relisted}
        self.by_agents -= changed
        self.links_by_agents -= changed
        self._provided |= {path: self._files[path].size for path in brought}
        await self._record("update", changed)
        return brought

    async def note_changes(self) -> str | None:
        """Records the agents' changes. Returns an error if the workspace is now too large for a check."""
        return await to_the_end(self._note_changes())  # cut short, it would lose what it had found

    async def _note_changes(self) -> str | None:
        if self._is_saved:
            return None
        changed = await asyncio.to_thread(self._relist, unlock=True)
        changed |= self.workspace.written & self._files.keys()  # `cp -p` can leave size and time as they were
        self._written |= self.workspace.written
        self.workspace.written.clear()
        self.by_agents = {path for path in self.by_agents | changed if path in self._files}
        self.links_by_agents = (self.links_by_agents | changed) & self._links.keys()
        await self._record("agents", changed)
        if self._too_large():
            return "the files that agents made are far larger than their limit of disk"
        return None

    @asynccontextmanager
    async def for_check(self, trusts_link: Callable[[str, str], bool]) -> AsyncIterator[Workspace]:
        """The workspace to grade. For the user's own work: their files with just the patch applied."""
        if not (origin := self._environment.origin):
            yield self.workspace
            return
        left_out = await asyncio.to_thread(self._note_left_out, origin, trusts_link)
        kept = [change for path, change in self._changes.items() if path not in left_out]
        first, *later = self._environment.scenario.rounds
        host, limits = self.workspace.host, self.workspace.limits
        async with AsyncExitStack() as stack:
            if later or first.update:
                patched = await stack.enter_async_context(open_workspace(host, limits))
                replica, new_files = Replica(patched.root), self._root
            else:  # agents are done with their copy, and to reset it is far quicker than to make another
                await to_the_end(asyncio.gather(*(stop() for stop in self.workspace.sandbox_stops)))
                await to_the_end(self._save())
                patched = Workspace(host, self._root, limits)
                replica, new_files = self._replica, self._saved

            def restore(written: Collection[str]) -> None:
                replica.sync(self._original, written, is_fixed=True)
                self._make_output_folders(replica.root)
                changes.apply(kept, new_files, replica.root)

            await to_the_end(asyncio.to_thread(restore, self._written))
            patched.restore = restore
            yield patched

    @busy("Copying the workspace")
    def _lay_out(self) -> None:
        if not self._environment.origin:
            self._environment.lay_out(self._root)
            return
        if replica := self.workspace.host.replicas.pop(self._original, None):
            replica.move_to(self._root)
        else:
            (replica := Replica(self._root)).sync(self._original)
        self._replica = replica
        self._make_output_folders(self._root)

    def _make_output_folders(self, root: Path) -> None:
        if not self._built:
            make_output_folders(self._environment.scenario, root)

    def _made_by_setup(self, paths: Collection[str]) -> set[str]:
        return {path for path in paths if nearest(path, self._made)} if self._made else set()

    def _note_left_out(self, origin: Origin, trusts_link: Callable[[str, str], bool]) -> Collection[str]:
        """Stores which changes are left out. The patch is made from that, so it matches what was checked."""
        by_setup = self._made_by_setup(self._unlisted)
        reasons = {path: ignore.why_ignored(path) for path in self._unlisted if path not in by_setup}
        reasons |= dict.fromkeys(reasons.keys() & origin.built_by_check, BY_CHECK)
        if self._built:
            rebuilt = {top for path in self._written if (top := nearest(path, self._made))}
            reasons |= dict.fromkeys((*rebuilt, *filter(self._built.covers, self._changes)), BY_SETUP)
        protects, before = self._environment.scenario.protects, self._original
        reasons |= changes.left_out(self._changes.values(), origin, before, self._root, protects, trusts_link)
        (self._log.path.parent / LEFT_OUT).write_text(json.dumps(reasons, indent=1, sort_keys=True) + "\n")
        return reasons

    def _built_folders(self, origin: Origin) -> tuple[str, ...]:
        lent = set(origin.lent)
        mixed = folders_of(self._files.keys() - lent)
        only_lent = {f"{folder}/" for file in lent for folder in ancestors(file) if folder not in mixed}
        ignored = (folder[:-1] for folder in ignore.ignored(only_lent - {"./"}, origin.ignore))
        return tuple(topmost([*ignored, *(path for path in self._made if (self._root / path).is_dir())]))

    def _snapshot(self, origin: Origin) -> Snapshot:
        """What agents' git repositories start from. Call it before any agent has run."""
        untracked = {*origin.lent, *self._made}
        return Snapshot(
            self._original,
            tracks=lambda path: not (within(path, untracked) or ignore.is_version_control(path)),
            newest=max((state.modified_ns for state in self._files.values()), default=0) / 1e9,
        )

    def _ignored(self, origin: Origin, paths: Collection[str]) -> set[str]:
        if new := [path for path in paths if path not in self._is_ignored]:
            made = self._made_by_setup(new)
            found = made | ignore.ignored((path for path in new if path not in made), origin.ignore)
            self._is_ignored.update({path: path in found for path in new})
        return {path for path in paths if self._is_ignored[path]}

    def _place(self, placement: Placement) -> list[str]:
        if placement.destination == ".":
            tree.overlay(placement.source, self._root)
            return list(tree.files(placement.source, ["."]))
        # It is staged and then overlaid, so that no link that an agent made is followed.
        with tempfile.TemporaryDirectory(dir=self.workspace.host.scratch) as layer:
            staged = Path(layer, placement.destination)
            staged.parent.mkdir(parents=True, exist_ok=True)
            if placement.source.is_dir():
                shutil.copytree(placement.source, staged, symlinks=True)
            else:
                shutil.copy2(placement.source, staged)
            if tree.mode(self._root, placement.destination):
                tree.remove(self._root / placement.destination)
            return self._place(Placement(Path(layer)))

    def _too_large(self) -> bool:
        """Sparse files and hard links take no room until they are copied, so the guest cannot stop them."""
        growth = sum(self._files[path].size - self._provided.get(path, 0) for path in self.by_agents)
        return growth > (self.workspace.limits.disk_mb << 21) + _SLACK_BYTES

    @busy("Looking for changes in the workspace")
    def _relist(self, unlock: bool = False) -> set[str]:
        """Lists the workspace again, and returns the paths that changed. `unlock` undoes a `chmod 000`."""
        before, self._files = self._files, {}
        links_before, self._links = self._links, {}
        if unlock:
            tree.unlock_entry(self._root)
        for path, folder, entries in tree.walk(self._root):
            for entry in entries:
                found = tree.unlock_entry(entry.name, folder) if unlock else entry.stat(follow_symlinks=False)
                if found and stat.S_ISREG(found.st_mode):
                    self._files[child(path, entry.name)] = _FileState(
                        found.st_size, found.st_mtime_ns, found.st_ino, bool(found.st_mode & 0o100)
                    )
                elif entry.is_symlink():
                    self._links[child(path, entry.name)] = os.readlink(entry.name, dir_fd=folder)
        self._unlisted = self.workspace.ignored([*self._files, *self._links])
        for path in self._unlisted:
            self._files.pop(path, None)
            self._links.pop(path, None)
        self.workspace.listed = self._files.keys()
        self.workspace.revision += 1
        relinked = {path for path, _ in links_before.items() ^ self._links.items()}
        return relinked | {path for path, _ in before.items() ^ self._files.items()}

    async def _record(self, by: Literal["update", "agents"], paths: Iterable[str]) -> None:
        hashed = by == "update" or not self._too_large()
        if files := await asyncio.to_thread(tuple, (self._describe(path, hashed) for path in sorted(paths))):
            self._changes |= {file.path: file for file in files}
            self._log.write(WorkspaceChanged(by=by, files=files))

    def _describe(self, path: str, hashed: bool) -> FileChange:
        if path not in self._files:
            return FileChange(path=path, size=None, link=self._links.get(path))
        with tree.open_path(self._root, path) as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest() if hashed else None  # type: ignore[call-overload]
        return FileChange(path=path, size=self._files[path].size, sha256=digest)

    async def _save(self) -> None:
        if self._is_saved:
            return
        if not self._too_large():
            await asyncio.to_thread(self._save_to, self._saved)
        self._is_saved, origin = True, self._environment.origin
        if origin and self._built and not (self._log.path.parent / LEFT_OUT).exists():
            # The work was cut short before any check, and only now is it known what the set-up made.
            await asyncio.to_thread(self._note_left_out, origin, lambda link, to: True)

    @busy("Saving the changed files")
    def _save_to(self, destination: Path) -> None:
        for path in self.by_agents:
            destination.mkdir(exist_ok=True)
            with (
                open_folder(self._root, parent(path)) as old,
                open_folder(destination, parent(path), lambda name, at: os.mkdir(name, dir_fd=at)) as new,
            ):
                tree.copy_file(os.path.basename(path), old, new, give_away=False)
