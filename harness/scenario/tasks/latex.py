"""Reads the title, abstract and sections of a paper's LaTeX source."""

import re

from harness.base.text import one_line

_BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
_SECTION = re.compile(rf"(?m)^[ \t]*\\section\*?\s*{_BRACED}")


def title(source: str) -> str:
    return _first(rf"\\(?:icml)?title\s*(?:\[[^\]]*\])?\s*{_BRACED}", source, 300)


def abstract(source: str) -> str:
    return _first(r"(?s)\\begin\{abstract\}(.*?)\\end\{abstract\}", source, 3000)


def sections(source: str) -> list[tuple[str, str]]:
    """Splits the whole source into headings and their text. Text before the first gets no heading."""
    found = list(_SECTION.finditer(source))
    headings = ["", *(one_line(match[1], 100) for match in found)]
    starts = [0, *(match.start() for match in found)]
    texts = (source[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return [(heading, text) for heading, text in zip(headings, texts, strict=True) if text.strip()]


def _first(pattern: str, source: str, width: int) -> str:
    # In text that was extracted from a PDF, 70% starts no comment.
    match = re.search(pattern, re.sub(r"(?<![\\\d])%.*", "", source))
    return one_line(match[1], width) if match else ""
