"""A sandbox's stage: the private host folder behind its /workspace. `layout.py` explains why it exists.

Writable files are copied in before a call and back after it. Any other file that a command made beside them
is a *stray*, and is removed. This all runs between calls, when every process but the guest is paused.
"""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from sandbox import tree
from sandbox.disk import NO_ROOM, Charge
from sandbox.grant import outermost_first
from sandbox.guest.paths import child, open_folder, parent
from sandbox.guest.rules import WRITE, Rules
from sandbox.layout import Layout
from sandbox.mirror import Mirror

_HASHED_BYTES = 1 << 20
_FOLDER_MODE = 0o755
Version = tuple[int, int, int, bytes | int] | None


def _version(root: Path, path: str) -> Version:
    """A value that changes when the file does. None if nothing is there.

    Two quick writes can share a timestamp, so it includes a hash of a small file. For a large file it
    includes the ctime, since `cp -p` and `touch -r` can leave size and mtime as they were.
    """
    if not (found := tree.look(root, path)):
        return None
    mark: bytes | int = 0
    if stat.S_ISREG(found.st_mode) and found.st_size > _HASHED_BYTES:
        mark = found.st_ctime_ns
    elif stat.S_ISREG(found.st_mode):
        with tree.open_path(root, path) as file:
            mark = hashlib.sha256(file.read(_HASHED_BYTES)).digest()
    return found.st_mode, found.st_size, found.st_mtime_ns, mark


def _size(version: Version) -> int:
    return version[1] if version and stat.S_ISREG(version[0]) else 0


def _copy(path: str, source: Path, destination: Path) -> None:
    with (
        open_folder(source, parent(path)) as old,
        open_folder(destination, parent(path), tree.make_folder) as new,
    ):
        tree.copy_file(os.path.basename(path), old, new)


