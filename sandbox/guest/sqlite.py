"""Lets SQLite query a read-only database in WAL mode.

Even for a query, SQLite creates two *side files* beside it. It gets private, nameless ones instead.
"""

import os

_SIDE_FILES = ("-wal", "-shm")
_MAGIC = b"SQLite format 3\0"
_WAL_VERSIONS = b"\2\2"  # bytes 18 and 19 of the header


def database_of(path: str) -> str | None:
    """The database that a path would be a side file of, going by its name."""
    return path[:-4] if path.endswith(_SIDE_FILES) else None


def is_in_wal_mode(path: str) -> bool:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as file:
            header = file.read(20) or b""
    except OSError:
        return False
    return header.startswith(_MAGIC) and header[18:] == _WAL_VERSIONS


def private_side_file() -> int:
    return os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR, 0o600)
