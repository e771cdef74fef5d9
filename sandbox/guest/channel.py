"""JSON lines to and from the host, on standard input and output."""

import os
from collections import deque
from collections.abc import Callable

from .lean import Any, from_json, to_json

Message = dict[str, Any]


class Channel:
    descriptor = 0

    def __init__(self) -> None:
        self.waiting: deque[Message] = deque()
        self.on_stream: Callable[[Any], None] = lambda message: None
        """Takes the messages of `relay.py`, which never wait."""
        self.on_renamed: Callable[[str, int], object] = lambda call, code: None
        self._partial = bytearray()

    def fill(self) -> None:
        """Reads once from the host. If it has gone, the guest exits, and the kernel ends every process."""
        data = os.read(self.descriptor, 1 << 16)
        if not data:
            os._exit(0)
        self._partial += data
        if b"\n" in data:
            *lines, self._partial = self._partial.split(b"\n")
            for message in map(from_json, lines):
                if "stream" in message:
                    self.on_stream(message["stream"])
                elif "renamed" in message:
                    self.on_renamed(*message["renamed"])
                else:
                    self.waiting.append(message)

    def receive(self) -> Message:
        while not self.waiting:
            self.fill()
        return self.waiting.popleft()

    def send(self, message: Message) -> None:
        data = memoryview(to_json(message) + b"\n")
        while data:
            data = data[os.write(1, data) :]
