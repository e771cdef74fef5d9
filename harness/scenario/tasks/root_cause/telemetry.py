"""Checks a telemetry folder before a run. It is mounted as it is, so any fault in it would spoil a trial."""

import os
import shlex
import stat
from collections.abc import Iterator
from pathlib import Path

from harness.base.errors import InputError
from sandbox.tree import NOBODY

_ANSWERS = ("query.csv", "record.csv")
_MAX_HEADER = 500


def file_sizes(folder: Path) -> dict[str, int]:
    """The size of each file, by its path in the folder."""
    try:
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder.")
        top = folder.resolve()
        sizes = {file.relative_to(top).as_posix(): size for file, size in _files(top, top)}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    if not any(map(is_table, sizes)):
        raise InputError(f"{folder}: it has no files such as 2021_03_04/metric/metric_app.csv.")
    return sizes


def is_table(path: str) -> bool:
    """Whether it is DAY/KIND/NAME.csv, and not one of the hidden files that a Mac adds to an archive."""
    return path.count("/") == 2 and path.endswith(".csv") and "/." not in f"/{path}"


def header(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.readline(_MAX_HEADER).strip()


def _files(path: Path, top: Path) -> Iterator[tuple[Path, int]]:
    found = path.lstat()
    is_folder = stat.S_ISDIR(found.st_mode)
    if not is_folder and not stat.S_ISREG(found.st_mode):
        raise InputError(
            f"{path} is a link or a special file, which a sandbox cannot use. Put the real one in its place. "
            "The telemetry folder itself may be a link."
        )
    if path.name in _ANSWERS:
        raise InputError(f"{path} holds answers, and is inside the telemetry, where agents could read it.")
    if not _sandbox_may(os.R_OK | os.X_OK if is_folder else os.R_OK, path, found):
        user = "nobody, since the harness runs as root" if NOBODY else "you"
        raise InputError(
            f"{path} cannot be read by the sandbox's user ({user}), and telemetry is mounted as it is. "
            f"Run: chmod -R a+rX {shlex.quote(str(top))}"
        )
    if not is_folder:
        yield path, found.st_size
    for entry in sorted(path.iterdir()) if is_folder else ():
        yield from _files(entry, top)


def _sandbox_may(access: int, path: Path, found: os.stat_result) -> bool:
    if not NOBODY:
        return os.access(path, access)
    shift = 6 if found.st_uid == NOBODY else 3 if found.st_gid == NOBODY else 0
    return found.st_mode >> shift & access == access
