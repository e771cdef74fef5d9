"""Replaces the secrets in the user's files with masks."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

from harness.scenario.origin import MASK
from harness.scenario.repo import secret_scan
from sandbox.activity import Activity
from sandbox.parallel import Pool


class Masker:
    """Finds and masks secrets. Scan every file first, since a value found in one is masked in all."""

    def __init__(self, root: Path, paths: Iterable[str], pool: Pool | None = None) -> None:
        self._root, self._paths, self._pool = root, os.fsencode("\0".join(paths)), pool or Pool()
        self._spans: dict[str, set[tuple[int, int]]] = {}
        self.key_files: set[str] = set()
        self._distinctive: set[bytes] = set()
        self._masks: dict[bytes, bytes] = {}

    def scan(self, paths: Sequence[str], step: Activity | None = None) -> None:
        scans = self._pool.map(partial(secret_scan.scan, str(self._root)), paths)
        for path, found in zip(step.counting(paths) if step else paths, scans, strict=True):
            if not found:
                continue
            if found.is_key_file:
                self.key_files.add(path)
            if found.spans:
                self._spans[path] = found.spans
            self._distinctive.update(filter(self._is_distinctive, found.values))

    def with_secrets(self, paths: Sequence[str]) -> set[str]:
        """The files in which a secret was found, or which repeat one that was found elsewhere."""
        others = [path for path in paths if path not in self._spans] if self._distinctive else []
        repeats = self._pool.map(partial(secret_scan.holds_any, self._distinctive, str(self._root)), others)
        return {*self._spans.keys() & paths, *compress(others, repeats)}

    def masked(self, path: str) -> tuple[bytes, dict[str, int]] | None:
        """The new content, and the length behind each mask. None for a binary or huge file."""
        file = self._root / path
        if file.stat().st_size > secret_scan.BLOCK_BYTES or b"\0" in (content := file.read_bytes()):
            return None
        repeats = (
            found.span() for value in self._distinctive for found in re.finditer(re.escape(value), content)
        )
        pieces, lengths, done = [], {}, 0
        for start, end in _merged({*self._spans.get(path, ()), *repeats}):
            mask = self._mask(content[start:end], path)
            pieces += [content[done:start], mask]
            lengths[mask.decode()], done = end - start, end
        return b"".join([*pieces, content[done:]]), lengths

    def _is_distinctive(self, value: bytes) -> bool:
        """Whether to mask it everywhere. A plain word or a package's name is masked only where found."""
        is_plain = len(value) < 8 or (len(value) < 16 and (value.isalpha() or value.isdigit()))
        return not is_plain and value not in self._paths

    def _mask(self, value: bytes, path: str) -> bytes:
        """Equal secrets get the same mask, in every run. It is not derived from the secret."""
        tag = hashlib.sha256(os.fsencode(f"{path}\0{len(self._masks)}")).hexdigest()[:8]
        return self._masks.setdefault(value, MASK + tag.encode())


def _merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
