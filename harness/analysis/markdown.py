"""Parts of a Markdown summary. Others' text is set as code, so that it cannot make a link or a mention."""

import re
from collections.abc import Iterable

from harness.base.text import printable, shorten

MAX_BYTES = 60_000
"""This fits in a comment on a pull request, and so in a step summary."""


def within(share: float, blocks: Iterable[str], between: str = "\n") -> str:
    """Joins as many whole blocks as fit in a share of the bytes. A cut could end inside code."""
    room, kept, rest = share * MAX_BYTES, list[str](), iter(blocks)
    for block in rest:
        if (room := room - len(block.encode()) - len(between)) < 0:
            return f"{between.join(kept)}\n\nAnd {1 + sum(1 for _ in rest):,} more; see `--json`."
        kept.append(block)
    return between.join(kept)


def code(text: str) -> str:
    text = shorten(printable(text), 600)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"
