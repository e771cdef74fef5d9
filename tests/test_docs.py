"""The manual's links lead somewhere, and its generated pages match the code."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from docs import generate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    titles = (
        tokens(page)[at + 1].content for at, token in enumerate(tokens(page)) if token.type == "heading_open"
    )
    counts = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {
        f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)
    }


def is_broken(page, link):
    parts = urlsplit(unquote(link))
    if parts.scheme:
        return False
    target = (page.parent / parts.path).resolve() if parts.path else page
    if not target.exists():
        return True
    return bool(parts.fragment) and target.suffix == ".md" and parts.fragment not in anchors(target)


def test_every_relative_link_and_anchor_resolves():
    found = [(page, link) for page in PAGES for link in links(page)]
    assert len(found) > 100
    assert [f"{page.relative_to(ROOT)}: {link}" for page, link in found if is_broken(page, link)] == []


def test_the_index_leads_to_every_reference_page():
    index = ROOT / "docs/reference/README.md"
    assert {page.name for page in index.parent.glob("*.md")} - set(links(index)) == {index.name}


def test_the_generated_pages_are_current():
    for name, text in generate.pages().items():
        assert (generate.FOLDER / name).read_text(encoding="utf-8") == text, "Run `make docs`."
