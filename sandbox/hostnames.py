"""The hosts that a grant can name: `HOST` or `HOST:PORT`, where HOST may start with `*.`.

A host with no port stands for the ports of HTTP and HTTPS. `*.example.com` stands for every name under
example.com, and not for example.com itself.
"""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress

from yarl import URL

from sandbox.errors import GrantError

DEFAULT_PORTS = (80, 443)
_ENTRY = re.compile(r"(\*\.)?(\[[0-9a-fA-F:.]+\]|[\w-]+(?:\.[\w-]+)*)\.?(?::([0-9]{1,5}))?")


def normalise_host(text: str) -> str:
    """One spelling for each host: lower case, in ASCII, and with no final dot."""
    if (found := _ENTRY.fullmatch(text.strip()) if len(text) < 300 else None) is not None:
        wildcard, name, port = found.groups("")
        with suppress(ValueError):
            if name.startswith("["):
                name = f"[{ipaddress.IPv6Address(name[1:-1])}]"
            else:
                name = URL.build(host=name).raw_host or ""
            if 0 < int(port or 1) < 1 << 16 and not (wildcard and _is_address(name)):
                return f"{wildcard}{name}{f':{int(port)}' if port else ''}"
    raise GrantError(
        f"{text[:80]!r} is not a host. Write HOST, HOST:PORT or *.DOMAIN, with no scheme or path, "
        "such as pypi.org or localhost:5432"
    )


def _is_address(name: str) -> bool:
    return name.startswith("[") or name.rpartition(".")[2].isdigit()


def split(host: str) -> tuple[str, tuple[int, ...]]:
    """A normalised host's name, and the ports that it stands for."""
    name, _, port = host.rpartition(":")
    return (name, (int(port),)) if name and port.isdigit() else (host, DEFAULT_PORTS)


def bare_name(host: str) -> str:
    """A normalised host's name or address, with no port or brackets."""
    return split(host)[0].strip("[]")


def allows(granted: Iterable[str], host: str) -> bool:
    """Whether the granted hosts include all that `host` stands for."""
    name, ports = split(host)
    open_ports = {port for each, its in map(split, granted) if _includes(each, name) for port in its}
    return open_ports.issuperset(ports)


def common(ours: Iterable[str], theirs: Iterable[str]) -> tuple[str, ...]:
    """Hosts that stand for exactly what both lists allow, in the order of the first."""
    others = [split(host) for host in theirs]
    found = []
    for name, ports in map(split, ours):
        for other, other_ports in others:
            inner = name if _includes(other, name) else other if _includes(name, other) else None
            shared = tuple(port for port in ports if port in other_ports)
            if inner:
                found += [inner] if shared == DEFAULT_PORTS else [f"{inner}:{port}" for port in shared]
    return tuple(dict.fromkeys(found))


def _includes(outer: str, name: str) -> bool:
    return name == outer or (outer.startswith("*.") and name.endswith(outer[1:]))
