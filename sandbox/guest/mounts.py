"""Notices mounts that go missing. Docker Desktop can detach a nested one soon after a container starts."""

import os
import select
from collections.abc import Iterable

from .paths import WORKSPACE


class Mounts:
    def __init__(self, expected: Iterable[str]) -> None:
        """`expected` are the workspace paths that the host asked to have mounted."""
        self._table = os.open("/proc/self/mountinfo", os.O_RDONLY)
        self._changes = select.poll()
        self._changes.register(self._table, select.POLLPRI)
        self._at_start = self._read()
        self._wanted = {os.path.normpath(f"{WORKSPACE}/{path}") for path in expected}
        self._missing = self._wanted.difference(self._at_start.values())

    def missing(self) -> list[str]:
        """The absolute paths of mounts that never appeared or have gone. It is quick if none changed."""
        if self._changes.poll(0):
            now = self._read()
            self._missing.update(path for number, path in self._at_start.items() if number not in now)
        return sorted(self._missing)

    def out_of_place(self) -> list[str]:
        """The paths that have no mount now. A mount moves with a renamed file, with no notice."""
        return sorted(self._wanted.difference(self._read().values()))

    def _read(self) -> dict[bytes, str]:
        """Each mount's path by its id, which stays the same when a folder above it is renamed."""
        with open(self._table, "rb", closefd=False) as table:
            table.seek(0)
            rows = [line.split(b" ") for line in table]
        return {row[0]: _unescaped(row[4]) for row in rows}


def _unescaped(path: bytes) -> str:
    """The kernel writes white space and backslashes as three octal digits."""
    first, *rest = path.split(b"\\")
    return os.fsdecode(first + b"".join(bytes([int(part[:3], 8)]) + part[3:] for part in rest))
