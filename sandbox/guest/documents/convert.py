"""The child process that converts the document on its standard input."""

import json
import sys
from collections.abc import Iterable
from importlib import import_module

from . import aes
from .marks import Scan


def main(kind: str, scanned_page: str = "") -> None:
    """Prints the document's text or, given the number of a scanned page, its picture."""
    if kind == "pdf":
        aes.install()
    reader, file = import_module(f".{kind}", __package__), sys.stdin.buffer
    try:
        output = reader.picture(file, int(scanned_page)) if scanned_page else _text(reader.lines(file))
    except ValueError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(output)


def _text(parts: Iterable[str | Scan]) -> bytes:
    """The lines, after a first line of JSON that has the line number and page number of each scan."""
    lines: list[str] = []
    scans = []
    for part in parts:
        if isinstance(part, Scan):
            scans.append((len(lines) + 1, part.page))
        lines += str(part).split("\n")
    return "\n".join([json.dumps(scans), *lines, ""]).encode(errors="replace")
