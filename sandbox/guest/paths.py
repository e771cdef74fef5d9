"""Workspace paths: comparing them, following their links, and opening them with no link followed.

A workspace path is normalised and relative to the workspace, whose own path is ".".
"""

import errno
import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

WORKSPACE = "/workspace"
BUNDLE = "/opt/harness"
"""Where a sandbox has the folder that `sandbox/bundle.py` makes."""
LIBRARIES = f"{BUNDLE}/lib"
MAX_LINKS = 40
FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
unfollowed: set[str] = set()
"""In a guest, the absolute paths that are hidden. `read_link` takes none of them for a link."""


def relative(absolute: str) -> str | None:
    """The workspace path of a normalised path in a sandbox, if it has one."""
    if absolute.startswith(WORKSPACE + "/"):
        return absolute[len(WORKSPACE) + 1 :]
    return "." if absolute == WORKSPACE else None


def shortcut(path: str) -> str:
    """The path relative to the workspace, which is the guest's working folder, if it lies there.

    That is quicker: a container's root may be on FUSE, where each look-up from it waits for another process.
    """
    return relative(path) or path


@cache
def mount_point(path: str) -> int:
    """A lasting descriptor of a folder in the root, to avoid look-ups from there. The root is read-only."""
    return os.open(path, os.O_PATH)


@cache
def _top_folders() -> set[str]:
    return {entry.name for entry in os.scandir("/") if entry.is_dir(follow_symlinks=False)}


def read_link(path: str) -> str:
    """`os.readlink` of a normalised path in a sandbox, from the top folder that it lies in."""
    top, _, rest = path[1:].partition("/")
    if top not in _top_folders():
        return os.readlink(path)
    if not rest or path in unfollowed:
        raise OSError(errno.EINVAL, "it is no link")
    return os.readlink(rest, dir_fd=mount_point(f"/{top}"))


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "."


def child(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, nearest first."""
    while path != ".":
        path = parent(path)
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that is above one of the paths."""
    nearest_ones = {parent(path) for path in paths if path != "."}
    return nearest_ones.union(*map(ancestors, nearest_ones))


def nearest(path: str, roots: Container[str]) -> str | None:
    """The deepest of `roots` that is the path or a folder above it."""
    while path not in roots:
        if path == ".":
            return None
        path = parent(path)
    return path


def within(path: str, roots: Container[str]) -> bool:
    return nearest(path, roots) is not None


def resolve(base: str, path: str, readlink: Callable[[str], str] = os.readlink, follow: bool = True) -> str:
    """Where the kernel would end up from the folder `base`. Past a missing part, the rest stays as named."""
    at = "" if path.startswith("/") else base.rstrip("/")
    parts = path.split("/")[::-1]
    links = 0
    while parts:
        part = parts.pop()
        if part == "..":
            at = at.rpartition("/")[0]
        elif part not in ("", "."):
            try:
                target = readlink(f"{at}/{part}") if parts or follow else None
            except OSError:
                target = None
            if target is None:
                at = f"{at}/{part}"
                continue
            links += 1
            if links > MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
            at = "" if target.startswith("/") else at
            parts += target.split("/")[::-1]
    return at or "/"


@contextmanager
def open_folder(
    root: str | os.PathLike[str], path: str, make: Callable[[str, int], None] | None = None
) -> Iterator[int]:
    """A descriptor of a folder under `root`. Going one part at a time leaves no moment to swap a link in.

    `make` is called with the name and the parent of each part that is missing.
    """
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in path.split("/") if path != "." else ():
            if make:
                with suppress(FileExistsError):
                    make(name, folder)
            above, folder = folder, os.open(name, FOLDER_FLAGS, dir_fd=folder)
            os.close(above)
        yield folder
    finally:
        os.close(folder)
