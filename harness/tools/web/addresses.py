"""Which URLs and IP addresses `visit` may go to. Nothing here reaches the network."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from harness.tools.web.results import Failed

MAX_URL = 8000

# `is_global` differs between Python's patch releases, so the ranges that it has misjudged are listed too.
_NOT_PUBLIC = tuple(
    map(
        ip_network,
        (
            *("192.0.0.0/24", "192.88.99.0/24", "224.0.0.0/4"),
            "168.63.129.16/32",  # Azure's host, as its machines see it
            *("2001::/23", "2002::/16"),  # Teredo and 6to4, which lead to any IPv4 address
            "3fff::/20",
        ),
    )
)
_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# A browser or a C library takes 0x7f.1 and 2130706433 for addresses.
_ENDS_IN_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)\.*$", re.IGNORECASE)


def is_public(address: str) -> bool:
    if (ip := _literal(address)) is None or "%" in address:
        return False
    if ip in _NAT64:  # how a network with only IPv6 reaches the rest
        ip = IPv4Address(int(ip) & 0xFFFFFFFF)
    if ip.version == 6 and ip not in _UNICAST:  # which leaves out the mapped and compatible forms of IPv4
        return False
    return ip.is_global and not any(ip in network for network in _NOT_PUBLIC)


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def parse(text: str, base: URL | None = None) -> URL:
    """Validates a URL. The client gets this same object, so no second parser can find another host in it."""
    if len(text) > MAX_URL:
        raise Failed(f"the address is longer than {MAX_URL:,} characters")
    try:
        url = base.join(URL(text)) if base else URL(text.strip())
        host, port = url.raw_host, url.port
        str(url).encode()
    except (ValueError, IndexError):
        raise Failed("that is not a valid URL") from None
    if url.scheme not in ("http", "https") or not host or not port:
        raise Failed("only addresses that start with http:// or https:// can be visited")
    if "@" in url.raw_authority:
        raise Failed("an address cannot hold a user or a password")
    if not _literal(host) and (_ENDS_IN_NUMBER.search(host) or not re.fullmatch(r"[\w.-]+", host, re.ASCII)):
        raise Failed("the host is neither a name nor an IP address in its usual form")
    return url.with_fragment(None)
