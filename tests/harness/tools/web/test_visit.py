import gzip
import threading
import tracemalloc
import zlib

import pytest

from harness.spec.web import VisitLimits, WebConfig
from harness.tools.web.download import Download, Downloader
from harness.tools.web.reader import Reader, as_text
from harness.tools.web.results import Failed
from harness.tools.web.tools import Visit, configured, visit_tool
from sandbox.addresses import is_public
from tests.harness.tools.web.sites import PRIVATE, PUBLIC, Answer, Names, redirect

NOT_PUBLIC = "only public addresses"


def downloader(names=None, **limits):
    names = names or Names(site=[[PUBLIC]], inside=[[PRIVATE]])
    return Downloader(VisitLimits(**limits), names, allows=PUBLIC.__eq__)


def visitor(page_characters=1000, **limits):
    tool = visit_tool(Reader(downloader(**limits)).read, page_characters)
    return lambda url, page=1: tool.run(Visit(url=url, page=page), None)


def test_which_addresses_are_public():
    """These are only classified. Nothing connects to them."""
    private = """0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.168.0.1 192.0.0.100
        198.18.0.1 203.0.113.1 224.0.0.1 239.1.1.1 240.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1
        ::ffff:a00:1 ::127.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1
        fc00::1 fd00::1 fe80::1 fec0::1 ff0e::1 2a00::1%eth0 127.1 0177.0.0.1 name"""
    assert not list(filter(is_public, private.split()))
    assert all(map(is_public, ["11.0.0.1", "172.32.0.1", "2a00::1", "64:ff9b::b00:1"]))


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ("127.0.0.1", NOT_PUBLIC),
        ("[::ffff:127.0.0.1]", NOT_PUBLIC),
        ("[::ffff:7f00:1]", NOT_PUBLIC),
        ("①②⑦。0。0。1", NOT_PUBLIC),
        ("2130706433", "usual form"),
        ("0x7f.1", "usual form"),
        ("0x7f000001", "usual form"),
        ("0177.0.0.1", "usual form"),
        ("127.1", "usual form"),
        ("127.0.0.1.", "usual form"),
        ("%31%32%37.0.0.1", "usual form|valid URL"),
        ("site.test@127.0.0.1", "a user"),
        ("site.test\\@127.0.0.1", "a user|valid URL"),
    ],
)
async def test_the_configured_tool_refuses_every_spelling_of_a_local_server(serve, host, cause):
    site = serve(Answer("secret"))
    (tool,) = configured(WebConfig(visit=True))
    outcome = await tool.run(Visit(url=f"http://{host}:{site.port}/"), None)
    assert (outcome.status, site.requests) == ("error", [])
    assert any(each in outcome.text for each in cause.split("|")), outcome.text


@pytest.mark.parametrize(
    "url",
    [
        "",
        "site.test",
        "ftp://site.test/",
        "data:,x",
        "http://",
        "http://[",
        "http://site.test:99999/",
        "http://site.test:0/",
        "http://a..test/",
        "http://\ud800/",
        "http://site.test/" + "x" * 9000,
    ],
    ids=lambda url: ascii(url[:30]),
)
async def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(Failed):
        await downloader().get(url)


@pytest.mark.parametrize("address", [PUBLIC, f"::ffff:{PUBLIC}"])
async def test_a_name_that_leads_to_a_local_server_is_refused(serve, address):
    site = serve(Answer("secret"))
    with pytest.raises(Failed, match=NOT_PUBLIC):
        await Downloader(VisitLimits(), Names(site=[[address]])).get(f"http://site.test:{site.port}/")
    assert not site.requests


async def test_every_redirect_is_checked(serve, tmp_path):
    inside, site = serve(Answer("secret"), PRIVATE), serve(None)
    (tmp_path / "file").write_text("secret")
    for location, cause in {
        inside.url: NOT_PUBLIC,
        f"//inside.test:{inside.port}/": NOT_PUBLIC,
        f"http://0x7f.2:{inside.port}/": "usual form",
        f"http://me:pw@site.test:{site.port}/": "a user",
        (tmp_path / "file").as_uri(): "start with http",
    }.items():
        site.answer = {"/": redirect("next"), "/next": redirect(location)}
        with pytest.raises(Failed, match=f"after a redirect, .*{cause}"):
            await downloader().get(site.url)
    assert not inside.requests


async def test_it_connects_to_the_address_that_it_checked(serve):
    site = serve({"/": Answer("public"), "/again": redirect("/")})
    inside, url = serve(Answer("secret"), PRIVATE, site.port), f"http://site.test:{site.port}"
    for answers in ([[PUBLIC], [PRIVATE]], [[PRIVATE, PUBLIC]]):
        assert (await downloader(Names(site=answers)).get(url)).body == b"public"
    with pytest.raises(Failed, match=NOT_PUBLIC):
        await downloader(Names(site=[[PUBLIC], [PRIVATE]])).get(f"{url}/again")
    assert not inside.requests


async def test_no_proxy_cookie_or_password_is_used(serve, monkeypatch, tmp_path):
    proxy = serve(Answer("proxied"))
    site = serve({"/": redirect("/next", **{"Set-Cookie": "a=b"}), "/next": Answer("direct")})
    (tmp_path / "netrc").write_text("default login me password pw\n")
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert (await downloader().get(f"http://site.test:{site.port}")).body == b"direct"
    sent = {name for request in site.requests for name in request.headers}
    assert sent == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


async def test_redirects_are_capped(serve):
    site = serve({"/": redirect("/"), "/1": redirect("/2"), "/2": redirect("/3"), "/3": Answer("here")})
    with pytest.raises(Failed, match="more than 2 times"):
        await downloader(redirects=2).get(site.url)
    assert len(site.requests) == 3
    assert (await downloader(redirects=2).get(f"{site.url}/1")).url == f"{site.url}/3"


