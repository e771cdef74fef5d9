"""Which IP addresses are public, private or out of bounds. Nothing here reaches the network."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# `is_global` differs between Python's patch releases, so the ranges that it has misjudged are listed too.
_NOT_PUBLIC = tuple(
    map(
        ip_network,
        (
            *("192.0.0.0/24", "192.88.99.0/24", "224.0.0.0/4"),
            *("2001::/23", "2002::/16"),  # Teredo and 6to4, which lead to any IPv4 address
            "3fff::/20",
        ),
    )
)
# The metadata services of Azure, Alibaba, Oracle, AWS and Google that are not at a link-local address.
_METADATA = frozenset(
    map(ip_address, ("168.63.129.16", "100.100.100.200", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"))
)
_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# The mapped, compatible, translated and NAT64 forms, each of which ends in an IPv4 address.
_ENDS_IN_IPV4 = (_NAT64, *map(ip_network, ("::ffff:0:0/96", "::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48")))
# A browser or a C library takes 0x7f.1 and 2130706433 for addresses.
_ENDS_IN_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)\.*$", re.IGNORECASE)


def literal(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_well_formed(host: str) -> bool:
    """Whether it is a name, or an address in its usual form."""
    is_name = re.fullmatch(r"[\w.-]+", host, re.ASCII) and not _ENDS_IN_NUMBER.search(host)
    return bool(is_name or literal(host))


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((ip := literal(host)) and ip.is_loopback)


def is_public(address: str) -> bool:
    if (ip := literal(address)) is None or "%" in address:
        return False
    if ip in _NAT64:  # how a network with only IPv6 reaches the rest
        ip = _last_32_bits(ip)
    if ip.version == 6 and ip not in _UNICAST:  # which leaves out the mapped and compatible forms of IPv4
        return False
    return ip.is_global and ip not in _METADATA and not any(ip in network for network in _NOT_PUBLIC)


def is_link_local(address: str) -> bool:
    """Whether it is, or leads to, a link-local address or a cloud's metadata service."""
    if (ip := literal(address)) is None:
        return False
    forms = [ip]
    if isinstance(ip, IPv6Address):
        forms += filter(None, [ip.sixtofour, *(ip.teredo or ())])
        forms += [_last_32_bits(ip)] if any(ip in network for network in _ENDS_IN_IPV4) else []
    return "%" in address or any(each.is_link_local or each in _METADATA for each in forms)


def _last_32_bits(ip: IPv4Address | IPv6Address) -> IPv4Address:
    return IPv4Address(int(ip) & 0xFFFFFFFF)
