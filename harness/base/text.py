"""Text from a model or a file, made safe to show."""

import re
from collections.abc import Iterable

# Controls, direction overrides, lone surrogates, and the two characters that XML also forbids.
_UNSAFE = re.compile(
    "[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# The sequences of ECMA-48. One may lack its end, where a long output was cut.
_TERMINAL_CODE = re.compile(
    r"\x1b(?:\](?:\d+;+)?+(?P<text>[^\x07\x1b\n]*)(?:\x07|\x1b\\)|\[[0-?]*[@-~]?|[()][0-~]|[78=>M\\]|)"
)


def without_colours(output: str) -> str:
    """A command's output without its codes for colours and the cursor.

    Nothing is hidden: a line that was overwritten stays, and so does the text of a link or a window's title.
    """
    plain = _TERMINAL_CODE.sub(lambda code: f"<{code['text']}>" if code["text"] else "", output)
    return re.sub(r"\r+\n?", "\n", plain)


def printable(text: str, lines: bool = False) -> str:
    """Escapes the characters that a terminal would act on. With `lines`, line breaks and tabs stay."""
    kept = "\n\t" if lines else ""
    return _UNSAFE.sub(lambda match: match[0] if match[0] in kept else ascii(match[0])[1:-1], text)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def one_line(text: str, width: int) -> str:
    return shorten(" ".join(text.split()), width)


def path_list(paths: Iterable[str]) -> str:
    return shorten(", ".join(paths), 600)


def some(items: Iterable[str], most: int = 6) -> str:
    """The first few in sorted order, and how many more there are."""
    ordered = sorted(items)
    more = f" and {len(ordered) - most:,} more" if len(ordered) > most else ""
    return ", ".join(shorten(item, 200) for item in ordered[:most]) + more


def without_middle(text: str, length: int) -> str:
    if (dropped := len(text) - length) <= 0:
        return text
    return f"{text[: length // 2]}\n[{dropped:,} characters left out]\n{text[-length // 2 :]}"


def fenced(text: str) -> str:
    """A Markdown code block that nothing in the text can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{printable(text, lines=True)}\n{fence}"


def paragraphs(*texts: str) -> str:
    """Joins the texts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def percent(share: float) -> str:
    """Never rounded to 0% or 100%, which would say "none" or "all"."""
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def money(usd: float | None) -> str:
    return "cost unknown" if usd is None else f"${usd:,.4f}" if usd < 1 else f"${usd:,.2f}"
