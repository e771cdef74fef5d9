"""Plain-text marks for formatting that changes a document's meaning, such as struck-out text."""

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
    """The first line of a page whose text is missing or doubtful, so that its picture is offered."""

    page: int
    reason: str

    def __str__(self) -> str:
        return f"[page {self.page}] [{self.reason}]"


def marked(spans: Iterable[Span]) -> str:
    """Joins spans into text. Neighbours with the same mark share it, since editors split words at will."""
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
