"""Orders items by how well they match a prompt, with SQLite's BM25."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from harness.spec.experience import Item

_MAX_WORDS = 500
# Scripts that put no spaces between words are matched a character at a time.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def ranked(items: Sequence[Item], prompt: str) -> list[Item]:
    """Items that share no word with the prompt come last. They stay, as they may be general advice."""
    query = " OR ".join(f'"{word}"' for word in list(dict.fromkeys(words(prompt)))[:_MAX_WORDS])
    scores: dict[int, float] = {}
    if items and query:
        with closing(sqlite3.connect(":memory:")) as index:
            index.execute("create virtual table items using fts5(description, text, tokenize=porter)")
            index.executemany(
                "insert into items(rowid, description, text) values (?, ?, ?)",
                (
                    (number, " ".join(words(item.description)), " ".join(words(item.text)))
                    for number, item in enumerate(items)
                ),
            )
            found = index.execute("select rowid, bm25(items, 2, 1) from items where items match ?", (query,))
            scores = dict(found)
    # A better match has a lower score. Ties go to a person's item, then to the one with more sources.
    order = sorted(
        range(len(items)),
        key=lambda at: (scores.get(at, 0), bool(items[at].sources), -len(items[at].sources)),
    )
    return [items[at] for at in order]
