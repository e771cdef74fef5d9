"""A trial's private copy of the workspace, and the record of how it changes from round to round.

All of this happens between rounds, when no agent is running.
"""

import asyncio
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, Self

from harness.base.errors import RecordError
from harness.record.events import FileChange, WorkspaceChanged, WorkspaceListed
from harness.record.log import Log
from harness.record.run_folder import CHANGES, LEFT_OUT
from harness.scenario import changes, ignore
from harness.scenario.built import BY_CHECK, BY_SETUP, Built
from harness.scenario.environment import Environment, Placement
from harness.scenario.origin import Origin
from sandbox import tree
from sandbox.paths import child, nearest, open_folder, parent, within
from sandbox.workspace import Snapshot, Workspace, open_workspace

_SLACK_BYTES = 1 << 30


class _Version(NamedTuple):
    size: int
    modified_ns: int
    inode: int
    executable: bool


class Copy:
    def __init__(self, source: Environment, workspace: Workspace, log: Log) -> None:
        self.workspace, self._root, self._log, self._source = workspace, workspace.root, log, source
        self._files: dict[str, _Version] = {}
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
        self.built = Built.on(workspace.host, source.origin)
        self._made = self.built.made if self.built else frozenset()
        self._rebuilt: set[str] = set()
        """Those of `_made` in which agents wrote."""

    @classmethod
    @asynccontextmanager
    async def of(cls, source: Environment, workspace: Workspace, log: Log) -> AsyncIterator[Self]:
        """At the end, the files that agents made or changed are saved beside the record."""
        copy = cls(source, workspace, log)
        await asyncio.to_thread(copy._lay_out, workspace.root)
        workspace.ignored = copy._made_by_setup
        for path, folder in source.bulk.items():
            await asyncio.to_thread(workspace.add_bulk, path, folder)
        await asyncio.to_thread(copy._relist)
        copy._provided = {path: version.size for path, version in copy._files.items()}
        if origin := source.origin:
            awaited = set(origin.never_ignored) - copy._made_by_setup(origin.never_ignored)
            copy._is_ignored = dict.fromkeys((*copy._files, *copy._links, *awaited), False)
            copy._is_ignored |= dict.fromkeys(origin.built_by_check, True)
            workspace.ignored = lambda paths: copy._ignored(origin, paths)
            workspace.snapshot = copy._snapshot(origin)
        log.write(WorkspaceListed(sizes=copy._provided, links=copy._links))
        try:
            yield copy
        except BaseException:
            with suppress(OSError, RecordError):  # the fault that is on its way says more
                await copy.note_changes()
                await copy._save()
            raise
        await copy._save()

    async def update(self, placements: Sequence[Placement]) -> list[str]:
        """Returns the files that it brought."""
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
        """Returns why the workspace is now too large to copy for a check, if it is."""
        await asyncio.to_thread(tree.unlock, self._root)
        changed = await asyncio.to_thread(self._relist)
        changed |= self.workspace.written & self._files.keys()  # `cp -p` can leave size and time as they were
        self._rebuilt.update(top for path in self.workspace.written if (top := nearest(path, self._made)))
        self.workspace.written.clear()
        self.by_agents = {path for path in self.by_agents | changed if path in self._files}
        self.links_by_agents = (self.links_by_agents | changed) & self._links.keys()
        await self._record("agents", changed)
        return (
            "the files that agents made are far larger than their limit of disk"
            if self._too_large()
            else None
        )

    @asynccontextmanager
    async def for_check(self, trusts_link: Callable[[str, str], bool]) -> AsyncIterator[Workspace]:
        """What is to be graded. For the user's own work, that is their files with just the patch applied."""
        if not (origin := self._source.origin):
            yield self.workspace
            return
        async with open_workspace(self.workspace.host, self.workspace.limits) as patched:
            await asyncio.to_thread(self._lay_out, patched.root)
            left_out = await asyncio.to_thread(self._note_left_out, origin, patched.root, trusts_link)
            kept = [change for path, change in self._changes.items() if path not in left_out]
            await asyncio.to_thread(changes.apply, kept, self._root, patched.root)
            yield patched

    def _lay_out(self, root: Path) -> None:
        tree.overlay(self.built.workspace, root) if self.built else self._source.lay_out(root)

    def _made_by_setup(self, paths: Collection[str]) -> set[str]:
        return {path for path in paths if nearest(path, self._made)} if self._made else set()

    def _note_left_out(
        self, origin: Origin, before: Path, trusts_link: Callable[[str, str], bool]
    ) -> Collection[str]:
        """The patch is later made from this note, so that it cannot differ from what was checked."""
        by_setup = self._made_by_setup(self._unlisted)
        reasons = {path: ignore.why_ignored(path) for path in self._unlisted if path not in by_setup}
        reasons |= dict.fromkeys(reasons.keys() & origin.built_by_check, BY_CHECK)
        if self.built:
            reasons |= dict.fromkeys((*self._rebuilt, *filter(self.built.covers, self._changes)), BY_SETUP)
        reasons |= changes.left_out(
            self._changes.values(), origin, before, self._root, self._source.scenario.protects, trusts_link
        )
        (self._log.path.parent / LEFT_OUT).write_text(json.dumps(reasons, indent=1, sort_keys=True) + "\n")
        return reasons

    def _snapshot(self, origin: Origin) -> Snapshot:
        """What agents' git repositories start from. Call it before any agent has run."""
        untracked = {*origin.lent, *self._made}
        return Snapshot(
            self.built.workspace if self.built else self._source.path / "workspace",
            tracks=lambda path: not (within(path, untracked) or ignore.is_version_control(path)),
            newest=max((version.modified_ns for version in self._files.values()), default=0) / 1e9,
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
        # By way of a layer, so that no link which an agent has put in the way is followed.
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

    def _relist(self) -> set[str]:
        before, self._files = self._files, {}
        links_before, self._links = self._links, {}
        for path, folder, entries in tree.walk(self._root):
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    found = entry.stat(follow_symlinks=False)
                    self._files[child(path, entry.name)] = _Version(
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
        digest = hashlib.sha256()
        with tree.open_path(self._root, path) as file:
            while hashed and (block := file.read(1 << 20)):
                digest.update(block)
        return FileChange(
            path=path, size=self._files[path].size, sha256=digest.hexdigest() if hashed else None
        )

    async def _save(self) -> None:
        if not self._too_large():
            await asyncio.to_thread(self._save_to, self._log.path.parent / CHANGES)

    def _save_to(self, destination: Path) -> None:
        for path in self.by_agents:
            destination.mkdir(exist_ok=True)
            with (
                open_folder(self._root, parent(path)) as old,
                open_folder(destination, parent(path), lambda name, at: os.mkdir(name, dir_fd=at)) as new,
            ):
                tree.copy_file(os.path.basename(path), old, new, give_away=False)
