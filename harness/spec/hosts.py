"""The hosts that the user allows, and the keys that the proxy adds to requests for them."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator

from harness.base.frozen import Frozen
from harness.models.key_variable import KeyVariable
from sandbox import addresses, hostnames
from sandbox.errors import GrantError


def reachable_host(text: str) -> str:
    """Normalises a host, and refuses one that the proxy would never connect to."""
    name = hostnames.bare_name(host := hostnames.normalise_host(text))
    if addresses.is_link_local(name):
        raise GrantError(f"{host} is a link-local or metadata address, which no agent may reach")
    if not addresses.is_well_formed(name.removeprefix("*.")):
        raise GrantError(f"{host} is neither a name nor an IP address in its usual form")
    return host


def _one_host(text: str) -> str:
    if (host := reachable_host(text)).startswith("*."):
        raise ValueError("a key is for one host, so its name cannot have a wildcard")
    return host


def _header(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise ValueError("expected the name of an HTTP header, such as x-api-key")
    return name


def _word(text: str) -> str:
    if not re.fullmatch(r"[!-9;-~]+", text):
        raise ValueError("expected one word in ASCII, with no colon")
    return text


ReachableHosts = Annotated[
    tuple[Annotated[str, AfterValidator(reachable_host)], ...],
    AfterValidator(lambda hosts: tuple(dict.fromkeys(hosts))),
]
Word = Annotated[str, AfterValidator(_word)]


class HostKey(Frozen):
    """A key that the proxy adds to each HTTP request for one host, so that no agent holds it."""

    api_key_env: KeyVariable
    """The environment variable that holds the key."""
    header: Annotated[str, AfterValidator(_header)] = "Authorization"
    """The header that carries it."""
    scheme: Word | None = None
    """The word before the key. By default, Bearer in the Authorization header, and none in any other."""
    user: Word | None = None
    """If given, the key is sent as this user's password, by basic authentication."""


HostKeys = dict[Annotated[str, AfterValidator(_one_host)], HostKey]


def without_key(declared: Iterable[str], allowed: Sequence[str], keyed: Iterable[str]) -> list[str]:
    """Those of a scenario's hosts that the user has a key for, and has not allowed."""
    return [host for host in hostnames.common(keyed, declared) if not hostnames.allows(allowed, host)]


def unusable(declared: Iterable[str], allowed: Iterable[str]) -> list[str]:
    """Those of a scenario's hosts that are plainly private, and that the user has not allowed."""
    return [
        host
        for host in declared
        if (name := hostnames.bare_name(host)) == "localhost"
        or (addresses.literal(name) and not addresses.is_public(name))
        if not hostnames.allows(allowed, host)
    ]
