"""The tools `search`, `visit` and `google_scholar`. Building them needs no key, file or network."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from harness.base.frozen import Frozen
from harness.base.text import count, one_line, paragraphs, printable
from harness.models.prompts import render
from harness.spec.web import Provider, VisitLimits, WebConfig
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from harness.tools.web.corpus import open_corpus
from harness.tools.web.keys import key_of
from harness.tools.web.results import Document, Failed, Hit

if TYPE_CHECKING:
    from harness.tools.web.reader import Reader

Find = Callable[[str], Awaitable[list[Hit]]]
Read = Callable[[str], Awaitable[Document]]

# The lowest of the providers' limits on a query.
_MAX_CHARACTERS, _MAX_WORDS = 400, 50


def _is_query(text: str) -> str:
    words = text.split()
    if not words or len(words) > _MAX_WORDS or len(text) > _MAX_CHARACTERS:
        raise ValueError(f"expected 1 to {_MAX_WORDS} words, in at most {_MAX_CHARACTERS} characters")
    return printable(" ".join(words))


class Search(Frozen):
    query: Annotated[str, AfterValidator(_is_query)]


class Visit(Frozen):
    url: str
    page: int = Field(1, ge=1, description="Which page of a long document.")


def configured(config: WebConfig) -> list[Tool]:
    tools = []
    if config.corpus:
        tools += _corpus_tools(config.corpus, config.page_characters)
    if config.search:
        tools.append(search_tool("search", partial(_ask, config.search, config)))
    if config.visit:
        reader = cache(partial(_reader, config.visit))
        tools.append(visit_tool(lambda url: reader().read(url), config.page_characters))
    if config.scholar:
        tools.append(search_tool("google_scholar", partial(_ask, config.scholar, config)))
    return tools


def check(config: WebConfig) -> None:
    """Raises InputError for a key that is missing, or a corpus that cannot be read."""
    for provider in filter(None, (config.search, config.scholar)):
        key_of(provider)
    if config.corpus:
        open_corpus(config.corpus)


def search_tool(name: str, find: Find) -> Tool:
    async def run(arguments: Search, context: ToolContext) -> ToolOutcome:
        try:
            hits = await find(arguments.query)
        except Failed as failed:
            return ToolOutcome(f"{failed}.", "error")
        return ToolOutcome(paragraphs(*(_entry(*each) for each in enumerate(hits, 1))) or "No results.")

    return Tool(name, render(f"web/{name}"), Search, run, repeatable=False)


def visit_tool(read: Read, page_characters: int) -> Tool:
    async def run(arguments: Visit, context: ToolContext) -> ToolOutcome:
        try:
            document = await read(arguments.url)
        except Failed as failed:
            return ToolOutcome(f"Could not visit {_line(arguments.url, 200)}: {failed}.", "error")
        pages, number = _pages(document.text, page_characters), arguments.page
        if number > len(pages):
            return ToolOutcome(f"It has only {count(len(pages), 'page')}.", "error")
        is_cut_here = document.cut and number == len(pages)
        cut = "[The document is too large, and the rest was not read.]" if is_cut_here else ""
        heading = f"{_line(document.url, 2000)} (page {number} of {len(pages)})"
        return ToolOutcome(paragraphs(heading, pages[number - 1].strip() or "[It has no text.]", cut))

    return Tool("visit", render("web/visit"), Visit, run, repeatable=False)


def _corpus_tools(corpus: str, page_characters: int) -> list[Tool]:
    async def find(query: str) -> list[Hit]:
        return await asyncio.to_thread(lambda: open_corpus(corpus).search(query))

    async def read(url: str) -> Document:
        return await asyncio.to_thread(lambda: open_corpus(corpus).read(url))

    return [search_tool("search", find), visit_tool(read, page_characters)]


async def _ask(provider: Provider, config: WebConfig, query: str) -> list[Hit]:
    from harness.tools.web.search import search  # the HTTP client is slow to import

    return await search(provider, config.retry, query)


def _reader(limits: VisitLimits) -> "Reader":
    from harness.tools.web.download import Downloader
    from harness.tools.web.reader import Reader

    return Reader(Downloader(limits))


def _entry(number: int, hit: Hit) -> str:
    lines = (f"{number}. {_line(hit.title, 300)}", _line(hit.url, 2000), _line(hit.about, 400))
    return "\n".join(filter(None, (*lines, _line(hit.snippet, 800))))


def _line(text: str, width: int) -> str:
    return printable(one_line(text, width))


def _pages(text: str, size: int) -> list[str]:
    """Splits text into pages, at line ends where possible, so that a table's rows stay whole."""
    pages, start = [], 0
    while len(text) - start > size:
        end = text.rfind("\n", start + size // 2, start + size) + 1 or start + size
        pages.append(text[start:end])
        start = end
    return [*pages, text[start:]]
