"""Runs a set-up command inside its container, and reports which files it opened and what it built.

Usage: python3 setup_runner.py FOLDER COMMAND. It needs Python 3.10, and only the standard library.
"""

import ctypes
import hashlib
import json
import os
import shutil
import stat
import struct
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

REPORT, OUTPUT = "report.json", "output.tar"
_REPOSITORY, _OUTER_REPOSITORY = ".git", "/.git"
_IN_ATTRIB, _IN_OPEN, _IN_Q_OVERFLOW = 0x4, 0x20, 0x4000
_EVENT = struct.Struct("iIII")


class _Opens:
    """Watches which files are opened in some folders. A new hard link counts too."""

    def __init__(self, folders: Iterable[str]) -> None:
        libc = ctypes.CDLL(None)
        self._queue = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._folders = {
            libc.inotify_add_watch(self._queue, os.fsencode(folder), _IN_OPEN | _IN_ATTRIB): folder
            for folder in folders
        }

    def paths(self) -> set[str] | None:
        """The paths opened so far, or None if the kernel could not keep track."""
        if -1 in self._folders:
            return None
        found = set()
        with suppress(BlockingIOError):
            while data := os.read(self._queue, 1 << 16):
                end = 0
                while end < len(data):
                    watch, mask, _, length = _EVENT.unpack_from(data, end)
                    if mask & _IN_Q_OVERFLOW:
                        return None
                    end += _EVENT.size + length
                    name = os.fsdecode(data[end - length : end].rstrip(b"\0"))
                    found.add(os.path.normpath(os.path.join(self._folders[watch], name)))
        return found


def _entries(folder: str = "") -> Iterator[str]:
    """Every path, parents first. A .git is skipped, since a clone has history and may have credentials."""
    for entry in sorted(os.scandir(folder or "."), key=lambda entry: entry.name):
        if entry.name != _REPOSITORY:
            yield folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(f"{folder}{entry.name}/")


def _state(path: str) -> str:
    if stat.S_ISLNK(mode := os.lstat(path).st_mode):
        return f"link {os.readlink(path)}"
    if not stat.S_ISREG(mode):
        return "folder" if stat.S_ISDIR(mode) else "special"
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return f"file {mode & stat.S_IXUSR} {digest.hexdigest()}"


def _pack(paths: Iterable[str], file: str) -> None:
    with tarfile.open(file, "w") as tar:
        for path in paths:
            if stat.S_ISREG((found := os.lstat(path)).st_mode):
                entry = tarfile.TarInfo(path)  # so that each name of a hard link has its own copy
                entry.size, entry.mode, entry.mtime = found.st_size, found.st_mode | 0o600, found.st_mtime
                with open(path, "rb") as content:
                    tar.addfile(entry, content)
            elif stat.S_ISDIR(found.st_mode) or stat.S_ISLNK(found.st_mode):
                tar.add(path, recursive=False)


def main(results: str, command: str) -> int:
    before = {path: _state(path) for path in _entries()}
    repositories = [each for each in (_REPOSITORY, _OUTER_REPOSITORY) if os.path.isdir(each)]
    opens = _Opens([".", *repositories, *(path for path, state in before.items() if state == "folder")])
    started = time.time()
    if code := subprocess.call(["bash", "-c", command]):
        return code
    opened = opens.paths()
    shutil.rmtree(_OUTER_REPOSITORY, ignore_errors=True)
    after = dict.fromkeys(_entries())
    changed = {path for path, state in before.items() if path not in after or _state(path) != state}
    new = [path for path in after if path not in before and "__pycache__" not in path.split("/")]
    _pack(sorted({*new, *changed.intersection(after)}), f"{results}/{OUTPUT}")
    report = {
        "started": started,
        "opened": sorted(before if opened is None else changed | opened.intersection(before)),
        "used_git": opened is None or any(f"{each}/HEAD" in opened for each in repositories),
        "made": [path for path in new if os.path.dirname(path) in before or "/" not in path],
        "changed": sorted(changed),
    }
    with open(f"{results}/{REPORT}", "w") as file:
        json.dump(report, file)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
