"""Reads WideSearch's tables as its evaluator does, which is by the defaults of pandas."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence

Table = dict[str, list[str]]
"""The cells of each column, by its plain name."""

MISSING = "nan"

_MARKERS = {
    *("", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "None", "NULL", "null"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
}
_INTEGER = re.compile(r"\s*[-+]?\d{1,19}\s*", re.ASCII)
_NUMBER = re.compile(r"\s*[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity)\s*", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"\s*[-+]?[$€£¥]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?%?\s*", re.ASCII)
# What editors and web pages put in place of a typed character. NFKC would go too far: it makes 10⁶ into 106.
_AS_TYPED = str.maketrans(
    "\u2212０１２３４５６７８９．％－", "-0123456789.%-", "\u00ad\u200b\u200e\u200f\u2060\ufeff"
)
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013", "''\"\"---")
_SPACE = re.compile(r"[^\S\r\n]")
_LAST_LINE = "\uffff"


class Unreadable(ValueError):
    """A table cannot be read. The message says why."""


def plain_name(name: str) -> str:
    return _as_typed(name).lower().replace(" ", "")


def from_csv(text: str) -> Table:
    """Reads a CSV table. It is stricter than pandas, which shifts the columns if a first row is too long."""
    rows = _rows(text.removeprefix("\ufeff"), ",")
    return _table([row for row in rows if "".join(row).strip()], may_have_labels=False)


def from_answer(answer: str) -> Table:
    """The first block that is fenced as `markdown`, or else the first lines to start with a pipe."""
    block, closed, _ = answer.partition("```markdown")[2].partition("```")
    if not closed:
        if answer.count("|") < 4:
            raise Unreadable("there is no table")
        block = re.split(r"\n(?!\|)", answer[answer.index("|") :], maxsplit=1)[0]
    lines = (line for line in block.split("\n") if "|" in line and line.strip().strip("|-: "))
    text = "\n".join("|".join(map(str.strip, line.split("|"))) for line in lines)
    return _table(_rows(text, "|"), may_have_labels=True)


def with_columns(columns: Iterable[tuple[str, list[str]]]) -> Table:
    """Builds a table. A repeated column name gets a number, so that it is not taken for the first."""
    table: Table = {}
    for name, cells in columns:
        table[f"{name}.{len(table)}" if name in table else name] = cells
    return table


def typed(one: Sequence[str], other: Sequence[str]) -> tuple[list[str], list[str]]:
    """The same column of two tables. Where all of a column is numbers, each is spelt in one way."""
    # An exact match comes first, since a published table has two keys that differ only in an apostrophe.
    alike, exact = {cell.translate(_PLAIN_PUNCTUATION): cell for cell in other}, set(other)
    one = [cell if cell in exact else alike.get(cell.translate(_PLAIN_PUNCTUATION), cell) for cell in one]
    one, other = [*map(_ungrouped, one)], [*map(_ungrouped, other)]
    both = _is_numeric(one) and _is_numeric(other)
    return _spelt(one, both), _spelt(other, both)


def number_in(cell: str) -> float | None:
    """The number that a cell is, with or without a currency or a percent sign."""
    bare = _ungrouped(cell).strip("$€£¥% ")
    return float(bare) if _NUMBER.fullmatch(bare) else None


def _as_typed(cell: str) -> str:
    """Cells that look the same are the same, whatever kind of space or accent was saved."""
    return _SPACE.sub(" ", unicodedata.normalize("NFC", cell).translate(_AS_TYPED)).strip()


def _ungrouped(cell: str) -> str:
    return re.sub("[, ]", "", cell) if _GROUPED.fullmatch(cell) else cell


def _rows(text: str, delimiter: str) -> list[list[str]]:
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)", f"{text}\n{_LAST_LINE}\n")
    try:
        *rows, last = (
            [*map(_as_typed, row)]
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            if len(row) > 1 or "".join(row).strip()
        )
    except csv.Error:
        raise Unreadable("a cell is too long") from None
    if last != [_LAST_LINE]:
        raise Unreadable("a quote is left open")
    return rows


def _table(rows: list[list[str]], *, may_have_labels: bool) -> Table:
    if len(rows) < 2:
        raise Unreadable("the table has no rows")
    header, *rows = rows
    # If the first row is too long, the first cells of every row are taken for its label.
    labels = max(0, len(rows[0]) - len(header)) if may_have_labels else 0
    for number, row in enumerate(rows, 1):
        if len(row) > labels + len(header):
            raise Unreadable(f"row {number} has more cells than the header")
    return with_columns(
        (
            plain_name(name),
            [row[at] if at < len(row) and row[at] not in _MARKERS else MISSING for row in rows],
        )
        for at, name in enumerate(header, labels)
        if name
    )


def _is_numeric(cells: Sequence[str]) -> bool:
    return all(cell == MISSING or _NUMBER.fullmatch(cell) for cell in cells)


def _spelt(cells: Sequence[str], by_value: bool) -> list[str]:
    def spelt(cell: str) -> str:
        # pandas writes 2 as 2.0 once its column has a gap or a fraction, and it then fails against 2.
        if _INTEGER.fullmatch(cell):
            return str(int(cell))
        return repr(float(cell)).removesuffix(".0" if by_value else "")

    return list(map(spelt, cells) if _is_numeric(cells) else cells)
