"""A copy of a tree that is used again and again. Each sync copies only what has changed on either side."""

import errno
import os
import time
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from sandbox import tree
from sandbox.activity import busy
from sandbox.guest.paths import ancestors, child, open_folder


class Replica:
    """A change is told by an entry's inode and `ctime`, which no program can set."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._stamps: dict[str, tuple[tree.Stamp, tree.Stamp]] = {}
        """For each entry, the source's stamp and the copy's."""

    def move_to(self, root: Path) -> None:
        self.root = self.root.rename(root)

    @busy("Copying the workspace")
    def sync(self, source: Path, written: Collection[str] = ()) -> None:
        """Leaves what `tree.overlay` would have in an empty folder. No agent may be running in either.

        A folder in which anything changed is made anew, as its size, flags and order would tell of its past.
        The `written` paths are copied whatever their times, since on tmpfs a write by `mmap` changes none.
        """
        if not source.is_dir():
            raise FileNotFoundError(errno.ENOENT, "The files to copy are gone", str(source))
        current = self._current(source, set(written)) if self._stamps else ()
        tree.make_folder(fresh := self.root.with_name(f"{self.root.name}-next"))
        for path, old, entries in tree.walk(source):
            self._fill(fresh, path, old, entries, current)
            entries[:] = [entry for entry in entries if child(path, entry.name) not in current]
        tree.remove(self.root)
        fresh.rename(self.root)
        self._wait_for_tick()

    def _current(self, source: Path, written: set[str]) -> set[str]:
        """The files, links and whole folders that are as the last sync left them."""
        current, stale = set[str](), set[str]()
        for path, _, entries in tree.walk(source):
            same = set()
            with suppress(OSError), open_folder(self.root, path) as folder:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        now = tree.stamp(entry.stat(follow_symlinks=False)), _stamp(entry.name, folder)
                        inner = child(path, entry.name)
                        if self._stamps.get(inner) == now and inner not in written:
                            same.add(inner)
            current |= same
            if len(same) < len(entries):
                stale.update([path], ancestors(path))
        return current - stale

    def _fill(
        self, fresh: Path, path: str, old: int, entries: list[os.DirEntry[str]], current: Collection[str]
    ) -> None:
        """Fills one folder of the next tree. What is `current` is moved over from the last one."""
        with ExitStack() as stack:
            new, last = stack.enter_context(open_folder(fresh, path)), None
            for entry in entries:
                name, inner = entry.name, child(path, entry.name)
                if inner in current:
                    if last is None:
                        os.fchmod(last := stack.enter_context(open_folder(self.root, path)), 0o700)
                    os.rename(name, name, src_dir_fd=last, dst_dir_fd=new)
                elif entry.is_file(follow_symlinks=False):
                    self._stamps[inner] = tree.copy_file(name, old, new)
                    continue
                elif entry.is_dir(follow_symlinks=False):
                    tree.make_folder(name, new)
                elif entry.is_symlink():
                    tree.make_link(os.readlink(name, dir_fd=old), name, new)
                else:
                    continue
                self._stamps[inner] = _stamp(name, old), _stamp(name, new)
            self._stamps[path] = _stamp(".", old), _stamp(".", new)

    def _wait_for_tick(self) -> None:
        """A disk's clock is coarse, and a change within the tick of the last copy would leave no trace."""
        os.utime(self.root)
        last = self.root.stat().st_ctime_ns
        while self.root.stat().st_ctime_ns == last:
            time.sleep(0.001)
            os.utime(self.root)


def _stamp(name: str, folder: int) -> tree.Stamp:
    return tree.stamp(os.lstat(name, dir_fd=folder))
