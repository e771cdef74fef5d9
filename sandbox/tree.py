"""The host's file operations on folders that agents can change. None follows links or opens special files."""

import errno
import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from sandbox.guest.paths import FOLDER_FLAGS, WORKSPACE, child, open_folder, parent, relative, resolve

MAX_DEPTH = 100
_MAX_READ_BYTES = 128 << 20
_UNREACHABLE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)

NOBODY = 65534 if os.geteuid() == 0 else None
"""When the host is root, commands run as this user and own the workspace. Otherwise they run as the host."""

Stamp = tuple[int, int, int, int]


def stamp(found: os.stat_result) -> Stamp:
    """It differs whenever the file has been changed or replaced."""
    return found.st_ino, found.st_ctime_ns, found.st_mtime_ns, found.st_size


def workspace_owner() -> tuple[int, int]:
    return NOBODY or os.getuid(), NOBODY or os.getgid()


def make_folder(name: str | Path, folder: int | None = None) -> None:
    os.mkdir(name, dir_fd=folder)
    if NOBODY:
        os.chown(name, NOBODY, NOBODY, dir_fd=folder, follow_symlinks=False)


def make_link(target: str, name: str, folder: int) -> None:
    os.symlink(target, name, dir_fd=folder)
    if NOBODY:
        os.chown(name, NOBODY, NOBODY, dir_fd=folder, follow_symlinks=False)


def look(root: Path, path: str) -> os.stat_result | None:
    """`lstat`, or None if nothing is there. Raises OSError if a link, file or locked folder is in the way."""
    try:
        with open_folder(root, parent(path)) as folder:
            return os.lstat(os.path.basename(path), dir_fd=folder)
    except FileNotFoundError:
        return None


def reachable(root: Path, path: str) -> os.stat_result | None:
    """`lstat`, or None if the path cannot be reached."""
    with suppress(OSError):
        return look(root, path)
    return None


def mode(root: Path, path: str) -> int:
    """The path's `st_mode`, or 0 if it cannot be reached."""
    return found.st_mode if (found := reachable(root, path)) else 0


def walk(
    root: Path, top: str = ".", locked: Callable[[str], None] = lambda path: None
) -> Iterator[tuple[str, int, list[os.DirEntry[str]]]]:
    """Each folder's path, descriptor and entries, parents first. Unreachable ones are passed over.

    `locked` is called with each folder whose mode keeps us out, which never happens to root.
    """
    pending = [(top, 0)]
    opened: list[int] = []  # the folders from `top` down, so that each is opened only once
    try:
        while pending:
            path, depth = pending.pop()
            while len(opened) > depth:
                os.close(opened.pop())
            try:
                opened.append(_open_below(opened[-1], path) if depth else _open_top(root, top))
                with os.scandir(opened[-1]) as listing:
                    entries = sorted(listing, key=attrgetter("name"))
                yield path, opened[-1], entries
                if path.count("/") < MAX_DEPTH:
                    folders = (each for each in entries if each.is_dir(follow_symlinks=False))
                    pending += ((child(path, each.name), depth + 1) for each in folders)
            except OSError as error:
                if error.errno == errno.EACCES:
                    locked(path)
                elif error.errno not in _UNREACHABLE:
                    raise
    finally:
        for folder in opened:
            os.close(folder)


def is_walked(path: str) -> bool:
    """Whether a walk from the root goes deep enough to list this path."""
    return path.count("/") <= MAX_DEPTH + 1


def _open_top(root: Path, top: str) -> int:
    with open_folder(root, top) as folder:
        return os.dup(folder)


def _open_below(above: int, path: str) -> int:
    return os.open(path.rpartition("/")[2], FOLDER_FLAGS, dir_fd=above)


def files(
    root: Path, tops: Iterable[str], locked: Callable[[str], None] = lambda path: None
) -> Iterator[str]:
    """The regular files at or under these paths."""
    for top in tops:
        if stat.S_ISREG(mode(root, top)):
            yield top
        for path, _, entries in walk(root, top, locked):
            yield from (child(path, entry.name) for entry in entries if entry.is_file(follow_symlinks=False))


def files_and_links(root: Path, tops: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    """The files and links at or under these paths. As in a sandbox, a top that is a link is left out."""
    for top in tops:
        if stat.S_ISREG(mode(root, top)) and (found := look(root, top)):
            yield top, found
        for path, _, entries in walk(root, top):
            for entry in entries:
                if entry.is_file(follow_symlinks=False) or entry.is_symlink():
                    with suppress(FileNotFoundError):  # an agent has just removed it
                        yield child(path, entry.name), entry.stat(follow_symlinks=False)


def _open_regular(folder: int, name: str, flags: int) -> tuple[int, os.stat_result]:
    descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=folder)
    if not stat.S_ISREG((found := os.fstat(descriptor)).st_mode):
        os.close(descriptor)
        raise OSError(f"{name} is not a regular file")
    return descriptor, found


def open_file(folder: int, name: str) -> BinaryIO:
    return open(_open_regular(folder, name, os.O_RDONLY)[0], "rb")


