"""Mirrors workspace paths on a sandbox's stage, where mounting them is not possible. See `layout.py`.

A file that is granted by name only gets a *placeholder*: zeros, with the real file's size, mode and time. A
read-only file is copied. Nothing flows back: what a command changes here is restored before the next call.
"""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sandbox import tree
from sandbox.grant import Access, Grant, outermost_first
from sandbox.guest.paths import child, open_folder, parent
from sandbox.layout import Layout
from sandbox.spelling import rules_on
from sandbox.workspace import Workspace

_RESERVED_BYTES = 256 << 20
"""Up to this much disk is set aside for placeholders, so that `ls -l` and `du` give the real totals."""

Version = tuple[int, int, int, int, int]


def _version(found: os.stat_result) -> Version:
    return found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino


class Mirror:
    def __init__(self, root: Path, workspace: Workspace, grant: Grant, layout: Layout) -> None:
        self._root, self._workspace, self._layout = root, workspace, layout
        self._level = rules_on(workspace.root, grant).level
        self._theirs: dict[str, Version | None] = {}
        """For each mirrored path, the workspace's version that it shows. None if it must be made again."""
        self._ours: dict[str, Version] = {}
        """The version of each file on the stage, as we left it."""
        self._revision: int | None = None
        self._reservable_bytes = _RESERVED_BYTES

    def shows(self, path: str) -> bool:
        return path in self._theirs

    def refresh(self) -> None:
        """Brings the mirror up to date with the workspace."""
        if self._revision == (revision := self._workspace.revision):
            return
        self._revision, wanted = revision, dict(self._entries())
        for path in sorted(self._theirs.keys() - wanted.keys(), reverse=True):
            del self._theirs[path]
            if not self._belongs_to_stage(path) and tree.mode(self._root, path):
                tree.remove(self._root / path)
        for path, found in wanted.items():
            if self._theirs.get(path) != _version(found):
                try:
                    self._show(path, found)
                except (FileNotFoundError, NotADirectoryError, PermissionError):
                    self._revision = None  # another agent has just removed or locked it
        for path, found in wanted.items():
            if stat.S_ISDIR(found.st_mode):
                with suppress(OSError), open_folder(self._root, path) as folder:
                    os.utime(folder, ns=(found.st_atime_ns, found.st_mtime_ns))

    def tampered_with(self, writable_folders: Iterable[str]) -> list[str]:
        """The paths in these folders that a command has changed or removed. `refresh` restores them."""
        folders = set(writable_folders)
        found = [
            path
            for path, version in self._ours.items()
            if parent(path) in folders and self._theirs.get(path) and self._own_version(path) != version
        ]
        if found:
            self._theirs |= dict.fromkeys(found)
            self._revision = None
        return found

    def _entries(self) -> Iterator[tuple[str, os.stat_result]]:
        """The paths to mirror, parents first. They are sorted, as some disks list in order of creation."""
        workspace, pending, seen = self._workspace.root, outermost_first(self._layout.mirrored)[::-1], set()
        while pending:
            if (path := pending.pop()) in seen or not self._level(path):
                continue
            seen.add(path)
            with suppress(OSError):
                if found := tree.look(workspace, path):
                    yield path, found
                    if stat.S_ISDIR(found.st_mode) and not self._is_mounted_or_copied(path):
                        with open_folder(workspace, path) as folder:
                            pending += (child(path, name) for name in sorted(os.listdir(folder))[::-1])

    def _is_mounted_or_copied(self, path: str) -> bool:
        """Whether the layout already provides the path, with all that is under it."""
        layout = self._layout
        is_mounted = path in layout.mounts and layout.mounts[path].granted
        return is_mounted or path in layout.copies or path in layout.expanded

    def _belongs_to_stage(self, path: str) -> bool:
        return path in self._layout.folders or self._is_mounted_or_copied(path)

    def _own_version(self, path: str) -> Version | None:
        return _version(found) if (found := tree.look(self._root, path)) else None

    def _show(self, path: str, found: os.stat_result) -> None:
        name, kind = os.path.basename(path), stat.S_IFMT(found.st_mode)
        with open_folder(self._root, parent(path), tree.make_folder) as folder:
            there = stat.S_IFMT(tree.mode(self._root, path))
            if there and (self._belongs_to_stage(path) or there == kind == stat.S_IFDIR):
                self._theirs[path] = _version(found)
                return
            if there:
                tree.remove(self._root / path)
            if kind == stat.S_IFDIR:
                tree.make_folder(name, folder)
            elif kind == stat.S_IFLNK:
                with open_folder(self._workspace.root, parent(path)) as source:
                    tree.make_link(os.readlink(name, dir_fd=source), name, folder)
            elif kind != stat.S_IFREG:
                return
            elif self._level(path) >= Access.READ and not self._is_mounted_or_copied(path):
                self._copy(path, folder)
            else:
                self._make_placeholder(name, folder, found)
        self._theirs[path] = _version(found)
        if kind != stat.S_IFDIR and not self._belongs_to_stage(path) and (own := self._own_version(path)):
            self._ours[path] = own

    def _copy(self, path: str, destination: int) -> None:
        [(_, source)] = self._workspace.sources_of(path)
        root = self._workspace.root
        top, way = (root, parent(path)) if source.is_relative_to(root) else (source.parent, ".")
        with open_folder(top, way) as folder:
            tree.copy_file(os.path.basename(path), folder, destination)

    def _make_placeholder(self, name: str, folder: int, like: os.stat_result) -> None:
        with tree.create_file(folder, name, 0o600) as file:
            file.truncate(like.st_size)
            if sys.platform == "linux" and like.st_blocks and 0 < like.st_size <= self._reservable_bytes:
                self._reservable_bytes -= like.st_size
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), 0, like.st_size)
            if tree.NOBODY:
                os.fchown(file.fileno(), tree.NOBODY, tree.NOBODY)
            os.fchmod(file.fileno(), like.st_mode & 0o777 | 0o600)
            os.utime(file.fileno(), ns=(like.st_atime_ns, like.st_mtime_ns))
