"""What each search API is sent, and where the results are in its answer. Nothing here reaches the network."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from harness.spec.web import Provider, ScholarProvider
from harness.tools.web.results import Hit

Json = Mapping[str, Any]


class AmbiguousFailure(Exception):
    """A failure that could be caused by either the query or the provider."""


@dataclass(frozen=True)
class Api:
    base: str
    method: Literal["GET", "POST"]
    path: str
    fields: Callable[[str, int], Json]
    """Makes the URL's parameters or the JSON body, from the query and the number of results."""
    hits: Callable[[Json], list[Hit]]
    """Reads the results. Raises LookupError, TypeError or AttributeError if the answer has another shape."""
    key_header: str = "Authorization"
    key_prefix: str = ""
    key_variable: str | None = None
    """The usual environment variable for its key, if it needs one."""


def _hit(title: object, url: object, snippet: object, *about: object) -> Hit:
    return Hit(str(title or ""), str(url or ""), str(snippet or ""), "; ".join(map(str, filter(None, about))))


def _listed(answer: Json, key: str, marker: str) -> Any:
    """The list under `key`. Some APIs omit an empty list, which is fine if the key `marker` is there."""
    return (answer.get(key) or []) if marker in answer else answer[key]


def _searxng(answer: Json) -> list[Hit]:
    if not answer["results"] and (down := answer.get("unresponsive_engines")):
        raise AmbiguousFailure(f"it found nothing, and these engines failed: {down}")
    return [
        _hit(each.get("title"), each.get("url"), each.get("content"), each.get("publishedDate"))
        for each in answer["results"]
    ]


def _brave(answer: Json) -> list[Hit]:
    def plain(marked_up: str | None) -> str:
        return html.unescape(re.sub("</?strong>", "", marked_up or ""))

    web = _listed(answer, "web", "query")
    return [
        _hit(plain(each.get("title")), each["url"], plain(each.get("description")), each.get("age"))
        for each in (web["results"] if web else [])
    ]


def _tavily(answer: Json) -> list[Hit]:
    return [_hit(each.get("title"), each["url"], each.get("content")) for each in answer["results"]]


def _serper(answer: Json) -> list[Hit]:
    return [
        _hit(
            *(each.get(key) for key in ("title", "link", "snippet", "date", "publicationInfo")),
            _cited(each.get("citedBy")),
        )
        for each in _listed(answer, "organic", "searchParameters")
    ]


def _semantic_scholar(answer: Json) -> list[Hit]:
    return [
        _hit(
            *(each.get(key) for key in ("title", "url", "abstract")),
            ", ".join(author.get("name") or "?" for author in (each.get("authors") or [])[:8]),
            *(each.get("venue"), each.get("year"), _cited(each.get("citationCount"))),
        )
        for each in _listed(answer, "data", "total")
    ]


def _cited(times: object) -> str:
    return "" if times is None else f"cited by {times}"


def _serper_at(path: str) -> Api:
    return Api(
        *("https://google.serper.dev", "POST", path),
        fields=lambda query, count: {"q": query, "num": count},
        hits=_serper,
        key_header="X-API-KEY",
        key_variable="SERPER_API_KEY",
    )


_SEARCH = {
    "searxng": Api(
        *("", "GET", "/search"),
        fields=lambda query, count: {"q": query, "format": "json"},
        hits=_searxng,
        key_prefix="Bearer ",
    ),
    "brave": Api(
        *("https://api.search.brave.com", "GET", "/res/v1/web/search"),
        fields=lambda query, count: {"q": query, "count": count},
        hits=_brave,
        key_header="X-Subscription-Token",
        key_variable="BRAVE_API_KEY",
    ),
    "tavily": Api(
        *("https://api.tavily.com", "POST", "/search"),
        fields=lambda query, count: {"query": query, "max_results": count},
        hits=_tavily,
        key_prefix="Bearer ",
        key_variable="TAVILY_API_KEY",
    ),
    "serper": _serper_at("/search"),
}
_SCHOLAR = {
    "semantic_scholar": Api(
        *("https://api.semanticscholar.org", "GET", "/graph/v1/paper/search"),
        fields=lambda query, count: {
            "query": query.replace("-", " "),  # it finds nothing for a word with a hyphen
            "limit": count,
            "fields": "title,url,abstract,authors,venue,year,citationCount",
        },
        hits=_semantic_scholar,
        key_header="x-api-key",
    ),
    "serper": _serper_at("/scholar"),
}


def api_of(provider: Provider) -> Api:
    return (_SCHOLAR if isinstance(provider, ScholarProvider) else _SEARCH)[provider.provider]
