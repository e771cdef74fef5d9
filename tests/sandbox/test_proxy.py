"""Commands reach their granted hosts, and no others. Every connection here ends on the host's loopback."""

import asyncio
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.guest.stream_limits import WINDOW
from sandbox.proxy.certificates import Authority
from sandbox.proxy.keys import Key
from sandbox.proxy.network import Refused
from sandbox.proxy.streams import GuestStream
from tests.echo_server import PUBLIC, echo_server, fake_network
from tests.sandbox.sandboxes import sh

SECRET = "sk-0123456789/abc"


def python(code):
    return f"python3 -S -c {shlex.quote(code)}"


@pytest.mark.parametrize(
    ("host", "answers", "why"),
    [
        ("db.test:80", ["10.0.0.5"], "private"),
        ("db.test:80", [PUBLIC, "127.0.0.1"], "private"),
        ("db.test:80", ["::ffff:10.0.0.5"], "private"),
        ("db.test:80", ["64:ff9b::a00:5"], "private"),
        ("db.test:80", ["0.0.0.0"], "private"),
        ("named.test:81", ["10.0.0.5"], "private"),
        ("127.0.0.1:80", [], "private"),
        ("named.test:80", [PUBLIC, "169.254.0.9"], "link-local"),
        ("named.test:80", ["::ffff:169.254.0.9"], "link-local"),
        ("named.test:80", ["64:ff9b::a9fe:9"], "link-local"),
        ("named.test:80", ["2002:a9fe:9::"], "link-local"),
        ("named.test:80", ["fe80::1%lo"], "link-local"),
        ("169.254.0.9:80", [], "link-local"),
        ("0x7f.1:80", [PUBLIC], "usual form"),
        ("2130706433:80", [PUBLIC], "usual form"),
    ],
)
async def test_an_address_that_is_not_public_is_refused_before_any_connection(host, answers, why):
    allowed = ["*.test", "named.test", "169.254.0.9"]
    network, dialled = fake_network(allowed, {}, {host.partition(":")[0]: answers}, allowed=allowed)
    with pytest.raises(Refused, match=why):
        await network.connect(await network.route(host))
    assert not dialled


async def test_the_address_that_was_checked_is_the_one_that_is_dialled():
    answers = {"a.test": [PUBLIC], "db.test": ["10.0.0.5"]}
    with echo_server() as server:
        network, dialled = fake_network([], {80: server.port}, answers, allowed=["db.test"])
        routes = [await network.route(f"{name}:80") for name in answers]
        answers["a.test"] = ["127.0.0.1"]
        for route in routes:
            await (await network.connect(route)).aclose()
    assert dialled == [(PUBLIC, 80), ("10.0.0.5", 80)]


@given(st.lists(st.sampled_from([SECRET, SECRET[:5], "s", " ", SECRET[5:]])), st.integers(1, 30))
def test_a_key_is_masked_however_a_response_is_cut(parts, size):
    key, text, passed, held = Key(SECRET), "".join(parts).encode(), b"", b""
    for start in range(0, len(text), size):
        data, held = key.split_masked(held + text[start : start + size])
        passed += data
        assert SECRET.encode().startswith(held)  # nothing else is delayed
    assert passed + held == text.replace(SECRET.encode(), b"*" * len(SECRET))


async def test_a_stream_waits_for_its_reader_and_refuses_a_guest_that_does_not():
    told = []
    stream = GuestStream(lambda kind, value: told.append(value), lambda: asyncio.sleep(0))
    sending = asyncio.create_task(stream.send(bytes(WINDOW + 3)))
    for _ in range(50):
        await asyncio.sleep(0)
    assert (len(told), sending.done()) == (4, False)
    stream.take("ack", 3)
    await sending
    assert told[4:] == ["AAAA"]
    with pytest.raises(ValueError, match="more data"):
        for _ in range(5):
            stream.take("data", told[0])
    with pytest.raises(ValueError, match="not a message"):
        stream.take("ack", WINDOW + 1)


