"""Formats a line that ripgrep printed. A very long line is cut to the part around the match."""

import codecs
import os
import stat
from contextlib import nullcontext
from io import BufferedIOBase

from .gauges import MIB
from .paths import open_folder

_MAX_LINE_BYTES = 2000
_LEAD_BYTES = 500

OPTIONS = (
    "--line-number",
    "--column",
    "--byte-offset",
    f"--max-columns={_MAX_LINE_BYTES}",
    "--max-columns-preview",
)
"""With these, a match comes as NUMBER:COLUMN:OFFSET:TEXT, and a line beside it as NUMBER-OFFSET-TEXT."""


def line(name: str, printed: str, decoded: BufferedIOBase | None, numbered: bool) -> str:
    """`decoded` is what ripgrep searched, if that was not the file itself."""
    sign = printed.lstrip("0123456789")[0]
    number, *place, text = printed.split(sign, 3 if sign == ":" else 2)
    if sign == ":" and len(text.encode()) > _MAX_LINE_BYTES:
        with nullcontext(decoded) if decoded else open_found(name) as file:
            text = _excerpt(file, int(number), int(place[1]), int(place[0]) - 1)
    return sign.join([name, number, text] if numbered else [name, text])


def open_found(name: str) -> BufferedIOBase:
    """Opens a file that ripgrep has searched, without noting a touch. Like ripgrep, it follows no link."""
    above, base = os.path.split(name)
    with open_folder("/" if name.startswith("/") else ".", above.lstrip("/") or ".") as folder:
        descriptor = os.open(base, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{name} was replaced during the search")
    return open(descriptor, "rb")


def _excerpt(file: BufferedIOBase, number: int, line_start: int, match_start: int) -> str:
    """The match is `match_start` bytes into its line."""
    file.seek(0)
    mark = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0  # ripgrep does not count it
    file.seek(mark + line_start)
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    skipped = max(0, match_start - _LEAD_BYTES)
    column = sum(len(decoder.decode(file.read(min(MIB, skipped - at)))) for at in range(0, skipped, MIB))
    text = decoder.decode(file.readline(_MAX_LINE_BYTES)).rstrip("\r\n")
    return f"{text} [Part of a long line. Read it with offset={number - 1}, column={column}.]"
