"""Gets a page from a public address, and from nowhere else."""

import asyncio
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from harness.spec.web import VisitLimits
from harness.tools.web import addresses
from harness.tools.web.results import Failed
from sandbox.addresses import is_public

USER_AGENT = "Mozilla/5.0 (compatible; least-privilege-harness)"
HTML = ("text/html", "application/xhtml+xml")

_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "text/html,text/*;q=0.9,*/*;q=0.5",
    "Accept-Encoding": "gzip, deflate",
}
_REDIRECTS = (301, 302, 303, 307, 308)
_PRIVATE = "only public addresses can be visited, and this is not one"


class Download(NamedTuple):
    url: str
    content_type: str
    charset: str | None
    body: bytes
    cut: bool


@dataclass(frozen=True)
class Downloader:
    limits: VisitLimits
    resolver: AbstractResolver | None = None
    allows: Callable[[str], bool] = is_public

    async def get(self, address: str) -> Download:
        """Downloads a page, following redirects, or raises `Failed`."""
        url = addresses.parse(address)
        try:
            async with asyncio.timeout(self.limits.timeout_sec):
                return await self._follow(url)
        except TimeoutError:
            raise Failed(f"the site took more than {self.limits.timeout_sec:g} s") from None

    async def _follow(self, url: URL) -> Download:
        found = await self._hop(url)
        for _ in range(self.limits.redirects):
            if isinstance(found, Download):
                break
            try:
                found = await self._hop(url := addresses.parse(found, url))
            except Failed as failed:
                raise Failed(f"after a redirect, {failed}") from None
        if not isinstance(found, Download):
            raise Failed(f"it redirects more than {self.limits.redirects} times")
        return found

    async def _hop(self, url: URL) -> Download | str:
        """The page, or where it redirects to. Each hop has its own client, so no state carries over."""
        refused: list[str] = []

        def checked_socket(target: tuple[Any, ...]) -> socket.socket:
            """Checks the resolved address of every connection, so DNS cannot swap in a private one."""
            family, kind, protocol, _, (address, *_) = target
            if not self.allows(address):
                refused.append(address)
                raise PermissionError(_PRIVATE)
            return socket.socket(family, kind, protocol)

        try:
            async with (
                aiohttp.ClientSession(
                    connector=aiohttp.TCPConnector(resolver=self.resolver, socket_factory=checked_socket),
                    cookie_jar=aiohttp.DummyCookieJar(),
                    timeout=aiohttp.ClientTimeout(),
                    trust_env=False,  # a proxy would connect for us, unchecked, and .netrc holds passwords
                ) as session,
                session.get(url, headers=_HEADERS, allow_redirects=False) as response,
            ):
                if response.status in _REDIRECTS and "Location" in response.headers:
                    return response.headers["Location"]
                return await self._read(url, response)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            raise Failed(_PRIVATE if refused else _cause(error)) from None

    async def _read(self, url: URL, response: aiohttp.ClientResponse) -> Download:
        if not 200 <= response.status < 300:
            raise Failed(f"the site answered HTTP {response.status}")
        kind = response.content_type if "Content-Type" in response.headers else HTML[0]
        if not kind.startswith("text/") and not kind.endswith(("/json", "+json", "/xml", "+xml")):
            raise Failed(f"it is {kind[:80]!a}, and only HTML and text can be read. Look for a web page")
        body, cut = await read_up_to(response, self.limits.max_bytes)
        if body.startswith(b"%PDF-"):
            raise Failed("it is a PDF, and only HTML and text can be read. Look for a web page")
        return Download(str(url), kind, response.charset, body, cut)


async def read_up_to(response: aiohttp.ClientResponse, max_bytes: int) -> tuple[bytes, bool]:
    """Returns the body, and whether it was cut. The client decompresses only a little more than is read."""
    body = bytearray()
    async for chunk in response.content.iter_chunked(1 << 16):
        body += chunk
        if len(body) > max_bytes:
            break
    return bytes(body[:max_bytes]), len(body) > max_bytes


def _cause(error: Exception) -> str:
    """Describes an error in our own words, since the client's would reveal the host's network."""
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "there is no such host"
    if isinstance(error, aiohttp.ClientSSLError):
        return "no secure connection could be made, or its certificate is not valid"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "the site could not be reached"
    return "the site's answer was broken, or was cut short"
