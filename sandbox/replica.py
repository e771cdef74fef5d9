"""A copy of a tree that is used again and again. Each sync copies only what has changed on either side."""

import errno
import os
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Literal

from sandbox import tree
from sandbox.activity import busy
from sandbox.guest.paths import ancestors, child, open_folder
from sandbox.parallel import pool_for

_Kind = Literal["current", "file", "folder", "link", "special"]
"""An entry's type in the source, or "current" if the previous copy of it can be kept."""
_Folder = tuple[str, dict[str, _Kind]]
"""A folder's path, and the kind of each entry by its name."""
_Stamps = dict[str, tree.Stamp]


class Replica:
    """A change is told by an entry's inode and `ctime`, which no program can set."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._of_source: _Stamps = {}
        self._of_copy: _Stamps = {}

    def move_to(self, root: Path) -> None:
        self.root = self.root.rename(root)

    @busy("Copying the workspace")
    def sync(self, source: Path, written: Collection[str] = (), is_fixed: bool = False) -> None:
        """Leaves what `tree.overlay` would have in an empty folder. No agent may be running in either.

        A folder in which anything changed is made anew, as its size, flags and order would tell of its past.
        The `written` paths are copied whatever their times, since on tmpfs a write by `mmap` changes none.
        A source that `is_fixed` never changes, and so is not searched for changes.
        """
        if not source.is_dir():
            raise FileNotFoundError(errno.ENOENT, "The files to copy are gone", str(source))
        for path in written:
            self._of_copy.pop(path, None)
        current = _unchanged(self.root, self._of_copy)
        if not is_fixed:
            current &= _unchanged(source, self._of_source)
        levels = _by_depth(source, current)
        tree.make_folder(fresh := self.root.with_name(f"{self.root.name}-next"))
        with pool_for(sum(len(kinds) for folders in levels for _, kinds in folders)) as pool:
            for folders in levels:
                for of_source, of_copy in pool.map(partial(_fill, source, self.root, fresh), folders):
                    self._of_source |= of_source
                    self._of_copy |= of_copy
        tree.remove(self.root)
        fresh.rename(self.root)
        self._wait_for_tick()

    def _wait_for_tick(self) -> None:
        """A disk's clock is coarse, and a change within the tick of the last copy would leave no trace."""
        os.utime(self.root)
        last = self.root.stat().st_ctime_ns
        while self.root.stat().st_ctime_ns == last:
            time.sleep(0.001)
            os.utime(self.root)


def _unchanged(root: Path, stamps: _Stamps) -> set[str]:
    """The files, links and whole folders that still have their stamps."""
    same, stale = set[str](), set[str]()
    for path, _, entries in tree.walk(root) if stamps else ():
        try:
            now = {child(path, each.name): tree.stamp(each.stat(follow_symlinks=False)) for each in entries}
        except OSError:  # the folder is locked
            now = {}
        same.update(kept := [inner for inner, stamp in now.items() if stamps.get(inner) == stamp])
        if len(kept) < len(entries):
            stale.update([path], ancestors(path))
            entries[:] = [entry for entry in entries if child(path, entry.name) in stamps]
    return same - stale


def _by_depth(source: Path, current: Collection[str]) -> list[list[_Folder]]:
    """The folders to make anew. Those of one depth can be filled at the same time."""
    levels: dict[int, list[_Folder]] = defaultdict(list)
    for path, _, entries in tree.walk(source):
        kinds = {
            each.name: "current" if child(path, each.name) in current else _kind(each) for each in entries
        }
        levels[0 if path == "." else path.count("/") + 1].append((path, kinds))
        entries[:] = [entry for entry in entries if kinds[entry.name] == "folder"]
    return list(levels.values())


def _kind(entry: os.DirEntry[str]) -> _Kind:
    if entry.is_file(follow_symlinks=False):
        return "file"
    if entry.is_dir(follow_symlinks=False):
        return "folder"
    return "link" if entry.is_symlink() else "special"


def _fill(source: Path, previous: Path, fresh: Path, folder: _Folder) -> tuple[_Stamps, _Stamps]:
    """Fills one folder of the next tree, and returns the stamps of both sides. What is current is moved."""
    (path, kinds), of_source, of_copy = folder, _Stamps(), _Stamps()
    with ExitStack() as stack:
        in_source, in_fresh = (stack.enter_context(open_folder(root, path)) for root in (source, fresh))
        if "current" in kinds.values():
            os.fchmod(in_previous := stack.enter_context(open_folder(previous, path)), 0o700)
        for name, kind in kinds.items():
            inner = child(path, name)
            if kind == "file":
                of_source[inner], of_copy[inner] = tree.copy_file(name, in_source, in_fresh)
                continue
            if kind == "current":
                os.rename(name, name, src_dir_fd=in_previous, dst_dir_fd=in_fresh)
            elif kind == "folder":
                tree.make_folder(name, in_fresh)
            elif kind == "link":
                tree.make_link(os.readlink(name, dir_fd=in_source), name, in_fresh)
            else:
                continue
            of_source[inner], of_copy[inner] = _stamp(name, in_source), _stamp(name, in_fresh)
        of_source[path], of_copy[path] = _stamp(".", in_source), _stamp(".", in_fresh)
    return of_source, of_copy


def _stamp(name: str, folder: int) -> tree.Stamp:
    return tree.stamp(os.lstat(name, dir_fd=folder))
