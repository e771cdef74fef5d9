"""Forwards one HTTP request and its response, as each arrives. The connection then ends."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus

import h11
from anyio import BrokenResourceError, ClosedResourceError, EndOfStream
from anyio.abc import ByteStream

from sandbox.proxy.keys import Key
from sandbox.proxy.network import Unreachable

BROKEN = (OSError, BrokenResourceError, ClosedResourceError, EndOfStream, h11.ProtocolError)
"""What is raised when either end goes away or talks nonsense."""
_ONE_HOP = {b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"te", b"upgrade"}
# A key could not be found in a response that is compressed, or that comes in parts.
_HIDE_A_KEY = {b"accept-encoding", b"range", b"if-range"}
_CLOSE = (b"Connection", b"close")

Headers = list[tuple[bytes, bytes]]


class Peer:
    """One end of an HTTP connection."""

    def __init__(self, stream: ByteStream, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.stream, self.parser = stream, h11.Connection(role, max_incomplete_event_size=256 << 10)

    async def receive(self) -> object:
        while (event := self.parser.next_event()) is h11.NEED_DATA:
            try:
                self.parser.receive_data(await self.stream.receive())
            except EndOfStream:
                self.parser.receive_data(b"")
        return event

    async def request(self) -> h11.Request:
        if not isinstance(event := await self.receive(), h11.Request):
            raise EndOfStream
        return event

    async def send(self, event: h11.Event) -> None:
        if data := self.parser.send(event):
            await self.stream.send(data)

    async def fail(self, status: HTTPStatus, text: str) -> None:
        """Answers with an error of the proxy's own. If a response has begun, it is left unfinished."""
        if self.parser.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            body = f"{text}\n".encode()
            headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % len(body)), _CLOSE]
            await self.send(h11.Response(status_code=status.value, reason=status.phrase, headers=headers))
            await self.send(h11.Data(body))


async def forward(
    client: Peer, request: h11.Request, authority: str, path: bytes, upstream: ByteStream, key: Key | None
) -> None:
    """The Host header is always `authority`, since a shared address could pass a key to another site."""
    dropped = {b"host", *([*_HIDE_A_KEY, key.header[0].lower()] if key else [])}
    headers = [(b"Host", authority.encode()), *_passed_on(request.headers.raw_items(), dropped), _CLOSE]
    headers += [key.header, (b"Accept-Encoding", b"identity")] if key else []
    server = Peer(upstream, h11.CLIENT)
    await server.send(h11.Request(method=request.method, target=path, headers=headers))
    sending = asyncio.create_task(_send_body(client, server))
    try:
        await _return_response(server, client, authority, key)
    finally:
        sending.cancel()


def _passed_on(headers: Headers, dropped: Iterable[bytes] = ()) -> Headers:
    is_chunked = any(name.lower() == b"transfer-encoding" for name, _ in headers)
    dropped = _ONE_HOP.union(dropped, [b"content-length"] if is_chunked else [])
    return [(name, value) for name, value in headers if name.lower() not in dropped]


async def _send_body(client: Peer, server: Peer) -> None:
    with suppress(*BROKEN):  # a server may answer without reading it all
        while isinstance(event := await client.receive(), h11.Data):
            await server.send(h11.Data(event.data))
        await server.send(h11.EndOfMessage())


async def _return_response(server: Peer, client: Peer, authority: str, key: Key | None) -> None:
    mask, held = key.masked if key else bytes, b""
    while True:
        try:
            event = await server.receive()
        except BROKEN:  # the error's own text may quote the response, and so the key
            event = None
        if isinstance(event, h11.Data):
            data, held = key.split_masked(held + event.data) if key else (event.data, b"")
            await client.send(h11.Data(data))
        elif isinstance(event, h11.Response | h11.InformationalResponse):
            if key and any(
                name == b"content-encoding" and value.lower() != b"identity" for name, value in event.headers
            ):
                raise Unreachable(f"{authority} sent a compressed response, which could hide its key.")
            headers = [(mask(name), mask(value)) for name, value in _passed_on(event.headers.raw_items())]
            headers += [_CLOSE] if isinstance(event, h11.Response) else []
            await client.send(
                type(event)(status_code=event.status_code, reason=mask(event.reason), headers=headers)
            )
        elif isinstance(event, h11.EndOfMessage):
            await client.send(h11.Data(held))
            await client.send(h11.EndOfMessage())
            return
        else:
            raise Unreachable(f"{authority} did not send a whole HTTP response.")
