"""A file of pages that stands in for the web."""

import re
import sqlite3
import threading
from functools import lru_cache
from pathlib import Path

from pydantic import Field

from harness.base.errors import InputError
from harness.base.rows import Row, read_jsonl
from harness.tools.web.results import Document, Failed, Hit

RESULTS = 10
_SNIPPET = 200
# These scripts put no spaces between words, so each character is indexed as one.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class Page(Row):
    url: str = Field(min_length=1)
    title: str | None = None
    text: str


class Corpus:
    def __init__(self, path: Path) -> None:
        self._pages = read_jsonl(path, Page)
        self._lines: dict[str, int] = {}
        for line, page in self._pages.items():
            if (first := self._lines.setdefault(_key(page.url), line)) != line:
                raise InputError(f"{path}:{line}: the same url is on line {first}.")
        if not self._pages:
            raise InputError(f"{path}: it has no pages. Each line is an object with url, title and text.")
        self._lock, self._index = threading.Lock(), sqlite3.connect(":memory:", check_same_thread=False)
        self._index.execute("create virtual table pages using fts5(title, text, content='', tokenize=porter)")
        self._index.executemany(
            "insert into pages(rowid, title, text) values (?, ?, ?)",
            ((line, _spaced(page.title or ""), _spaced(page.text)) for line, page in self._pages.items()),
        )

    def search(self, query: str) -> list[Hit]:
        """Ranks pages by BM25. Only the query's words are passed on, so none of it is read as syntax."""
        if not (words := re.findall(r"[^\W_]+", _spaced(query))):
            return []
        with self._lock:
            found = self._index.execute(
                "select rowid from pages where pages match ? order by bm25(pages, 3, 1), rowid limit ?",
                (" OR ".join(f'"{word}"' for word in words), RESULTS),
            ).fetchall()
        pages = (self._pages[line] for (line,) in found)
        return [Hit(page.title or "", page.url, _snippet(page.text, words)) for page in pages]

    def read(self, url: str) -> Document:
        if not (line := self._lines.get(_key(url))):
            raise Failed("there is no such page. Find addresses with search")
        page = self._pages[line]
        return Document(page.url, f"Title: {page.title}\n\n{page.text}" if page.title else page.text)


def open_corpus(path: str) -> Corpus:
    try:
        found = Path(path).stat()
    except OSError as error:
        raise InputError(f"web: corpus: {path}: {error.strerror}") from None
    return _indexed(path, found.st_mtime_ns, found.st_size)


@lru_cache(maxsize=4)
def _indexed(path: str, modified_ns: int, size: int) -> Corpus:
    return Corpus(Path(path))


def _key(url: str) -> str:
    return url.strip().partition("#")[0].rstrip("/")


def _spaced(text: str) -> str:
    """Text for the index. Lone surrogates, which crawled text can hold and SQLite refuses, are replaced."""
    return _UNSPACED.sub(r" \g<0> ", text.encode(errors="replace").decode())


def _snippet(text: str, words: list[str]) -> str:
    """An extract around the longest query word in the text, which is likely to be the rarest."""
    found = (re.search(re.escape(word), text, re.IGNORECASE) for word in sorted(words, key=len, reverse=True))
    start = max(0, next((match.start() for match in found if match), 0) - _SNIPPET // 4)
    end = start + _SNIPPET
    return ("..." if start else "") + text[start:end] + ("..." if end < len(text) else "")