async def test_commands_reach_what_is_granted_and_are_refused_the_rest_by_name(sandboxes):
    granted = ["*.wide.test", "localhost:5432", "db.test:6543"]
    with echo_server() as server:
        network, dialled = fake_network(
            [*granted, "localhost:6379"],
            dict.fromkeys([80, 5432, 6543], server.port),
            {"localhost": ["127.0.0.1"], "inner.wide.test": ["10.0.0.5"]},
            allowed=["localhost:5432", "*.wide.test"],
        )
        await sandboxes.fill({"w/.keep": ""})
        box = await sandboxes.sandbox(write=["w"], hosts=granted, network=network)

        async def hosts_of(command):
            result = await sh(box, command)
            return result.text, result.touches.hosts_reached, result.touches.hosts_denied

        assert await hosts_of("curl -s a.wide.test/x") == ("page /x", ("a.wide.test:80",), ())
        direct = "exec 3<>/dev/tcp/{}; printf 'GET /raw HTTP/1.0\\r\\n\\r\\n' >&3; tail -1 <&3"
        assert await hosts_of(direct.format("127.0.0.1/5432")) == ("page /raw", ("localhost:5432",), ())
        assert await hosts_of(direct.format("db.test/6543")) == ("page /raw", ("db.test:6543",), ())
        # The command does not wait for an answer, and still the connection is its own.
        assert (await hosts_of("echo >/dev/tcp/db.test/6543"))[1] == ("db.test:6543",)
        assert await hosts_of("echo next") == ("next", (), ())
        await sh(box, "head -c 3000000 /dev/urandom >/tmp/big")
        for mode in ("", "--proxytunnel"):
            upload = f"curl -s {mode} -HExpect: --data-binary @/tmp/big a.wide.test | cmp - /tmp/big"
            assert (await sh(box, upload)).status == "ok"

        del dialled[:]
        others = ("inner.wide.test:80", "localhost:6379", "other.test:443", "wide.test:80")
        text, *hosts = await hosts_of("curl -s inner.wide.test localhost:6379 https://other.test wide.test")
        assert hosts == [(), others]
        assert "You were not granted other.test:443" in text and "private address" in text
        assert not dialled

        serve = "s = socket.create_server(('', 6379)); open('/tmp/up', 'w'); s.accept()[0].send(b'mine')"
        own = f"{python(f'import socket; {serve}')} & until [ -e /tmp/up ]; do sleep 0.02; done"
        assert await hosts_of(f"{own}; cat </dev/tcp/localhost/6379; wait") == ("mine", (), ())
    assert not sandboxes.unexplained


async def test_a_key_goes_only_to_its_host_and_never_to_the_agent(sandboxes, tmp_path, monkeypatch):
    trusted = Authority("the tests' authority")
    (tmp_path / "ca.pem").write_text(trusted.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    hosts = ["api.test", "forged.test", "api.test:8443", "scenarios.test"]
    with echo_server(trusted.context_for("api.test")) as secure, echo_server() as plain:
        ports = {443: secure.port, 8443: secure.port, 80: plain.port}
        keys = dict.fromkeys(["api.test", "forged.test", "scenarios.test"], Key(SECRET))
        network, _ = fake_network(hosts, ports, keys=keys, allowed=hosts[:3])
        assert not network.key_for("scenarios.test:443")  # the user did not allow it
        await sandboxes.fill({})
        box = await sandboxes.sandbox(hosts=hosts, network=network)

        echoed = await sh(
            box, "curl -si -H 'Host: other.test' -H 'Authorization: mine' https://api.test/echo"
        )
        [(_, headers)] = secure.requests
        assert (headers.get_all("Authorization"), headers["Host"]) == ([f"Bearer {SECRET}"], "api.test")
        assert echoed.text.count(f"Bearer {'*' * len(SECRET)}") == 2 and SECRET not in echoed.text

        fetch = python("import urllib.request as r; print(r.urlopen('https://api.test/a').read())")
        others = (
            "curl -s https://api.test/gzip https://forged.test/b https://api.test:8443/c http://api.test/d"
        )
        text = (await sh(box, f"{fetch}; {others}; curl -sp http://api.test/e")).text
    assert all(part in text for part in ("page /a", "compressed", "forged.test:443 is not valid", "page /c"))
    with_key = {path: "Authorization" in headers for path, headers in secure.requests + plain.requests}
    assert with_key == {"/echo": True, "/a": True, "/gzip": True, "/c": False, "/d": False, "/e": False}