class Stage:
    def __init__(
        self, root: Path, workspace: Path, layout: Layout, rules: Rules, mirror: Mirror | None = None
    ) -> None:
        self.root, self._workspace, self._layout, self._mirror = root, workspace, layout, mirror
        self._rules = rules
        self._theirs: dict[str, Version] = {}
        self._ours: dict[str, Version] = {}
        """Each copy's version at the last sync: theirs in the workspace, and ours on the stage."""
        # Outermost first, since a command's `chmod` on one can block the way to those inside.
        self._writable_folders = outermost_first(layout.writable_folders)
        tree.make_folder(root)
        if mirror:
            mirror.refresh()
        for path in sorted(layout.folders | layout.mounts.keys()):
            if path in layout.folders or layout.mounts[path].is_folder:
                with open_folder(root, path, tree.make_folder):
                    pass
            elif not layout.mounts[path].granted:
                self._make_cover(path)
            elif parent(path) in layout.folders:
                (root / path).touch()
        self._restore_links()

    def _make_cover(self, path: str) -> None:
        """An empty file that no one can open, unless the mirror has put a placeholder there."""
        with open_folder(self.root, parent(path), tree.make_folder) as folder, suppress(FileExistsError):
            tree.create_file(folder, os.path.basename(path), 0).close()

    def has_nothing_to_sync(self) -> bool:
        """A quick test for the common case: no mirror, and no copied file exists yet."""
        copies = self._layout.copies
        if self._mirror or self._layout.links or not copies <= self._theirs.keys():
            return False
        if any(self._theirs[path] or self._ours[path] or tree.mode(self._workspace, path) for path in copies):
            return False
        return all(map(self._holds_only_mounts, self._writable_folders))

    def copy_in(self, charge: Charge) -> None:
        self._refresh_copies(charge)
        if self._mirror:
            self._mirror.refresh()

    def _refresh_copies(self, charge: Charge) -> None:
        for path in self._layout.copies:
            try:
                theirs = _version(self._workspace, path)
                if path not in self._theirs or theirs != self._theirs[path]:
                    # Overwrite in place if possible. A placeholder then keeps its position in a listing,
                    # and a background process that has the file open goes on writing to it.
                    if not (theirs and (path not in self._ours or self._can_be_refilled(path))):
                        tree.remove(self.root / path)
                    if theirs:
                        _copy(path, self._workspace, self.root)
                    self._theirs[path], self._ours[path] = theirs, _version(self.root, path)
            except OSError as error:  # another agent has just replaced or locked it
                charge.full |= error.errno in NO_ROOM
                tree.remove(self.root / path)  # half a copy must not pass for the file
                self._theirs.pop(path, None)
                self._ours[path] = None

    def _can_be_refilled(self, path: str) -> bool:
        found = tree.look(self.root, path)
        return bool(
            found and stat.S_ISREG(found.st_mode) and found.st_mode & stat.S_IWUSR and found.st_nlink == 1
        )

    def copy_back(self, charge: Charge) -> dict[str, str]:
        """Copies changes to the workspace. Returns the paths whose changes were lost, with the reasons."""
        lost = dict.fromkeys(self._remove_strays(), "it is outside your grant")
        had_strays = bool(lost)
        for path in sorted(self._layout.copies):
            try:
                cause = self._copy_one_back(path, charge, had_strays)
            except OSError as error:
                charge.full |= error.errno in NO_ROOM
                cause = error.strerror or str(error)
            if cause:
                lost[path] = cause
                self._theirs.pop(path, None)
        return lost

    def _copy_one_back(self, path: str, charge: Charge, had_strays: bool) -> str | None:
        """Returns the reason if the change cannot be kept."""
        kind = stat.S_IFMT(found := tree.mode(self.root, path))
        if kind not in (0, stat.S_IFREG, stat.S_IFDIR):
            return "a granted path can become a file or a folder, and nothing else"
        if kind == stat.S_IFREG and not found & stat.S_IRUSR:
            os.chmod(self.root / path, found | stat.S_IRUSR)
        ours = _version(self.root, path)
        if ours == self._ours[path]:
            return None
        if had_strays and not ours:
            return "it may have been moved outside your grant, so it has been put back"
        theirs = _version(self._workspace, path)
        both_folders = kind == stat.S_IFDIR and theirs and stat.S_ISDIR(theirs[0])
        if theirs != self._theirs.get(path) and not both_folders:
            return "another agent changed it during this call. Look at it again, and repeat your change"
        # By size, since a sparse file takes no room until it is copied.
        growth = _size(ours) - _size(theirs)
        if growth > charge.left_bytes:
            return "it would pass the limit of disk for all that the team writes"
        charge.add(growth, max(growth, 0), full=False)
        if theirs and kind != stat.S_IFREG and not both_folders:
            with open_folder(self._workspace, parent(path)) as folder:
                os.unlink(os.path.basename(path), dir_fd=folder)
        if kind == stat.S_IFDIR:
            self._theirs.pop(path, None)
            tree.unlock(self.root / path)
            return self._move_folder(path)
        if kind:
            if theirs and not theirs[0] & stat.S_IWUSR:  # its copy was writable, as every copy is
                with tree.open_path(self._workspace, path) as file:
                    os.fchmod(file.fileno(), 0o600)
            _copy(path, self.root, self._workspace)
        self._theirs[path], self._ours[path] = _version(self._workspace, path), ours
        return None

    def _move_folder(self, top: str) -> str | None:
        """Moves a new folder into the workspace. It merges, as several agents may make the same one."""
        clashes, pending = [], [top]
        while pending:
            path = pending.pop()
            there = tree.mode(self._workspace, path)
            if stat.S_ISDIR(there) and stat.S_ISDIR(tree.mode(self.root, path)):
                pending += (child(path, name) for name in os.listdir(self.root / path))
            elif there:
                clashes.append(path)
            else:
                with open_folder(self._workspace, parent(path), tree.make_folder) as folder:
                    os.rename(self.root / path, os.path.basename(path), dst_dir_fd=folder)
        if clashes:
            return f"another agent made {', '.join(sorted(clashes)[:10])} during this call. The rest was kept"
        return None

    def _holds_only_mounts(self, folder: str) -> bool:
        if stat.S_IMODE(os.stat(self.root / folder).st_mode) != _FOLDER_MODE:
            return False
        with os.scandir(self.root / folder) as entries:
            return all(child(folder, entry.name) in self._layout.mounts for entry in entries)

    def _remove_strays(self) -> list[str]:
        """Undoes what a command did in the writable folders outside its grant, and returns those paths."""
        layout, mirror, strays = self._layout, self._mirror, []
        for folder in self._writable_folders:
            os.chmod(self.root / folder, _FOLDER_MODE)
            for name in os.listdir(self.root / folder):
                path = child(folder, name)
                expected = path in layout.mounts or path in layout.copies or (mirror and mirror.shows(path))
                if expected or (path in layout.links and self._link_is_intact(path)):
                    continue
                if folder in layout.split and self._rules.level(path) == WRITE:  # a granted new entry
                    layout.copies.add(path)
                    self._ours[path] = None
                else:
                    strays.append(path)
                    tree.remove(self.root / path)
        tampered = mirror.tampered_with(self._writable_folders) if mirror else []
        return sorted({*strays, *tampered, *self._restore_links()})

    def _link_is_intact(self, path: str) -> bool:
        with suppress(OSError):
            return os.readlink(self.root / path) == self._layout.links[path]
        return False

    def _restore_links(self) -> list[str]:
        missing = [path for path in self._layout.links if not tree.mode(self.root, path)]
        for path in missing:
            with open_folder(self.root, parent(path)) as folder:
                tree.make_link(self._layout.links[path], os.path.basename(path), folder)
        return missing
