"""The host's end of a connection that a command has opened. `guest/relay.py` describes the messages."""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable

from anyio import BrokenResourceError, EndOfStream
from anyio.abc import ByteStream

from sandbox.guest.stream_limits import CHUNK, WINDOW


class GuestStream(ByteStream):
    def __init__(
        self, tell: Callable[[str, object], None], before_data: Callable[[], Awaitable[None]]
    ) -> None:
        """`tell` sends the guest a message. `before_data` is awaited before any that has data."""
        self._tell, self._before_data = tell, before_data
        self._unread, self._returned, self._credit = bytearray(), b"", WINDOW
        self._has_ended = self._is_closed = False
        self._readable, self._writable = asyncio.Event(), asyncio.Event()
        self.is_waiting = asyncio.Event()
        """Set while the reader has dealt with all that the guest has sent."""

    def take(self, kind: object, value: object) -> None:
        """Takes a message from the guest. Raises ValueError if it breaks the rules."""
        match kind, value:
            case "data", str(text) if len(text) <= 2 * CHUNK:
                self._unread += b64decode(text, validate=True)
                if len(self._unread) > WINDOW:
                    raise ValueError("more data than was acknowledged")
            case "ack", int(count) if 0 <= count <= WINDOW - self._credit:
                self._credit += count
            case "end" | "close", _:
                self._has_ended, self._is_closed = True, self._is_closed or kind == "close"
            case _:
                raise ValueError("not a message of a stream")
        self._writable.set()
        if kind != "ack":
            self.is_waiting.clear()
            self._readable.set()

    def put_back(self, data: bytes) -> None:
        """The next `receive` starts with this."""
        self._returned = data + self._returned

    async def receive(self, max_bytes: int = CHUNK) -> bytes:
        if self._returned:
            data, self._returned = self._returned[:max_bytes], self._returned[max_bytes:]
            return data
        while not self._unread:
            if self._has_ended:
                raise EndOfStream
            self._readable.clear()
            self.is_waiting.set()
            await self._readable.wait()
        data = bytes(self._unread[:max_bytes])
        del self._unread[:max_bytes]
        self._tell("ack", len(data))
        return data

    async def send(self, item: bytes) -> None:
        rest = memoryview(item)
        while rest:
            while not (self._credit or self._is_closed):
                self._writable.clear()
                await self._writable.wait()
            if self._is_closed:
                raise BrokenResourceError
            await self._before_data()
            size = min(len(rest), self._credit, CHUNK)
            self._credit -= size
            self._tell("data", b64encode(rest[:size]).decode())
            rest = rest[size:]

    async def send_eof(self) -> None:
        self._tell("end", 0)

    async def aclose(self) -> None:
        self._tell("close", 0)
