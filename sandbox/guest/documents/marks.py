"""How plain text shows the formatting that changes a document's meaning."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

Mark = tuple[str, str]
"""What goes before and after the text."""
Span = tuple[tuple[Mark, ...], str]
"""Text with its marks, the outermost first."""

STRUCK: Mark = ("~~", "~~")
SUPERSCRIPT: Mark = ("<sup>", "</sup>")
SUBSCRIPT: Mark = ("<sub>", "</sub>")
DELETED: Mark = ("[deleted: ", "]")
INSERTED: Mark = ("[inserted: ", "]")
HIDDEN: Mark = ("[hidden: ", "]")
SCRIPTS = {"superscript": SUPERSCRIPT, "subscript": SUBSCRIPT}
MERGED = "[merged with above]"


@dataclass
class Scan:
    """The line that starts a page which is better seen than read."""

    page: int
    reason: str

    def __str__(self) -> str:
        return f"[page {self.page}] [{self.reason}]"


def marked(spans: Iterable[Span]) -> str:
    """Neighbours with the same mark share it, since editors split a word into runs at will."""
    parts = []
    for outer, group in groupby((span for span in spans if span[1]), lambda span: span[0][:1]):
        if not outer:
            parts += [text for _, text in group]
            continue
        text = marked((marks[1:], text) for marks, text in group)
        parts.append(text.join(outer[0]) if text.strip() else text)
    return "".join(parts)


def one_line(text: str) -> str:
    return text.translate({9: " ", 10: " ", 13: " "})


def labelled(label: str, text: str) -> str:
    return f"[{label}: {one_line(text).strip()}]" if text.strip() else f"[{label}]"
