"""Sends a request on to the model's real server."""

import ipaddress
import os
import ssl
import urllib.request
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, suppress

import aiohttp
import certifi
from yarl import URL

from harness.base.errors import AgentError, InputError
from harness.run.agents.gateway.answer import Answer, Headers
from harness.run.agents.gateway.rules import Gateway

_OF_ONE_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer", "upgrade"}
    | {"host", "expect", "transfer-encoding", "content-length", "content-encoding", "accept-encoding"}
)
_FROM_UNTRUSTED = ("accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta")
_CA_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "REQUESTS_CA_BUNDLE")
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=60)
"""How long to wait for a reply is the program's choice."""


class Upstream:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        # `trust_env` would also send passwords from .netrc, so the proxy is chosen by hand.
        self.client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_trusted(os.environ | dict(gateway.variables))),
            timeout=_TIMEOUT,
            cookie_jar=aiohttp.DummyCookieJar(),
            max_field_size=1 << 16,
        )

    def send(
        self, method: str, target: str, headers: Mapping[str, str], content: bytes | None
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """`target` is the path and the query. A redirect is not followed, since it would take the key."""
        upstream, key = self._gateway.upstream, self._gateway.key
        base = URL(upstream if isinstance(upstream, str) else upstream(headers))
        url = (base / URL(target).path.lstrip("/")).with_query(URL(target).query).update_query(base.query)
        sent = {name: value for name, value in headers.items() if name not in _OF_ONE_HOP}
        if key:
            sent = {name: value for name, value in sent.items() if name in _FROM_UNTRUSTED}
            sent[key.header[0].decode()] = key.header[1].decode()
        if content is not None:
            sent["content-type"] = "application/json"
        proxy = _proxy_for(url, self._gateway.variables)
        return self.client.request(
            method, url, headers=sent, data=content, proxy=proxy, allow_redirects=False
        )

    async def pass_back(self, response: aiohttp.ClientResponse, answer: Answer) -> None:
        await answer.whole(response.status, self.headers_of(response), self.masked(await response.read()))

    def masked(self, data: bytes) -> bytes:
        return self._gateway.key.masked(data) if self._gateway.key else data

    def headers_of(self, response: aiohttp.ClientResponse) -> Headers:
        """The headers for the program. With a `location`, it could follow a redirect around the gateway."""
        dropped = _OF_ONE_HOP | {"location", "alt-svc", "date", "server", "set-cookie"}
        given = ((name.lower(), value) for name, value in response.raw_headers)
        return [(name, self.masked(value)) for name, value in given if name.decode("latin-1") not in dropped]


def _proxy_for(url: URL, variables: Mapping[str, str]) -> str | None:
    with suppress(ValueError):
        if url.host == "localhost" or ipaddress.ip_address(url.host or "").is_loopback:
            return None
    own = {name[:-6].lower(): value for name, value in variables.items() if name.lower().endswith("_proxy")}
    proxies, host = urllib.request.getproxies() | own, f"{url.host}:{url.port}"
    is_direct = urllib.request.proxy_bypass_environment(host, own)  # type: ignore[attr-defined]
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_direct or urllib.request.proxy_bypass(host):
        return None
    if "://" in proxy and not proxy.lower().startswith(("http://", "https://")):
        raise AgentError("The harness can reach a model only by an HTTP proxy. Set HTTPS_PROXY to one.")
    return proxy if "://" in proxy else f"http://{proxy}"


def _trusted(variables: Mapping[str, str]) -> ssl.SSLContext:
    """Trusts what the program would: the usual authorities, and those that its variables add."""
    context = ssl.create_default_context()
    if not context.cert_store_stats()["x509_ca"]:
        context.load_verify_locations(certifi.where())
    for name in filter(variables.get, _CA_VARIABLES):
        try:
            context.load_verify_locations(variables[name])
        except OSError as error:
            raise InputError(f"No certificate could be read from the file that {name} names.") from error
    return context
