"""Finds the *holes* in a grant: the paths that `excluded`, `deny` or `deny_write` leave out of its folders.

Four parts together keep a hole shut:
- `layout.py` mounts something over each hole that exists, and pins the folders above it.
- `turns.py` keeps other agents from making or replacing one during a call, which would get round the mount.
- `guest/holes.py` hides their names, and refuses to make new ones.
- Nothing can be mounted on a link, or on a path that is not there. So `Holes.undo_changes` looks after each
  call, and does not rely on the monitor's report.
"""

import asyncio
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple, TypeVar

from sandbox import gitignore, tree
from sandbox.errors import GrantError
from sandbox.grant import Access, Grant, outermost_first
from sandbox.guest.paths import ancestors, child, folders_of, open_folder, parent, within
from sandbox.layout import Layout, plan, steps_of
from sandbox.spelling import rules_on
from sandbox.workspace import Workspace

T = TypeVar("T")
_LEFT_OUT = "it is left out of your grant"
_SETTLED_NS = 2_000_000_000
"""Some disks keep whole seconds, so a folder that changed this lately can change again with the same time."""


def require_enforceable(workspace: Workspace, grant: Grant) -> None:
    """Raises GrantError if the grant cannot be mounted, going by the files as they were last listed."""
    listed = workspace.listed if grant.deny or grant.deny_write else ()
    at_stake = (path for path in listed if within(path, grant.writable))  # what is read-only can be mirrored
    plan(workspace.root, grant, steps_of(workspace.root, grant, filterfalse(grant.may_write, at_stake)))


def may_read_all(root: Path, grant: Grant, top: str) -> bool:
    """Whether the grant can read this path, and every file under it."""
    inside = tree.files(root, [top]) if grant.has_exceptions else ()
    return grant.may_read(top) and all(map(grant.may_read, inside))


class _Listing(NamedTuple):
    version: tuple[int, int] | None
    folders: list[str]
    """Those inside it that can hold a hole."""
    edges: dict[str, str]


