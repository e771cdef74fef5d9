"""A program that turns a page's bytes into text: `convert.py html|text CHARSET URL`, on standard input.

An untrusted page can take unbounded time and memory to parse. A process can be killed, unlike a thread.
"""

import copy
import resource
import sys
import warnings
from collections import deque
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from markdownify import MarkdownConverter
from w3lib.encoding import html_to_unicode

_MEMORY_BYTES = 1 << 30
_MAX_CHARACTERS = 10_000_000
_MAX_SPAN = 1000
# Not all of <head>: where it is left open, lxml puts <main> and the like inside it.
_UNSEEN = ["title", "script", "style", "template", "svg", "iframe", "video", "audio"]


def markdown(html: str, url: str) -> str:
    page = BeautifulSoup(html, "lxml")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    if base := page.find("base", href=True):
        url = _absolute(url, str(base["href"])) or url
    for unseen in page.find_all(_UNSEEN):
        unseen.extract()
    for image in page.find_all("img"):  # a flag or a tick in a table says something
        image.replace_with(str(image.get("alt", "")))
    for link in page.find_all("a"):
        link.attrs = {"href": _absolute(url, str(link.get("href", "")))}
    for text in page.find_all(string=lambda text: "|" in (text or "")):
        if text.find_parent(["td", "th"]) and type(text) is NavigableString:
            text.replace_with(text.replace("|", r"\|"))
    for rows in page.find_all(["table", "thead", "tbody", "tfoot"]):
        _repeat_tall_cells(rows)
    converter = MarkdownConverter(
        heading_style="atx",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        sup_symbol="<sup>",
    )
    body = converter.convert_soup(page).strip()
    return f"Title: {title}\n\n{body}" if title else body


def _repeat_tall_cells(rows: Tag) -> None:
    """Copies a `rowspan` cell into each of its rows. Markdown has none, so other cells would shift."""
    from_above: dict[int, Tag] = {}
    for row in rows.find_all("tr", recursive=False):
        own, column, below = deque(row.find_all(["td", "th"], recursive=False)), 0, {}
        while own or from_above:
            if from_above and min(from_above) <= column:
                cell = from_above.pop(min(from_above))
            else:
                cell = own.popleft().extract() if own else Tag(name="td")
            row.append(cell)
            if (height := _span(cell, "rowspan")) > 1:
                below[column] = copy.copy(cell)
                below[column]["rowspan"] = str(height - 1)
            column += _span(cell, "colspan")
        from_above = below


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, ""))
    return max(1, min(_MAX_SPAN, int(value))) if value.isdecimal() else 1


def _absolute(base: str, href: str) -> str:
    """A link's absolute URL, or "" if `visit` could not open it."""
    with suppress(ValueError):
        if href[:1] not in ("", "#") and (url := urljoin(base, href)).startswith(("http://", "https://")):
            return url
    return ""


def main(kind: str, charset: str, url: str) -> None:
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    sys.setrecursionlimit(10_000)  # tags that are never closed nest deeply
    warnings.simplefilter("ignore")
    _, text = html_to_unicode(f"text/html; charset={charset}", sys.stdin.buffer.read())
    if kind == "html":
        text = markdown(text, url)
    sys.stdout.buffer.write(text[:_MAX_CHARACTERS].encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
