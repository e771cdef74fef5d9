"""Cuts a text into pages of numbered lines, without holding more than a page of it."""

import time
from io import BufferedIOBase, TextIOWrapper

from .charsets import HEAD_BYTES, MARK
from .gauges import MIB
from .operation import Failure, Operation

MAX_PAGE_BYTES = 128 << 10


class Pager:
    """One page of a file. It starts after `offset` lines and `column` more characters."""

    def __init__(self, call: Operation, offset: int, column: int, limit: int) -> None:
        self._call, self._offset, self._column, self._limit = call, offset, column, limit
        self._deadline = time.monotonic() + call.timeout_sec

    def page(self, file: BufferedIOBase, codec: str, errors: str = "replace") -> str:
        file.seek(0)
        head = file.read(HEAD_BYTES).decode(codec, "replace")
        file.seek(len(MARK.encode(codec)) if head.startswith(MARK) else 0)
        # As for Grep, a lone CR ends no line, unless the file seems to have no other line ends.
        newline = None if "\r" in head[:-1] and "\n" not in head else "\n"
        text: TextIOWrapper = TextIOWrapper(file, codec, errors, newline)  # type: ignore[arg-type]
        try:
            return self._page(text)
        finally:
            text.detach()  # the file is the caller's to close

    def _page(self, text: TextIOWrapper) -> str:
        number = 0
        while number < self._offset and self._skip_line(text):
            number += 1
        if not self._skip_columns(text):
            return f"[Line {number + 1} ends before column {self._column}.]"
        page: list[str] = []
        size = 0
        while line := text.readline(MAX_PAGE_BYTES + len("\r\n")):
            data = line.encode()
            size += len(data)
            if page and (len(page) == self._limit or size > MAX_PAGE_BYTES):
                return "\n".join([*page, f"[There is more. Read on with offset={number}.]"])
            if len(data.removesuffix(b"\n").removesuffix(b"\r")) > MAX_PAGE_BYTES:
                part = data[:MAX_PAGE_BYTES].decode(errors="ignore")  # drops a character that was cut
                rest = f"offset={number}, column={self._column + len(part)}"
                return f"{number + 1}\t{part}\n[This line goes on. Read on with {rest}.]"
            number += 1
            page.append(f"{number}\t" + line.rstrip("\r\n"))
        if page:
            return "\n".join(page)
        if self._column:
            return f"[Line {number + 1} ends at column {self._column}.]"
        return f"[The file ends at line {number}.]" if number else "[The file is empty.]"

    def _skip_line(self, text: TextIOWrapper) -> bool:
        """False at the end of the file."""
        first = piece = self._piece(text, MIB)
        while piece and not piece.endswith("\n"):
            piece = self._piece(text, MIB)
        return bool(first)

    def _skip_columns(self, text: TextIOWrapper) -> bool:
        """False if the line is too short."""
        left = self._column
        while left:
            piece = self._piece(text, min(left, MIB))
            if not piece or piece.endswith("\n"):
                return False
            left -= len(piece)
        return True

    def _piece(self, text: TextIOWrapper, most: int) -> str:
        if time.monotonic() > self._deadline:
            raise Failure(f"Read timed out after {self._call.timeout_sec:g} s")
        return text.readline(most)