async def test_size_is_capped_after_decompression(serve):
    packer = zlib.compressobj(wbits=31)
    packed = b"".join(packer.compress(bytes(1 << 20)) for _ in range(40)) + packer.flush()
    site = serve(Answer(packed, headers={"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        download = await downloader(max_bytes=100_000).get(site.url)
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()
    assert (len(download.body), download.cut) == (100_000, True)


async def test_an_endless_page_is_cut_and_a_dripping_one_is_given_up(serve):
    def endless(pause_sec):
        def write(stream):
            while not threading.Event().wait(pause_sec):
                stream.write(b"more " * 10)

        return Answer(write)

    site = serve({"/fast": endless(0), "/slow": endless(0.02)})
    assert "the rest was not read" in (await visitor(max_bytes=500)(f"{site.url}/fast")).text
    assert "took more than 0.1 s" in (await visitor(timeout_sec=0.1)(f"{site.url}/slow")).text


async def test_a_sites_failure_is_a_tool_error(serve):
    answers = {
        "HTTP 503": Answer(status=503),
        "application/pdf": Answer(b"%PDF-1.7", headers={"Content-Type": "application/pdf"}),
        "it is a PDF": Answer(b"%PDF-1.7"),
        "broken": Answer(gzip.compress(b"x")[5:], headers={"Content-Encoding": "gzip"}),
        "cut short": Answer("x", headers={"Content-Length": "100"}),
        "into text": Answer("<div>" * 20_000, headers={"Content-Type": "text/html"}),
    }
    site = serve(None)
    for cause, site.answer in answers.items():
        outcome = await visitor()(site.url)
        assert (outcome.status, cause in outcome.text) == ("error", True), outcome.text
    assert "no such host" in (await visitor()(f"http://unknown.test:{site.port}/")).text
    assert "no secure connection" in (await visitor()(f"https://site.test:{site.port}/")).text


async def test_html_is_read_as_text_with_links_and_tables(serve):
    page = """<meta charset=gbk><title>河流</title><style>p {}</style><script>hidden()</script><h1>Rivers</h1>
        <p>See <a href="../more?a=1&amp;b=2">more</a> or <a href="javascript:go()">this</a>.
        <table><tr><th>Name<th>Open<tr><td>长江<td><img src="t.png" alt="yes"></table>"""
    site = serve(Answer(page.encode("gbk"), headers={"Content-Type": "text/html"}))
    assert (await visitor()(f"{site.url}/a/b/c#top")).text.split("\n\n") == [
        f"{site.url}/a/b/c (page 1 of 1)",
        "Title: 河流",
        "# Rivers",
        f"See [more]({site.url}/a/more?a=1&b=2) or this.",
        "| Name | Open |\n| --- | --- |\n| 长江 | yes |",
    ]


@pytest.mark.parametrize(
    ("kind", "charset", "body", "text"),
    [
        ("html", "gb2312", "<p>朱镕基".encode("gbk"), "朱镕基"),
        ("html", None, "<meta charset=gb2312><p>朱镕基".encode("gbk"), "朱镕基"),
        ("html", "Shift_JIS", "<p>日本①".encode("cp932"), "日本①"),
        ("html", "iso-8859-1", "<p>1990–95".encode("cp1252"), "1990–95"),
        ("html", "euc-jp", b"<p>one \xff two", "one \ufffd two"),
        ("html", None, "<p>café 中文".encode()[:-1], "café 中\ufffd"),
        ("html", "iso-8859-1", "<p>café".encode("utf-8-sig"), "café"),
        ("html", "none", "<p>café".encode(), "café"),
        ("plain", "gb2312", "朱镕基".encode("gbk"), "朱镕基"),
        ("plain", "none", "café".encode(), "café"),
    ],
    ids=range(10),
)
async def test_a_character_outside_the_charset_does_not_lose_the_page(kind, charset, body, text):
    assert await as_text(Download("http://site.test/", f"text/{kind}", charset, body, False), 60) == text


async def test_each_cell_stays_in_its_column():
    page = b"""<table><tr><th>Year<th>Name<th>Size<th>Kind
        <tr><td rowspan=3>2020<td>a|b<!-- | --><td>10<sup>3</sup><td rowspan=3>lake
        <tr><td colspan=2>c
        <tr><td>d
        <tr><td>2021<td>e<td>5<td rowspan=9>sea</table>"""
    text = await as_text(Download("http://site.test/", "text/html", None, page, False), 60)
    assert text.splitlines()[2:] == [
        r"| 2020 | a\|b | 10<sup>3</sup> | lake |",
        "| 2020 | c | | lake |",
        "| 2020 | d |  | lake |",
        "| 2021 | e | 5 | sea |",
    ]


async def test_a_page_need_not_close_its_head():
    page = b"<!doctype html><title>Rivers</title><main><h1>Nile</h1></main>"
    text = await as_text(Download("http://site.test/", "text/html", None, page, False), 60)
    assert text == "Title: Rivers\n\n# Nile"


async def test_a_long_document_comes_in_pages_from_one_download(serve):
    lines = [f"row {number}" for number in range(50)]
    site, visit = serve(Answer("\n".join(lines))), visitor(100)
    pages = [(await visit(site.url, number)).text for number in range(1, 6)]
    assert [line for page in pages[:4] for line in page.splitlines()[2:]] == lines
    assert (pages[4], len(site.requests)) == ("It has only 4 pages.", 1)


async def test_parsing_is_stopped_at_the_time_limit():
    with pytest.raises(Failed, match="into text took more"):
        await as_text(Download("http://site.test/", "text/html", None, b"<p>x" * 1_000_000, False), 0.05)
