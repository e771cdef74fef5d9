"""Reads the diffs in a trial's patch. It is read as a stream, since one can be larger than the memory."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import BinaryIO, Literal

LONGEST_LINE = 2_000
"""In bytes. The rest of a longer line is left out."""
_LONGEST_HEADER = 40_000
"""Room for two paths in which every byte is escaped."""
_START, _COMMENT = b"diff --git ", b"# "
_HUNK = re.compile(r"@@ -(\d{1,15})(?:,\d+)? \+(\d{1,15})(?:,\d+)? @@")
_MODES = {b"100755": "executable", b"120000": "link"}


@dataclass
class Line:
    kind: Literal["hunk", "kept", "added", "removed", "note"]
    text: str
    old: int | None = None
    new: int | None = None
    """Its number in the file, before the change and after it."""
    cut: int = 0
    """How many bytes of it are left out."""
    differs: tuple[int, int] = (0, 0)
    """The part of `text` that differs from the line that it replaces, or that replaces it."""

    @property
    def parts(self) -> tuple[str, str, str]:
        start, end = self.differs
        return self.text[:start], self.text[start:end], self.text[end:]


@dataclass
class FileDiff:
    path: str
    has_secret: bool
    """Whether it is the comment that shows a change near a secret. The binary patch below that is skipped."""
    status: Literal["changed", "new", "deleted"] = "changed"
    notes: list[str] = field(default_factory=list)
    is_binary: bool = False
    added: int = 0
    removed: int = 0
    offset: int = 0
    length: int = 0
    """Where its hunks start in the patch, and their number of lines."""
    lines: list[Line] = field(default_factory=list)
    """Empty until `read_lines` is called."""


def files_in(patch: BinaryIO) -> list[FileDiff]:
    found: list[FileDiff] = []
    file, end, skips_next = None, 0, False
    for head, rest in _lines(patch):
        start, end = end, end + len(head) + rest + 1
        is_comment, line = head.startswith(_COMMENT), head.removeprefix(_COMMENT)
        if line.startswith(_START):
            file = None if skips_next and not is_comment else FileDiff(_path(line), is_comment)
            found += [file] if file else []
            skips_next = is_comment
        elif not file or is_comment != file.has_secret:
            continue
        elif file.length or line.startswith(b"@@ "):
            file.offset, file.length = file.offset or start, file.length + 1
            file.added += line.startswith(b"+")
            file.removed += line.startswith(b"-")
        else:
            _note_header(file, line)
    return found


def read_lines(patch: BinaryIO, file: FileDiff, most_lines: int, most_bytes: int) -> int:
    """Gives the file its first lines, and returns how many bytes those hold."""
    patch.seek(file.offset)
    old = new = size = 0
    for head, rest in _lines(patch):
        line = head.removeprefix(_COMMENT)
        raw, cut = line[:LONGEST_LINE], rest + len(line[LONGEST_LINE:])
        if len(file.lines) >= min(file.length, most_lines) or size + len(raw) > most_bytes:
            break
        size, text = size + len(raw), raw.decode(errors="backslashreplace")
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1]), int(hunk[2])
            file.lines.append(Line("hunk", text))
        elif text.startswith("+"):
            file.lines.append(Line("added", text[1:], None, new, cut))
            new += 1
        elif text.startswith("-"):
            file.lines.append(Line("removed", text[1:], old, None, cut))
            old += 1
        elif text.startswith(" "):
            file.lines.append(Line("kept", text[1:], old, new, cut))
            old, new = old + 1, new + 1
        else:
            file.lines.append(Line("note", text.removeprefix("\\ ")))
    _fold_line_ends(file)
    _mark_differences(file.lines)
    return size


def _lines(patch: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """The start of each line, and how many more bytes it has."""
    while line := patch.readline(_LONGEST_HEADER):
        rest, cut = line, 0
        while rest and not rest.endswith(b"\n"):
            rest = patch.readline(1 << 20)
            cut += len(rest.removesuffix(b"\n"))
        yield line.removesuffix(b"\n"), cut


def _path(header: bytes) -> str:
    """The patch has no renames, so the second half of the header is the path, whatever spaces it holds."""
    both = header.removeprefix(_START)
    name = both[len(both) // 2 + 1 :]
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape", "replace").encode("latin-1", "replace")
    return os.fsdecode(name.removeprefix(b"b/"))


def _note_header(file: FileDiff, line: bytes) -> None:
    match line.split(b" "):
        case [b"new" | b"deleted" as word, b"file", b"mode", mode]:
            file.status = "new" if word == b"new" else "deleted"
            file.notes += [_MODES[mode]] if mode in _MODES else []
        case [b"new", b"mode", mode]:
            file.notes.append("now executable" if mode == b"100755" else "no longer executable")
        case [b"index", _, b"120000"]:
            file.notes.append("link")
        case [b"GIT", b"binary", b"patch"] | [b"Binary", b"files", *_]:
            file.is_binary = True


def _fold_line_ends(file: FileDiff) -> None:
    """Says once that all lines end in CRLF. Where only some do, each shows it, as that may be the change."""
    own = [line for line in file.lines if line.old or line.new]
    if own and all(line.text.endswith("\r") for line in own):
        file.notes.append("CRLF")
        for line in own:
            line.text = line.text[:-1]


def _mark_differences(lines: list[Line]) -> None:
    """Pairs the lines where as many were added as removed, and marks what lies between their common ends."""
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.kind)]
    for removed, added in pairwise(runs):
        if (removed[0].kind, added[0].kind, len(removed)) != ("removed", "added", len(added)):
            continue
        for old, new in zip(removed, added, strict=True):
            start = _shared_start(old.text, new.text)
            end = _shared_start(old.text[start:][::-1], new.text[start:][::-1])
            if (old.text[:start] + old.text[len(old.text) - end :]).strip():
                old.differs, new.differs = (start, len(old.text) - end), (start, len(new.text) - end)


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
