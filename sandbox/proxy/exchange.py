"""Serves one connection of a command: learns where it is meant to go, and takes it there if it may."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

import anyio
import h11
from anyio.abc import ByteStream
from anyio.streams.tls import TLSStream

from sandbox import addresses, hostnames
from sandbox.errors import GrantError
from sandbox.proxy import http
from sandbox.proxy.http import BROKEN, Peer
from sandbox.proxy.network import Network, Refused, Route, Unreachable
from sandbox.proxy.streams import GuestStream

_URL = re.compile(r"(?:(https?)://)?([^/?#*]+)([^#]*)", re.IGNORECASE)
_TLS_HANDSHAKE = b"\x16"


class BadRequest(Exception):
    pass


_STATUSES = {
    BadRequest: HTTPStatus.BAD_REQUEST,
    Refused: HTTPStatus.FORBIDDEN,
    Unreachable: HTTPStatus.BAD_GATEWAY,
}


class Exchange:
    def __init__(
        self,
        stream: GuestStream,
        network: Network,
        admit: Callable[[str], Awaitable[Route]],
        tell_agent: Callable[[str], None],
    ) -> None:
        """`admit` is given `HOST:PORT`, and raises unless the command may connect to it."""
        self._stream, self._network, self._admit, self._tell_agent = stream, network, admit, tell_agent
        self._client: Peer | None = None
        """Set while the client waits for an HTTP response."""

    async def serve(self, host: str | None) -> None:
        """`host` is what the listener stands for. With none, the client is using it as an HTTP proxy."""
        with suppress(*BROKEN):
            try:
                await (self._tunnel(await self._admit(host)) if host else self._as_proxy())
            except (BadRequest, Refused, Unreachable) as error:
                self._tell_agent(str(error))
                if self._client:
                    await self._client.fail(_STATUSES[type(error)], str(error))

    async def serve_gateway(self) -> None:
        """Forwards a request to the gateway, under its URL's secret path, which no command learns."""
        assert self._network.gateway
        url, client = urlsplit(self._network.gateway()), Peer(self._stream, h11.SERVER)
        with suppress(*BROKEN, Unreachable):
            request = await client.request()
            path = b"%b/%b" % (url.path.encode(), request.target.removeprefix(b"/"))
            async with await anyio.connect_tcp(str(url.hostname), url.port or 0) as server:
                await http.forward(client, request, url.netloc, path, server, None)

    async def _as_proxy(self) -> None:
        client = self._client = Peer(self._stream, h11.SERVER)
        request = await client.request()
        is_tunnel, url = request.method == b"CONNECT", _URL.fullmatch(request.target.decode())
        if not url or bool(url[1]) == is_tunnel:
            raise BadRequest("The proxy takes CONNECT HOST:PORT, or a request for a whole HTTP URL.")
        tls = is_tunnel or url[1].lower() == "https"
        try:
            name, ports = hostnames.split(hostnames.normalise_host(url[2]))
        except GrantError:
            raise BadRequest("The proxy was asked for a host whose name is not valid.") from None
        route = await self._admit(f"{name}:{ports[-1 if tls else 0]}")
        if is_tunnel:
            await self._tunnel(route)
        else:
            await self._forward(client, request, route, f"/{url[3].removeprefix('/')}".encode(), tls)

    async def _tunnel(self, route: Route) -> None:
        if self._network.key_for(route.host):
            await self._confirm()
            await self._intercept(route)
            return
        async with await self._network.connect(route) as upstream:
            await self._confirm()
            await asyncio.gather(_copy(self._stream, upstream), _copy(upstream, self._stream))

    async def _confirm(self) -> None:
        """Answers a CONNECT, if there was one."""
        if client := self._client:
            self._stream.put_back(client.parser.trailing_data[0])
            await client.send(h11.Response(status_code=200, reason="Connection established", headers=[]))
            self._client = None

    async def _intercept(self, route: Route) -> None:
        """Reads the request inside a tunnel, in order to add a key to it."""
        self._stream.put_back(start := await self._stream.receive())
        inside: ByteStream = self._stream
        if tls := start.startswith(_TLS_HANDSHAKE):
            context = self._network.authority.context_for(route.name)
            inside = await TLSStream.wrap(
                inside, server_side=True, ssl_context=context, standard_compatible=False
            )
        client = self._client = Peer(inside, h11.SERVER)
        request = await client.request()
        if request.method == b"CONNECT" or not request.target.startswith(b"/"):
            raise BadRequest(f"A request to {route.host} must be for a path.")
        await self._forward(client, request, route, request.target, tls)

    async def _forward(
        self, client: Peer, request: h11.Request, route: Route, path: bytes, tls: bool
    ) -> None:
        key = self._network.key_for(route.host)
        if key and not tls and any(map(addresses.is_public, route.addresses)):
            self._tell_agent(f"The key for {route.name} is added only to HTTPS requests.")
            key = None
        authority = route.host.removesuffix(":443" if tls else ":80")
        async with await self._network.connect(route, tls) as upstream:
            await http.forward(client, request, authority, path, upstream, key)


async def _copy(source: ByteStream, sink: ByteStream) -> None:
    with suppress(*BROKEN):
        while True:
            await sink.send(await source.receive())
    with suppress(*BROKEN):
        await sink.send_eof()
