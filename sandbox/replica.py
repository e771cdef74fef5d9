"""A copy of a tree that is used again and again. Each sync copies only what has changed on either side."""

import os
import stat
import sys
import time
from pathlib import Path

from sandbox import tree
from sandbox.activity import busy
from sandbox.guest.paths import child, open_folder

_SETTABLE_ATTRIBUTES = ("user.", "system.posix_acl_")


class Replica:
    """A change is told by a file's inode and `ctime`, which no program can set."""

    def __init__(self, root: Path) -> None:
        """`root` is an empty folder."""
        self.root = root
        self.written: set[str] = set()
        """Paths to copy again whatever their times. On tmpfs, a write through `mmap` changes none."""
        self._folder_mode = stat.S_IMODE(root.stat().st_mode)
        self._stamps: dict[str, tuple[tree.Stamp, tree.Stamp]] = {}
        """For each file, the source's stamp and the copy's."""

    def move_to(self, root: Path) -> None:
        self.root = self.root.rename(root)

    @busy("Copying the workspace")
    def sync(self, source: Path) -> None:
        """Leaves what `tree.overlay` would have in an empty folder. No agent may be running in either."""
        unvisited = set[str]()
        self.root.chmod(self._folder_mode)
        for path, old, entries in tree.walk(source):
            unvisited.discard(path)
            with open_folder(self.root, path) as new:
                there = self._cleared(path, new, entries)
                for entry in entries:
                    name, inner = entry.name, child(path, entry.name)
                    if entry.is_dir(follow_symlinks=False):
                        unvisited.add(inner)
                        if name not in there:
                            tree.make_folder(name, new)
                    elif entry.is_symlink():
                        tree.make_link(os.readlink(name, dir_fd=old), name, new)
                    elif name not in there and entry.is_file():
                        self._stamps[inner] = tree.copy_file(name, old, new)
        for path in unvisited:  # it is locked or too deep, and so counts as empty
            with open_folder(self.root, path) as new:
                self._cleared(path, new, [])
        self.written.clear()
        self._wait_for_tick()

    def _cleared(self, path: str, folder: int, wanted: list[os.DirEntry[str]]) -> set[str]:
        """Removes all that differs from the source, and returns the names that stay."""
        _reset(folder)
        originals, kept = {entry.name: entry for entry in wanted}, set()
        with os.scandir(folder) as listing:
            entries = list(listing)
        for entry in entries:
            name, original = entry.name, originals.get(entry.name)
            if entry.is_dir(follow_symlinks=False):
                os.chmod(name, self._folder_mode, dir_fd=folder)
                if original and original.is_dir(follow_symlinks=False):
                    kept.add(name)
                else:  # moved out first, as its path may be too long to name
                    os.rename(name, trash := f"{self.root}-trash", src_dir_fd=folder)
                    tree.remove(Path(trash))
            elif original and self._is_current(child(path, name), original, entry):
                kept.add(name)
            else:
                os.unlink(name, dir_fd=folder)
        return kept

    def _is_current(self, path: str, original: os.DirEntry[str], copy: os.DirEntry[str]) -> bool:
        now = tree.stamp(original.stat(follow_symlinks=False)), tree.stamp(copy.stat(follow_symlinks=False))
        return self._stamps.get(path) == now and path not in self.written

    def _wait_for_tick(self) -> None:
        """A disk's clock is coarse, and a change within the tick of the last copy would leave no trace."""
        os.utime(self.root)
        last = self.root.stat().st_ctime_ns
        while self.root.stat().st_ctime_ns == last:
            time.sleep(0.001)
            os.utime(self.root)


def _reset(folder: int) -> None:
    """Gives a folder the times and attributes of a new one."""
    os.utime(folder)
    if sys.platform == "linux":
        for name in os.listxattr(folder):
            if name.startswith(_SETTABLE_ATTRIBUTES):
                os.removexattr(folder, name)