class Holes:
    """Plans one sandbox's layout. It keeps each folder's listing, and reads only the changed ones again."""

    def __init__(self, workspace: Workspace, grant: Grant) -> None:
        self._workspace, self._root, self._grant = workspace, workspace.root, grant
        self.rules = rules_on(workspace.root, grant)
        patterns = [pattern for each in (*grant.deny, *grant.deny_write) for pattern in each]
        # In lower case, for a disk that ignores case. Elsewhere, that only has a few more folders listed.
        self._scopes = {gitignore.scope(pattern).path.lower() for pattern in patterns}
        places = self._scopes.union(path.lower() for path in grant.excluded)
        self._ways_to_holes = folders_of(places) | self._scopes
        self._ways_to_grant = {folder.lower() for path in grant.visible for folder in ancestors(path)}
        self._can_give_back = any(pattern.startswith("!") for each in grant.deny for pattern in each)
        self._listings: dict[str, _Listing] = {}
        self._edges: dict[str, str] = {}
        """The paths whose access is not their folder's, and links on the way to a hole. Each has its target
        if it is a link, or else ""."""
        self._steps = steps_of(self._root, grant)
        self._found_at: tuple[int, int] | None = None
        self._unlocked: list[str] = []

    async def plan(self) -> Layout:
        now = self._workspace.revision, self._workspace.turns.revision
        if self._grant.has_exceptions and now != self._found_at:
            self._edges, self._found_at = await self._in_thread(self._find), now
            self._steps = steps_of(self._root, self._grant, self._edges)
        return plan(self._root, self._grant, self._steps)

    async def undo_changes(self) -> dict[str, str]:
        """Removes the left-out paths that a call made, and restores links. Returns each, with the reason."""
        if not (self._grant.has_exceptions and self._grant.write):
            return {}
        return await self._in_thread(self._undo)

    async def _in_thread(self, step: Callable[[], T]) -> T:
        with self._workspace.witness.claim("") as claim:
            try:
                return await asyncio.to_thread(step)
            finally:
                claim.changed.update(self._unlocked)
                self._unlocked = []

    def _undo(self) -> dict[str, str]:
        before, after, undone = self._edges, self._find(), []
        for path in outermost_first({path for path, _ in before.items() ^ after.items()}):
            if self.rules.level(parent(path)) != Access.WRITE:
                continue
            if self.rules.level(path) < Access.WRITE and before.get(path) != "":
                undone += self._remove(path, keeps_writable=path not in before)
                if path in before:
                    with open_folder(self._root, parent(path)) as folder:
                        tree.make_link(before[path], os.path.basename(path), folder)
                    undone.append(path)
            elif after.get(path):  # through this link, a left-out path could lead to a file of the agent's
                undone += self._remove(path, keeps_writable=False)
        return dict.fromkeys(undone, _LEFT_OUT)

    def _remove(self, top: str, keeps_writable: bool) -> list[str]:
        """Removes a path, and returns all that went. It follows no link, as other agents may be at work."""
        removed, pending = [], [(top, False)]
        while pending:
            path, is_emptied = pending.pop()
            if keeps_writable and self.rules.level(path) == Access.WRITE:
                continue
            self._unlock(parent(path), stat.S_IRWXU)
            with suppress(OSError), open_folder(self._root, parent(path)) as folder:
                name = os.path.basename(path)
                if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                    os.unlink(name, dir_fd=folder)
                elif is_emptied:
                    os.rmdir(name, dir_fd=folder)
                else:
                    self._unlock(path, stat.S_IRWXU)
                    with open_folder(self._root, path) as inside:
                        pending += [
                            (path, True),
                            *((child(path, each), False) for each in os.listdir(inside)),
                        ]
                    continue
                removed.append(path)
        return removed

    def _find(self) -> dict[str, str]:
        listings, pending = {}, ["."]
        while pending:
            path = pending.pop()
            try:
                listings[path] = self._listing(path)
            except (FileNotFoundError, NotADirectoryError):
                continue  # another agent has just removed it
            except OSError as error:
                raise GrantError(
                    f"'{path}' cannot be searched for left-out paths: {error.strerror}"
                ) from None
            pending += listings[path].folders
        self._listings = listings
        return {path: target for each in listings.values() for path, target in each.edges.items()}

    def _listing(self, path: str) -> _Listing:
        if known := self._listings.get(path):
            with suppress(OSError):
                found = os.lstat(f"{self._root}/{path}")
                if known.version == (found.st_ino, found.st_ctime_ns):
                    return known
        self._unlock(path, stat.S_IRUSR | stat.S_IXUSR)
        own_level, folders, edges = self.rules.level(path), [], {}
        with open_folder(self._root, path) as folder:
            found = os.fstat(folder)
            is_settled = time.time_ns() - found.st_ctime_ns > _SETTLED_NS
            for entry in list(os.scandir(folder)):
                level = self.rules.level(name := child(path, entry.name))
                if entry.is_symlink():
                    if level != own_level or name.lower() in self._ways_to_holes:
                        with suppress(OSError):
                            edges[name] = os.readlink(entry.name, dir_fd=folder)
                    continue
                if level != own_level:
                    edges[name] = ""
                if entry.is_dir(follow_symlinks=False) and self._can_hold_edges(name, level):
                    folders.append(name)
        return _Listing((found.st_ino, found.st_ctime_ns) if is_settled else None, folders, edges)

    def _can_hold_edges(self, folder: str, level: int) -> bool:
        name = folder.lower()
        is_open = level or name in self._ways_to_grant
        is_open = is_open or (self._can_give_back and within(folder, self._grant.visible))
        return bool(is_open) and (name in self._ways_to_holes or within(name, self._scopes))

    def _unlock(self, path: str, needed: int) -> None:
        """Undoes an agent's `chmod` of a folder, which would hide its holes from a host that is not root."""
        mode = self._root.stat().st_mode if path == "." else tree.mode(self._root, path)
        if tree.NOBODY or not stat.S_ISDIR(mode) or mode & needed == needed:
            return
        self._unlocked.append(path)
        if path == ".":
            self._root.chmod(mode | needed)
            return
        with suppress(ValueError, NotImplementedError), open_folder(self._root, parent(path)) as folder:
            os.chmod(os.path.basename(path), mode | needed, dir_fd=folder, follow_symlinks=False)
