"""What a trial's commands may connect to, and the connecting itself.

A name is resolved once. Every address that it has is checked, and only those addresses are dialled, so a name
server that changes its answer gains nothing.
"""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import anyio
from anyio.abc import ByteStream
from anyio.streams.tls import TLSStream

from sandbox import addresses, hostnames
from sandbox.proxy.certificates import Authority, verifying_context
from sandbox.proxy.keys import Key

_RESOLVE_SEC = 15
_CONNECT_SEC = 10
_HANDSHAKE_SEC = 30


class Refused(Exception):
    """The proxy will not make a connection. The message tells the agent why."""


class Unreachable(Exception):
    """A host that may be reached did not answer as it should."""


class Route(NamedTuple):
    """A host that may be reached, as `HOST:PORT`, with the addresses that were checked."""

    host: str
    addresses: Sequence[str]

    @property
    def name(self) -> str:
        return hostnames.bare_name(self.host)

    @property
    def port(self) -> int:
        return hostnames.split(self.host)[1][0]


async def resolve(name: str) -> Sequence[str]:
    found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


@dataclass(frozen=True)
class Network:
    """Shared by a trial's sandboxes."""

    ceiling: Sequence[str]
    """All the hosts that may be granted."""
    allowed: Sequence[str] = ()
    """Those that the user named. Only they get keys, and only those with no wildcard may be private."""
    keys: Mapping[str, Key] = field(default_factory=dict)
    is_offline: bool = False
    """True in a replay."""
    gateway: Callable[[], str] | None = None
    """Gives the URL of the harness's own server for model calls, if commands may use it. It is no host."""
    resolve: Callable[[str], Awaitable[Sequence[str]]] = resolve
    dial: Callable[[str, int], Awaitable[ByteStream]] = anyio.connect_tcp

    @cached_property
    def authority(self) -> Authority:
        return Authority()

    def key_for(self, host: str) -> Key | None:
        """A key for `HOST:PORT` comes before one for `HOST`."""
        if not hostnames.allows(self.allowed, host):  # or a stranger's scenario could spend the key
            return None
        matching = (key for each, key in self.keys.items() if hostnames.allows([each], host))
        return self.keys.get(host) or next(matching, None)

    async def route(self, host: str) -> Route:
        """Checks where a granted `HOST:PORT` leads. It connects to nothing."""
        name = hostnames.bare_name(host)
        if self.is_offline:
            raise Refused(f"A replay contacts no host, and has no stored result for this use of {host}.")
        if not addresses.is_well_formed(name):
            raise Refused(f"{host} is neither a name nor an IP address in its usual form.")
        found = [name] if addresses.literal(name) else await self._addresses_of(name)
        if any(map(addresses.is_link_local, found)):
            raise Refused(f"{host} leads to a link-local or metadata address, which no agent may reach.")
        by_name = (each for each in self.allowed if not each.startswith("*."))
        if not (all(map(addresses.is_public, found)) or hostnames.allows(by_name, host)):
            raise Refused(f"{host} leads to a private address, and the user has not allowed it by name.")
        return Route(host, found)

    async def connect(self, route: Route, tls: bool = False) -> ByteStream:
        stream = await self._first_to_answer(route)
        if not tls:
            return stream
        try:
            async with asyncio.timeout(_HANDSHAKE_SEC):
                return await TLSStream.wrap(
                    stream, hostname=route.name, ssl_context=verifying_context(), standard_compatible=False
                )
        except BaseException as error:
            await stream.aclose()
            if isinstance(error, ssl.SSLCertVerificationError):
                raise Unreachable(
                    f"The certificate of {route.host} is not valid: {error.verify_message.rstrip('.')}."
                ) from None
            if isinstance(error, OSError | anyio.BrokenResourceError | anyio.EndOfStream):
                raise Unreachable(f"{route.host} did not complete a TLS handshake.") from None
            raise

    async def _addresses_of(self, name: str) -> list[str]:
        try:
            return list(dict.fromkeys(await asyncio.wait_for(self.resolve(name), _RESOLVE_SEC)))
        except (OSError, UnicodeError):
            raise Unreachable(f"No address was found for {name}.") from None

    async def _first_to_answer(self, route: Route) -> ByteStream:
        for address in route.addresses:
            with suppress(OSError):
                return await asyncio.wait_for(self.dial(address, route.port), _CONNECT_SEC)
        raise Unreachable(f"{route.host} is granted, but did not accept a connection.")
