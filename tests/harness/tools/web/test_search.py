import json
import subprocess
import sys
from urllib.parse import parse_qsl, urlsplit

import pytest

from harness.base.errors import InputError, ProviderError
from harness.run.config import configure
from harness.run.options import RunOptions
from harness.spec.web import WebConfig
from harness.tools.web.keys import key_of
from harness.tools.web.tools import Search, Visit, configured
from tests.harness.tools.web.sites import Answer, redirect

KEY = "made-up/key-123"
URL = "https://a.test/"
RETRY = {"attempts": 3, "first_wait_sec": 0}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)


async def ask(site, provider="brave", section="search", query="red kites", **more):
    settings = {"provider": provider, "api_base": site.url, "api_key_env": "MY_KEY", "results": 2} | more
    (tool,) = configured(WebConfig(**{section: settings}, retry=RETRY))
    return await tool.run(Search(query=query), None)


def brave(*results):
    return Answer({"query": {}, "web": {"results": results}})


PAPER = {"title": "T", "url": URL, "abstract": "A & B", "venue": "", "year": 2020, "citationCount": 0}
SHAPES = [
    (
        ("search", "searxng", "GET /search", {"q": "red kites", "format": "json"}),
        ("Authorization", f"Bearer {KEY}"),
        {"results": [{"title": "T", "url": URL, "content": "A & B", "publishedDate": None}] * 3},
        {"results": [], "unresponsive_engines": []},
        "",
    ),
    (
        ("search", "brave", "GET /res/v1/web/search", {"q": "red kites", "count": "2"}),
        ("X-Subscription-Token", KEY),
        brave(*[{"title": "T", "url": URL, "description": "<strong>A</strong> &amp; B"}] * 2).body,
        {"type": "search", "query": {}},
        "",
    ),
    (
        ("search", "tavily", "POST /search", {"query": "red kites", "max_results": 2}),
        ("Authorization", f"Bearer {KEY}"),
        {"results": [{"title": "T", "url": URL, "content": "A &\nB", "score": 0.5}] * 2},
        {"results": []},
        "",
    ),
    (
        ("search", "serper", "POST /search", {"q": "red kites", "num": 2}),
        ("X-API-KEY", KEY),
        {"organic": [{"title": "T", "link": URL, "snippet": "A & B", "date": "May 1"}] * 2},
        {"searchParameters": {}},
        "May 1\n",
    ),
    (
        ("scholar", "serper", "POST /scholar", {"q": "red kites", "num": 2}),
        ("X-API-KEY", KEY),
        {
            "organic": [
                {"title": "T", "link": URL, "snippet": "A & B", "publicationInfo": "Li", "citedBy": 3}
            ]
            * 2
        },
        {"organic": []},
        "Li; cited by 3\n",
    ),
    (
        ("scholar", "semantic_scholar", "GET /graph/v1/paper/search", {"query": "red kites", "limit": "2"}),
        ("x-api-key", KEY),
        {"total": 2, "data": [PAPER | {"authors": [{"name": "Li"}, {"name": "Ng"}]}] * 2},
        {"total": 0, "offset": 0},
        "Li, Ng; 2020; cited by 0\n",
    ),
]


@pytest.mark.parametrize(("asked", "header", "found", "empty", "about"), SHAPES)
async def test_each_provider_is_asked_in_its_own_way(serve, asked, header, found, empty, about):
    section, provider, line, fields = asked
    site = serve(Answer(found))
    outcome = await ask(site, provider, section)
    assert outcome.text == f"1. T\n{URL}\n{about}A & B\n\n2. T\n{URL}\n{about}A & B"
    (request,) = site.requests
    url = urlsplit(request.path)
    assert (f"{request.command} {url.path}", request.headers[header[0]]) == (line, header[1])
    assert (
        fields.items() <= (json.loads(request.body) if request.body else dict(parse_qsl(url.query))).items()
    )
    site.answer = Answer(empty)
    assert (await ask(site, provider, section)).text == "No results."


async def test_semantic_scholar_is_sent_no_hyphen(serve):
    site = serve(Answer({"total": 0}))
    await ask(site, "semantic_scholar", "scholar", "few-shot learning")
    assert dict(parse_qsl(urlsplit(site.requests[0].path).query))["query"] == "few shot learning"


async def test_an_outage_that_passes_is_retried(serve):
    answers = iter(
        [Answer(status=429, headers={"Retry-After": "0"}), Answer(status=503), brave({"url": URL})]
    )
    assert URL in (await ask(serve(lambda request: next(answers)))).text


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer("down", 500), "HTTP 500: down"),
        (Answer(f"bad key {KEY}", 401), r"bad key \[key\]\. Check the key in MY_KEY"),
        (Answer("x" * 280 + KEY.replace("/", "\\/"), 422), r"HTTP 422: x+\[key\]"),
        (Answer("over the plan's limit", 432), "Check the key in MY_KEY, and its credit"),
        (Answer("<html>"), "no results in it"),
        (Answer({"error": "over quota"}), "over quota"),
        (Answer([]), "no results in it"),
    ],
)
async def test_a_providers_failure_is_not_the_models(serve, answer, cause):
    with pytest.raises(ProviderError, match=f"{cause}.* Gave up after 3 attempts") as raised:
        await ask(serve(answer))
    assert "made-up" not in str(raised.value)


