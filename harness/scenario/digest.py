"""Hashes the files that define a scenario. Paths are strings here, as `Path` is slow on many thousands."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG

from sandbox import tree
from sandbox.paths import child


def files_in(tops: Iterable[Path], base: Path) -> list[tuple[str, str]]:
    """Each file at or under `tops`, in order: where it is, and its path from `base`."""
    found: list[tuple[str, str]] = []
    for top in tops:
        name = os.path.relpath(top, base)
        inside = ((f"{top}/{path}", child(name, path)) for path in tree.files(top, ["."]))
        found += [(str(top), name)] if top.is_file() else inside
    # Installing the package compiles the Python files of bundled scenarios.
    found = [each for each in found if "/__pycache__/" not in f"/{each[0]}/"]
    return sorted(found, key=lambda each: each[0].split("/"))


def entries(files: Iterable[tuple[str, str]], snapshot: Path | None) -> Iterator[bytes]:
    """Each file's name and hash. Those of a `snapshot`, which a run asks for often, are worked out once."""
    known: Mapping[str, bytes] = {}
    if snapshot:
        listed = tree.files_and_links(snapshot, ["."])
        known = _hashes(
            tuple(
                (f"{snapshot}/{path}", tree.stamp(found)) for path, found in listed if S_ISREG(found.st_mode)
            )
        )
    for file, name in files:
        yield os.fsencode(name) + (known.get(file) or sha256(file))


@lru_cache(maxsize=1)
def _hashes(stamped: tuple[tuple[str, tree.Stamp], ...]) -> Mapping[str, bytes]:
    return {file: sha256(file) for file, _ in stamped}


def sha256(file: str | Path) -> bytes:
    """`hashlib.file_digest` would allocate a large buffer for each small file."""
    digest = hashlib.sha256()
    with open(file, "rb", buffering=0) as content:
        while block := content.read(1 << 16):
            digest.update(block)
    return digest.digest()
