"""Listens on the sandbox's loopback, and carries each connection to the host's proxy. It decides nothing.

A connection is a *stream* of messages on the channel, each `{"stream": [ID, KIND, VALUE]}`. The kinds are
open, data, ack, end and close. A side waits for acks, so a slow reader slows the writer and fills no memory.
"""

import _socket
import select
import time
from binascii import a2b_base64, b2a_base64
from contextlib import suppress

from .channel import Channel
from .lean import Any
from .stream_limits import CHUNK, MAX_STREAMS, WINDOW

_SETTLE_SEC = 5


class _Stream:
    def __init__(self, id: int, socket: _socket.socket) -> None:
        self.id, self.socket = id, socket
        self.unwritten, self.credit = bytearray(), WINDOW
        self.is_reading = self.is_writing = True
        self.host_has_ended = self.host_has_closed = False


class Relay:
    def __init__(self, channel: Channel, listeners: list[tuple[str, int, bool]]) -> None:
        """Each listener is an address, a port, and whether it gives way to a command that wants that port."""
        self._channel, self._epoll = channel, select.epoll()
        self.descriptor = self._epoll.fileno()
        """It is readable when `serve` has work."""
        self._listeners: dict[int, tuple[int, _socket.socket]] = {}
        self._giving_way: dict[int, list[int]] = {}
        self._streams: dict[int, _Stream] = {}
        self._by_descriptor: dict[int, _Stream] = {}
        self._watched: dict[int, int] = {}
        self._opened = 0
        channel.on_stream = self._take
        for index, (address, port, gives_way) in enumerate(listeners):
            with suppress(OSError):  # there is no IPv6, or an earlier listener has the address
                socket = _socket.socket(_socket.AF_INET6 if ":" in address else _socket.AF_INET)
                socket.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
                socket.bind((address, port))
                socket.listen(1024)
                socket.setblocking(False)
                self._listeners[socket.fileno()] = index, socket
                if gives_way:
                    self._giving_way.setdefault(port, []).append(socket.fileno())
        self._watch_listeners()

    def give_way(self, port: int) -> None:
        for descriptor in self._giving_way.pop(port, ()):
            self._watch(descriptor, 0)
            self._listeners.pop(descriptor)[1].close()

    def serve(self) -> bool:
        """Does what can be done without waiting. False if that was nothing."""
        ready = self._epoll.poll(0)
        for descriptor, _ in ready:
            if stream := self._by_descriptor.get(descriptor):
                self._move(stream, may_read=True)
            elif descriptor in self._listeners and len(self._streams) < MAX_STREAMS:
                self._accept(*self._listeners[descriptor])
        return bool(ready)

    def settle(self, has_background: bool) -> None:
        """Passes on what a command sent before it ended, so that its own call answers for it."""
        deadline = time.monotonic() + _SETTLE_SEC
        while (left_sec := deadline - time.monotonic()) > 0:
            if self.serve():
                continue
            if has_background or not any(stream.is_reading for stream in self._streams.values()):
                break
            readable, _, _ = select.select([Channel.descriptor, self.descriptor], [], [], left_sec)
            if Channel.descriptor in readable:
                self._channel.fill()
        if not has_background:
            for stream in list(self._streams.values()):
                self._close(stream)

    def _accept(self, index: int, listener: _socket.socket) -> None:
        with suppress(OSError):
            socket = _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
            socket.setblocking(False)
            socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
            self._opened += 1
            stream = _Stream(self._opened, socket)
            self._streams[stream.id] = self._by_descriptor[socket.fileno()] = stream
            self._send(stream, "open", index)
            self._watch_listeners()
            self._move(stream, may_read=True)

    def _take(self, message: list[Any]) -> None:
        id, kind, value = message
        if not (stream := self._streams.get(id)):
            return
        if kind == "data":
            stream.unwritten += a2b_base64(value)
        elif kind == "ack":
            stream.credit += value
        else:
            stream.host_has_ended, stream.host_has_closed = True, kind == "close"
        self._move(stream, may_read=False)

    def _move(self, stream: _Stream, may_read: bool) -> None:
        try:
            with suppress(BlockingIOError):
                self._write(stream)
            with suppress(BlockingIOError):
                if may_read:
                    self._read(stream)
        except OSError:
            stream.is_reading = stream.is_writing = False
        if not (stream.is_reading or stream.is_writing):
            self._close(stream)
            return
        wants_input = stream.is_reading and (stream.credit or stream.host_has_closed)
        events = (select.EPOLLIN if wants_input else 0) | (select.EPOLLOUT if stream.unwritten else 0)
        self._watch(stream.socket.fileno(), events)

    def _write(self, stream: _Stream) -> None:
        if stream.unwritten:
            count = stream.socket.send(stream.unwritten, _socket.MSG_NOSIGNAL)
            del stream.unwritten[:count]
            self._send(stream, "ack", count)
        if stream.host_has_ended and stream.is_writing and not stream.unwritten:
            stream.is_writing = False
            stream.socket.shutdown(_socket.SHUT_WR)

    def _read(self, stream: _Stream) -> None:
        # What the host no longer wants is read and dropped. To close on it would reset the connection, and
        # the client could lose the reply.
        size = CHUNK if stream.host_has_closed else min(CHUNK, stream.credit)
        if not (stream.is_reading and size):
            return
        if not (data := stream.socket.recv(size)):
            stream.is_reading = False
            self._send(stream, "end")
        elif not stream.host_has_closed:
            stream.credit -= len(data)
            self._send(stream, "data", b2a_base64(data, newline=False).decode())

    def _close(self, stream: _Stream) -> None:
        self._watch(stream.socket.fileno(), 0)
        del self._streams[stream.id], self._by_descriptor[stream.socket.fileno()]
        stream.socket.close()
        self._send(stream, "close")
        self._watch_listeners()

    def _send(self, stream: _Stream, kind: str, value: object = 0) -> None:
        self._channel.send({"stream": [stream.id, kind, value]})

    def _watch_listeners(self) -> None:
        for descriptor in self._listeners:
            self._watch(descriptor, select.EPOLLIN if len(self._streams) < MAX_STREAMS else 0)

    def _watch(self, descriptor: int, events: int) -> None:
        """With no events it is unregistered, since epoll would still report a hang-up, without end."""
        if events != (before := self._watched.get(descriptor, 0)):
            self._watched[descriptor] = events
            if before:
                self._epoll.unregister(descriptor)
            if events:
                self._epoll.register(descriptor, events)