async def test_a_query_that_alone_is_refused_is_a_tool_error(serve):
    site = serve(lambda request: Answer("no", 422) if "kites" in request.path else brave())
    outcome = await ask(site)
    assert (outcome.status, "reword it" in outcome.text, len(site.requests)) == ("error", True, 2)


async def test_searxng_with_every_engine_down_is_an_outage(serve):
    with pytest.raises(ProviderError, match="CAPTCHA"):
        await ask(serve(Answer({"results": [], "unresponsive_engines": [["e", "CAPTCHA"]]})), "searxng")


async def test_a_key_goes_to_its_provider_alone(serve, monkeypatch):
    other = serve(brave())
    monkeypatch.setenv("http_proxy", other.url)
    with pytest.raises(ProviderError, match="HTTP 302"):
        await ask(serve(redirect(other.url)))
    assert not other.requests
    assert "made-up" not in (await ask(serve(brave({"url": URL + KEY, "title": KEY})))).text

    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    assert key_of(WebConfig(search="brave").search) == KEY
    await ask(other, api_key_env=None)
    assert "X-Subscription-Token" not in other.requests[0].headers


@pytest.mark.parametrize("query", [" ", "x" * 401, "a " * 51], ids=len)
def test_a_query_that_a_provider_would_refuse_is_invalid(query):
    with pytest.raises(ValueError, match="1 to 50 words"):
        Search(query=query)


def settle(tmp_path, web):
    (tmp_path / "harness.yaml").write_text(f"manager: reference\nweb: {web}\n")
    return configure(RunOptions(config=tmp_path / "harness.yaml")).managers["reference"].web


def test_only_what_is_configured_exists(tmp_path):
    assert configured(WebConfig()) == configured(settle(tmp_path, "{visit: false}")) == []
    web = settle(
        tmp_path, "{search: {provider: brave, api_key_env: MY_KEY}, scholar: semantic_scholar, visit: true}"
    )
    tools = {tool.name: tool.repeatable for tool in configured(web)}
    assert tools == {"search": False, "visit": False, "google_scholar": False}
    assert WebConfig.model_validate_json(web.model_dump_json()) == web
    assert KEY not in web.model_dump_json()


@pytest.mark.parametrize(
    ("web", "cause"),
    [
        ("{search: tavily}", "TAVILY_API_KEY, which is not set"),
        ("{search: searxng}", "harness.yaml:2.*needs api_base"),
        ("{search: brve}", "Did you mean 'brave'"),
        ("{search: {provider: brave, api_key_env: pasted-key}}", "name of an environment variable"),
        ("{search: {provider: brave, api_key: pasted-key}}", "Did you mean 'api_key_env'"),
        ("{search: {provider: searxng, api_base: 'http://me:pasted-key@a.test'}}", "a password"),
        ("{corpus: absent.jsonl}", "absent.jsonl: No such file"),
        ("{corpus: pages.jsonl, visit: true}", "one or the other"),
    ],
)
def test_bad_configuration_stops_the_run(tmp_path, monkeypatch, web, cause):
    monkeypatch.delenv("TAVILY_API_KEY", raising=False)
    with pytest.raises(InputError, match=cause) as raised:
        settle(tmp_path, web)
    assert "pasted-key" not in str(raised.value)


def test_making_the_tools_imports_no_client():
    code = (
        "import sys, harness.tools.web.tools as t; t.configured(t.WebConfig(visit=True)); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"aiohttp", "bs4"} & set(modules.split())


async def test_a_corpus_may_hold_half_an_emoji(tmp_path):
    page = {"url": "https://a.test/", "title": "Kites \ud83d", "text": "Red \ud83d"}
    (file := tmp_path / "pages.jsonl").write_text(json.dumps(page))
    search, visit = configured(WebConfig(corpus=str(file)))
    assert "Kites" in (await search.run(Search(query="red"), None)).text
    assert "Red" in (await visit.run(Visit(url=page["url"]), None)).text


async def test_a_corpus_serves_search_and_visit(tmp_path):
    pages = [
        {"url": "https://a.test/birds", "title": "Birds", "text": "Crows, gulls and one kite."},
        {"url": "https://a.test/kites", "title": "Red kites", "text": "The red kite is a raptor."},
        {"url": "https://a.test/zh", "text": "长江是中国最长的河流"},
    ]
    (file := tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, pages)))
    search, visit = configured(WebConfig(corpus=str(file)))

    async def found(query):
        text = (await search.run(Search(query=query), None)).text
        return [line.rpartition("/")[2] for line in text.splitlines() if line.startswith("https")]

    assert await found('red "kites NOT title:*') == ["kites", "birds"]
    assert (await found("河流"), await found("zebra"), await found("?!")) == (["zh"], [], [])
    assert "is a raptor" in (await visit.run(Visit(url="https://a.test/kites/#diet"), None)).text
    assert (await visit.run(Visit(url="https://a.test/owls"), None)).status == "error"

    file.write_text("\n".join(map(json.dumps, pages * 2)))
    with pytest.raises(InputError, match=r"pages\.jsonl:4: the same url is on line 1"):
        settle(tmp_path, f"{{corpus: {file}}}")
