"""Finds struck-out text. A PDF has no mark for it, only a line that is drawn over the letters."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from pdfminer.layout import LTChar, LTComponent, LTCurve

# Distances, as shares of the font's size.
_LOWEST, _HIGHEST = 0.15, 0.5  # above the baseline
_SHORT_BY, _LONG_BY = 0.15, 0.6  # at either end. TeX strikes out a space too, and stores no letter for it.
_SAME_LINE = 0.8  # takes in raised and lowered letters

# In points.
_DASH_GAP = 6
_LARGEST = 20  # a title's size would allow a line across the whole page


class Line(NamedTuple):
    height: float
    left: float
    right: float


def struck(items: Iterable[LTComponent], letters: list[LTChar], annotated: list[Line]) -> set[LTChar]:
    """The letters under a StrikeOut annotation, or under a line that starts and ends with its text.

    A table's rule or a chart's grid line runs on past the text that it meets.
    """
    upright = sorted((each for each in letters if abs(each.matrix[1]) < 0.04 * each.matrix[0]), key=_baseline)
    reach = max((letter.height for letter in upright), default=0)

    def beside(height: float) -> list[LTChar]:
        start, end = (bisect(upright, height + each, key=_baseline) for each in (-reach, reach))
        return [
            each for each in upright[start:end] if abs(height - _baseline(each)) < _SAME_LINE * each.height
        ]

    found = {letter for line in annotated for letter in _crossed(line, beside(line.height))}
    for height, lines in groupby(sorted(_thin_lines(items)), lambda line: line.height):
        row = beside(height)
        for whole, parts in _joined(lines) if row else ():
            if _fits(whole, row):
                found.update(letter for part in parts for letter in _crossed(part, row))
    return found


def _baseline(letter: LTChar) -> float:
    return letter.matrix[5]


def _thin_lines(items: Iterable[LTComponent]) -> Iterator[Line]:
    for shape in items:
        if isinstance(shape, LTCurve) and shape.height < 1.5 < shape.width:
            # A broad stroke shades what is on it, and a white one shows nothing.
            colour = shape.stroking_color if shape.stroke else shape.non_stroking_color
            if not (shape.stroke and shape.linewidth > 3) and colour not in (1, (1, 1, 1), (0, 0, 0, 0)):
                yield Line(round((shape.y0 + shape.y1) / 2, 1), shape.x0, shape.x1)


def _joined(lines: Iterable[Line]) -> list[tuple[Line, list[Line]]]:
    """Each whole line with its parts. A line may be drawn a dash, a word or a cell at a time."""
    joined: list[tuple[Line, list[Line]]] = []
    for line in lines:
        is_next = joined and line.left - joined[-1][0].right < _DASH_GAP
        whole, parts = joined.pop() if is_next else (line, [])
        parts.append(line)
        joined.append((whole._replace(right=max(whole.right, line.right)), parts))
    return joined


def _along(line: Line, row: list[LTChar]) -> list[LTChar]:
    return [letter for letter in row if line.left < (letter.x0 + letter.x1) / 2 < line.right]


def _crossed(line: Line, row: list[LTChar]) -> Iterator[LTChar]:
    for letter in _along(line, row):
        if _LOWEST * letter.height < line.height - _baseline(letter) < _HIGHEST * letter.height:
            yield letter


def _fits(line: Line, row: list[LTChar]) -> bool:
    if not (letters := _along(line, row)):
        return False
    size = min(max(letter.height for letter in letters), _LARGEST)
    overhangs = min(each.x0 for each in letters) - line.left, line.right - max(each.x1 for each in letters)
    return all(-_SHORT_BY * size < each < _LONG_BY * size for each in overhangs)
