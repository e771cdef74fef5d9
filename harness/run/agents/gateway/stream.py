"""Reads and writes server-sent events."""

import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass

from harness.models.wire import Json


@dataclass(frozen=True)
class Event:
    name: bytes = b""
    text: bytes = b""
    data: Json | None = None
    """The text, parsed. It is None for a comment, and for the marker that ends a chat stream."""

    @classmethod
    def of(cls, data: Json | None) -> "Event":
        return cls((data or {}).get("type", "").encode(), data=data)

    def __bytes__(self) -> bytes:
        """Written anew, so that the program reads only what the gateway has read."""
        text = self.text if self.data is None else json.dumps(self.data, separators=(",", ":")).encode()
        name = b"event: %b\n" % self.name if self.name else b""
        return b"%bdata: %b\n\n" % (name, text) if text else b":\n\n"


def is_error(data: Json | None) -> bool:
    """Whether an event or a response reports a failure, which it can do under status 200."""
    return bool(data and (data.get("error") or data.get("type") in ("error", "response.failed")))


async def events_in(chunks: AsyncIterator[bytes]) -> AsyncIterator[tuple[bytes, bytes]]:
    """Each event's name and text."""
    name, lines = b"", []
    async for line in _lines(chunks):
        field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        if field == b"event":
            name = value.strip()
        elif field == b"data":
            lines.append(value.removeprefix(b" "))
        elif not line:
            yield name, b"\n".join(lines)
            name, lines = b"", []
    if lines:
        yield name, b"\n".join(lines)


def parsed(name: bytes, text: bytes) -> Event:
    """Raises ValueError unless the event is one that the gateway can check."""
    if text.strip() in (b"", b"[DONE]"):
        return Event(name, text.strip())
    if not isinstance(data := json.loads(text), dict):
        raise ValueError("an event is not an object")
    return Event(name, data=data)


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    rest = b""
    async for chunk in chunks:
        # A CR at the end is kept back, since an LF may follow it.
        *lines, rest = re.split(rb"\r\n|\n|\r(?!\Z)", rest + chunk)
        for line in lines:
            yield line
    if rest:
        yield rest.removesuffix(b"\r")
