"""Follows the path in a trapped call, as the kernel will for the task that made it."""

import os
from collections.abc import Iterator

from .linux import stays_beneath
from .paths import BUNDLE, LIBRARIES, mount_point, read_link, resolve, shortcut

_SYSTEM = ("/usr/", "/etc/", "/lib/", "/lib64/", "/bin/", "/sys/", f"{LIBRARIES}/", f"{BUNDLE}/guest/")
"""Read-only, with no way into the workspace but "..". Most of what a program opens is here."""


class DeadEnd(Exception):
    """The path reaches no named file: it ends at a removed one, or passes through a non-folder."""

    def __init__(self, path: str) -> None:
        self.path = path


def _folders_needed(path: str, may_become_folder: bool) -> Iterator[str]:
    """The prefixes of a path that must be folders, as in `a/..`, though resolving it hides that."""
    parts = path.split("/")
    for index, part in enumerate(parts[1:], 1):
        if part in (".", "..") or (not any(parts[index:]) and not may_become_folder):
            yield "/".join(parts[:index]) or "/"


def is_system(path: str) -> bool:
    if ".." not in path:
        return path.startswith(_SYSTEM)
    return path.startswith("/usr/") and stays_beneath(mount_point("/usr"), path[len("/usr/") :])


def _is_removed_file(link: str) -> bool:
    return os.path.isfile(link) and not os.stat(link).st_nlink


def resolve_for(tid: int, base: str, path: str, follow: bool, action: str) -> str:
    """Follows a path as this task would."""

    def readlink(link: str) -> str:
        if link in ("/proc/self", "/proc/thread-self"):
            return str(tid)
        target = read_link(link)
        if target.endswith(" (deleted)") and action != "link" and _is_removed_file(link):
            raise DeadEnd("/")
        return target

    if "/." in path or path[-1] == "/":
        for start in _folders_needed(path, may_become_folder=action == "make"):
            if not os.path.isdir(shortcut(folder := resolve(base, start, readlink))):
                raise DeadEnd(folder)
    return resolve(base, path, readlink, follow)
