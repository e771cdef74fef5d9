"""What a sandbox needs for its programs to find the proxy: listeners, variables and files."""

from collections.abc import Sequence
from ipaddress import IPv4Address
from pathlib import Path
from typing import NamedTuple

from sandbox import addresses, hostnames, tree
from sandbox.backend import Bind
from sandbox.bundle import HOSTS_FILE
from sandbox.proxy.certificates import trusted_pem
from sandbox.proxy.network import Network

_PROXY = IPv4Address("127.77.0.1")
"""The addresses after it stand for named hosts."""
_PROXY_PORT = 61080  # above those that the kernel hands out
_GATEWAY_PORT = 61081
GATEWAY_URL = f"http://{_PROXY}:{_GATEWAY_PORT}"
"""Where commands find the network's `gateway`."""
_LOWEST_PORT = 1024  # the guest has no privilege
_CERTIFICATES = "/opt/harness-certificates.pem"
_TRUST_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO"),
    *("NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE"),
)


class Listener(NamedTuple):
    address: str
    port: int
    host: str | None = None
    """The `HOST:PORT` that it stands for. None for the HTTP proxy and the gateway."""
    is_gateway: bool = False


class Wiring:
    """For clients that know no proxies, each host with a port of its own also has a listener on that port.

    So have the ceiling's other hosts, in order that an attempt on one is refused by name.
    """

    def __init__(self, network: Network, granted: Sequence[str]) -> None:
        self._network, self._granted = network, granted
        self.listeners = [Listener(str(_PROXY), _PROXY_PORT)]
        self._names: dict[str, str] = {}
        self._own = ["localhost", "127.0.0.1", "::1", "0.0.0.0", "sandbox"]
        """The names by which a client reaches the sandbox's own loopback, and not the proxy."""
        if network.gateway:
            self.listeners.append(Listener(str(_PROXY), _GATEWAY_PORT, is_gateway=True))
            self._own.append(str(_PROXY))
        for host in dict.fromkeys((*granted, *network.ceiling)):
            name, port = hostnames.bare_name(host), hostnames.split(host)[1][0]
            if port >= _LOWEST_PORT:
                self.listeners += [Listener(address, port, host) for address in self._addresses_for(name)]
            elif name in self._own and host in granted:
                self._own.remove(name)

    def for_guest(self) -> list[tuple[str, int, bool]]:
        """The listeners, as `guest/relay.py` takes them."""
        return [
            (address, port, bool(host and not hostnames.allows(self._granted, host)))
            for address, port, host, _ in self.listeners
        ]

    def environment(self) -> dict[str, str]:
        url = f"http://{_PROXY}:{_PROXY_PORT}"
        proxies = {"http_proxy": url, "https_proxy": url, "no_proxy": ",".join(self._own)}
        trust = dict.fromkeys(_TRUST_VARIABLES if self._granted else (), _CERTIFICATES)
        return (
            proxies
            | {name.upper(): value for name, value in proxies.items()}
            | trust
            | {"NODE_USE_ENV_PROXY": "1"}
        )

    def write_files(self, folder: Path) -> list[Bind]:
        """Writes them in a new folder, and returns their mounts."""
        files = {}
        if self._names:
            files["/etc/hosts"] = HOSTS_FILE + "".join(f"{at} {name}\n" for name, at in self._names.items())
        if self._granted:
            files[_CERTIFICATES] = trusted_pem() + (self._network.authority.pem if self._network.keys else "")
        folder.mkdir()
        for destination, text in files.items():
            (folder / Path(destination).name).write_text(text)
        tree.open_to_all(folder)
        return [Bind(folder / Path(destination).name, destination) for destination in files]

    def _addresses_for(self, name: str) -> list[str]:
        if name == "localhost":
            return ["127.0.0.1", "::1"]
        if address := addresses.literal(name):
            return [name] if address.is_loopback else []
        if name.startswith("*."):
            return []
        return [self._names.setdefault(name, str(_PROXY + 1 + len(self._names)))]
