"""Reads files that agents or a check may have made: no link is followed, and the size is limited."""

from contextlib import suppress
from pathlib import Path

from sandbox import tree

_MAX_BYTES = 128 << 20


def content(root: Path, path: str) -> bytes:
    """Empty if it is not a regular file inside `root`."""
    if not path.startswith("/") and ".." not in path.split("/"):
        with suppress(OSError, ValueError), tree.open_path(root, path) as file:
            return file.read(_MAX_BYTES)
    return b""


def text(root: Path, path: str) -> str:
    return content(root, path).decode(errors="replace")