def create_file(folder: int, name: str, mode: int = 0o777) -> BinaryIO:
    return open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb")


def open_path(root: Path, path: str) -> BinaryIO:
    with open_folder(root, parent(path)) as folder:
        return open_file(folder, os.path.basename(path))


def content(root: Path, path: str) -> bytes:
    """A file's bytes, up to a limit. Empty if it is not a regular file inside `root`."""
    if not path.startswith("/") and ".." not in path.split("/"):
        with suppress(OSError, ValueError), open_path(root, path) as file:
            return file.read(_MAX_READ_BYTES)
    return b""


def text(root: Path, path: str) -> str:
    return content(root, path).decode(errors="replace")


def copy_file(
    name: str,
    source: int,
    destination: int,
    give_away: bool = True,
    on_block: Callable[[bytes], None] | None = None,
) -> tuple[Stamp, Stamp]:
    """Copies between two folders. The copy is its owner's to read and write, and is never setuid.

    Returns the stamps of both. It uses bare descriptors, as file objects would double a small file's calls.
    `on_block` is called with each block.
    """
    old, found = _open_regular(source, name, os.O_RDONLY)
    try:
        new, replaced = _open_regular(destination, name, os.O_WRONLY | os.O_CREAT)
        try:
            size = _copy_bytes(old, new, on_block)
            if replaced.st_size > size:
                os.ftruncate(new, size)
            os.fchmod(new, found.st_mode & 0o777 | 0o600)
            os.utime(new, ns=(found.st_atime_ns, found.st_mtime_ns))
            if NOBODY and give_away:
                os.fchown(new, NOBODY, NOBODY)
            return stamp(found), stamp(os.fstat(new))
        finally:
            os.close(new)
    finally:
        os.close(old)


def _copy_bytes(old: int, new: int, on_block: Callable[[bytes], None] | None) -> int:
    size = 0
    while block := os.read(old, 1 << 16):
        size += len(block)
        if on_block:
            on_block(block)
        while block:
            block = block[os.write(new, block) :]
    return size


def overlay(source: Path, destination: Path) -> None:
    """Copies one tree over another, replacing what is in the way. No agent may be running in either."""
    for path, old, entries in walk(source):
        with open_folder(destination, path) as new:
            with os.scandir(new) as listing:
                in_the_way = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
            for entry in entries:
                name, is_folder = entry.name, entry.is_dir(follow_symlinks=False)
                if is_folder and in_the_way.get(name):
                    continue
                if name in in_the_way:
                    remove(destination / path / name)
                if is_folder:
                    make_folder(name, new)
                elif entry.is_file(follow_symlinks=False):
                    copy_file(name, old, new)
                elif entry.is_symlink():
                    make_link(os.readlink(name, dir_fd=old), name, new)


def destination_of(root: Path, path: str) -> str | None:
    """Where a path leads in a sandbox that holds the whole workspace; None if it leaves it on the way."""

    def readlink(absolute: str) -> str:
        if (name := relative(absolute)) is None:
            raise LookupError
        with open_folder(root, parent(name)) as folder:
            return os.readlink(os.path.basename(name), dir_fd=folder)

    try:
        return relative(resolve(WORKSPACE, path, readlink))
    except (LookupError, OSError):
        return None


def unlock(path: Path) -> None:
    """Undoes an agent's `chmod 000`, and keeps the stamps of other files. No agent may be running there."""
    unlock_entry(path)
    for _, folder, entries in () if path.is_symlink() else walk(path):
        for entry in entries:
            unlock_entry(entry.name, folder)


def unlock_entry(name: str | Path, folder: int | None = None) -> os.stat_result | None:
    """Lets its owner use one file or folder. Returns its `lstat` after that, if it is there."""
    try:
        found = os.lstat(name, dir_fd=folder)
    except OSError:
        return None
    needed = 0o700 if stat.S_ISDIR(mode := found.st_mode) or mode & 0o111 else 0o600
    if mode & needed != needed and not stat.S_ISLNK(mode):
        with suppress(OSError):
            os.chmod(name, stat.S_IMODE(mode) | needed, dir_fd=folder)
            return os.lstat(name, dir_fd=folder)
    return found


def open_to_all(path: Path) -> None:
    """Makes a tree of our own readable by a sandbox's user, whatever the host's umask."""
    if stat.S_ISLNK(found := path.lstat().st_mode):
        return
    enterable = stat.S_ISDIR(found) or found & 0o111
    if (wanted := found | (0o755 if enterable else 0o644)) != found:
        path.chmod(stat.S_IMODE(wanted))
    for entry in path.iterdir() if stat.S_ISDIR(found) else ():
        open_to_all(entry)


def remove(path: Path) -> None:
    """Removes a file or a tree in which no agent is running. The slower `rm` copes with any depth."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        subprocess.run(["chmod", "-R", "u+rwX", path.absolute()], capture_output=True)
        subprocess.run(["rm", "-rf", path.absolute()], capture_output=True)
