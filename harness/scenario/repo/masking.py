"""Replaces the secrets in the user's files with masks."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.scenario.origin import MASK
from harness.scenario.repo import secret_scan

_BLOCK_BYTES, _OVERLAP_BYTES = 32 << 20, 1 << 16


class Masker:
    """Finds and masks secrets. Scan every file first, since a value found in one is masked in all."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self._root, self._paths = root, os.fsencode("\0".join(paths))
        self._spans: dict[str, set[tuple[int, int]]] = {}
        self.key_files: set[str] = set()
        self._distinctive: set[bytes] = set()
        self._masks: dict[bytes, bytes] = {}

    def scan(self, path: str) -> None:
        for index, block in enumerate(self._blocks(path)):
            if not index and secret_scan.is_key_file(block[:256]):
                self.key_files.add(path)
            if spans := secret_scan.find(path, block):
                self._spans[path] = spans
                if b"\0" not in block and not secret_scan.is_key_file(block):
                    self._distinctive.update(filter(self._is_distinctive, (block[a:b] for a, b in spans)))

    def holds_secret(self, path: str) -> bool:
        if path in self._spans or not self._distinctive:
            return path in self._spans
        return any(value in block for block in self._blocks(path) for value in self._distinctive)

    def masked(self, path: str) -> tuple[bytes, dict[str, int]] | None:
        """The new content, and the length behind each mask. None for a binary or huge file."""
        file = self._root / path
        if file.stat().st_size > _BLOCK_BYTES or b"\0" in (content := file.read_bytes()):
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

    def _blocks(self, path: str) -> Iterator[bytes]:
        with open(f"{self._root}/{path}", "rb", buffering=0) as file:
            # Asking for a whole block would allocate one, for each small file.
            tail, size = b"", min(os.fstat(file.fileno()).st_size + 1, _BLOCK_BYTES)
            while block := file.read(size):
                yield tail + block
                tail = block[-_OVERLAP_BYTES:]


def _merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
