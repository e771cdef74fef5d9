import socket

import pytest

from tests.harness.tools.web.sites import Site


@pytest.fixture(autouse=True)
def serve(monkeypatch):
    """Starts sites. Even with a broken guard, this process can reach only them, and can look up no name."""
    sites, strays, connect, look_up = [], [], socket.socket.connect, socket.getaddrinfo

    def fenced_connect(self, address):
        if self.family != socket.AF_UNIX and address not in [site.server_address for site in sites]:
            strays.append(address)
            raise ConnectionRefusedError("not one of the test's own servers")
        return connect(self, address)

    def numbers_only(host, port, family=0, type=0, proto=0, flags=0):
        return look_up(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

    def start(*arguments, **options):
        sites.append(site := Site(*arguments, **options))
        site.start()
        return site

    monkeypatch.setattr(socket.socket, "connect", fenced_connect)
    monkeypatch.setattr(socket, "getaddrinfo", numbers_only)
    yield start
    for site in sites:
        site.shutdown()
        site.server_close()
    assert not strays
