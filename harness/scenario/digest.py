"""Hashes the files that define a scenario. Paths are strings here, as `Path` is slow on many thousands."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from sandbox import tree
from sandbox.parallel import pool_for
from sandbox.paths import child

_known: dict[str, bytes] = {}
"""For each folder in `remembering`, by its real path: all of its `entries`, joined."""


@contextmanager
def remembering(folder: Path, hashes: Mapping[str, bytes]) -> Iterator[None]:
    """Within the block, a folder at a scenario's top is taken to hold just these files, and is not read."""
    paths = _in_order((f"{folder}/{path}", path) for path in hashes if tree.is_walked(path))
    key = os.path.realpath(folder)
    _known[key] = b"".join(os.fsencode(f"{folder.name}/{path}") + hashes[path] for _, path in paths)
    try:
        yield
    finally:
        del _known[key]


def files_in(tops: Iterable[Path], base: Path) -> list[tuple[str, str]]:
    """Each file at or under `tops`, in order: where it is, and its path from `base`.

    A folder in `remembering` is listed itself, in place of its files.
    """
    found: list[tuple[str, str]] = []
    for top in tops:
        name = os.path.relpath(top, base)
        if top.is_file() or os.path.realpath(top) in _known:
            found.append((str(top), name))
        else:
            found += ((f"{top}/{path}", child(name, path)) for path in tree.files(top, ["."]))
    return _in_order(found)


def entries(files: Sequence[tuple[str, str]]) -> list[bytes]:
    """Each file's name and hash. Those of a remembered folder come joined, as one item."""
    tops = {file: os.path.realpath(file) for file, name in files if "/" not in name}  # only these can be one
    known = {file: _known[real] for file, real in tops.items() if real in _known}
    with pool_for(len(files)) as pool:
        hashes = pool.map(sha256, [file for file, _ in files if file not in known])
        return [known[file] if file in known else os.fsencode(name) + next(hashes) for file, name in files]


def _in_order(files: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    # Installing the package compiles the Python files of bundled scenarios.
    kept = (each for each in files if "/__pycache__/" not in f"/{each[0]}/")
    return sorted(kept, key=lambda each: each[0].split("/"))


def sha256(file: str | Path) -> bytes:
    """`hashlib.file_digest` would allocate a large buffer for each small file."""
    digest = hashlib.sha256()
    with open(file, "rb", buffering=0) as content:
        while block := content.read(1 << 16):
            digest.update(block)
    return digest.digest()
