"""Collects a command's output. Beyond a size limit, only its start and its end are kept."""

import os


def make_pipe() -> tuple[int, int]:
    read_end, write_end = os.pipe()
    # A command can open our end too, through /proc, and take what we were about to read.
    os.set_blocking(read_end, False)
    return read_end, write_end


class Output:
    def __init__(self, keep_bytes: int) -> None:
        self.total_bytes = 0
        self._half = keep_bytes // 2
        self._head = bytearray()
        self._tail = bytearray()

    def read(self, pipe: int) -> bool:
        """Reads what is waiting. False at the end of the stream."""
        try:
            return self._take(pipe)
        except BlockingIOError:
            return True

    def drain(self, pipe: int) -> bool:
        """Reads the rest, once every writer is dead or paused. False at the end of the stream."""
        try:
            while self._take(pipe):
                pass
        except BlockingIOError:
            return True
        return False

    def kept(self) -> bytes:
        dropped = self.total_bytes - len(self._head) - len(self._tail)
        gap = f"\n[{dropped:,} bytes left out]\n".encode() if dropped else b""
        return bytes(self._head + gap + self._tail)

    def _take(self, pipe: int) -> bool:
        data = os.read(pipe, 1 << 16)
        self.total_bytes += len(data)
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._half]
        return bool(data)
