"""Arranges the letters of a PDF page into lines of text. Spaces keep each table cell under its heading."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import pairwise
from statistics import median, median_low

from pdfminer.layout import LTChar

from .marks import STRUCK, SUBSCRIPT, SUPERSCRIPT, Span, marked

# Distances, as shares of the font's size.
_WORD_GAP = 0.12
_CELL_GAP = 0.8
_SAME_LINE = 0.45

_MAX_COLUMN = 400
_CLAUSE = re.compile(r"\d[\d.]*|\(?\w{1,4}[.)]|•")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_RTL = "\u0590-\u065f\u066e-\u06ef\ufb1d-\ufdff\ufe70-\ufefc"
_RTL_WORDS = re.compile(f"[{_RTL}][^A-Za-z]*[{_RTL}]")
# A row of dots. They are narrow, so in full they would push columns out of line.
_LEADER = re.compile(r"(?:\. ?){6,}\.(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")


@dataclass
class Piece:
    """Letters that follow each other closely: a line of a paragraph, or a cell."""

    left: float
    right: float
    baseline: float
    size: float
    spans: list[Span] = field(default_factory=list)

    @property
    def text(self) -> str:
        text = _LEADER.sub("......", marked(self.spans).strip().translate(_LIGATURES))
        # A page is drawn from left to right, so Hebrew and Arabic come reversed, but not their numbers.
        return _RTL_WORDS.sub(lambda words: _NUMBER.sub(lambda number: number[0][::-1], words[0][::-1]), text)


def arrange(letters: list[LTChar], struck: set[LTChar], annotations: list[Piece]) -> Iterator[str]:
    """Upright text comes first. Text at each other angle, such as a watermark, follows on its own lines."""
    by_angle: dict[int, list[Piece]] = {0: []}
    for letter in letters:
        a, b, _, _, x, y = letter.matrix
        angle = round(math.degrees(math.atan2(b, a)) / 5) * 5 % 360
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        left, baseline = x * cos + y * sin, y * cos - x * sin
        size = letter.height if angle % 180 == 0 else letter.width
        placed = Piece(left, left + letter.adv * math.hypot(a, b), baseline, size or 1)
        placed.spans.append(((STRUCK,) if letter in struck else (), letter.get_text()))
        by_angle.setdefault(angle, []).append(placed)
    for angle, placed_letters in by_angle.items():
        blocks = _prose_columns([_joined(run) for run in _runs(placed_letters)])
        for note in [] if angle else annotations:
            distances = [min((_distance(note, each) for each in block), default=0) for block in blocks]
            blocks[distances.index(min(distances))].append(note)
        for block in blocks:
            yield from _grid(_rows(block))


def _distance(one: Piece, other: Piece) -> float:
    return math.hypot(one.left - other.left, one.baseline - other.baseline)


def _runs(letters: list[Piece]) -> list[list[Piece]]:
    """Groups the letters that follow each other closely, in the order in which they were drawn."""
    runs: list[list[Piece]] = []
    for letter in letters:
        last = runs[-1][-1] if runs else letter
        gap, size = letter.left - last.right, max(last.size, letter.size)
        if (
            runs
            and -0.5 * size < gap < _CELL_GAP * size
            and abs(letter.baseline - last.baseline) < 0.65 * size
        ):
            runs[-1].append(letter)
        elif letter.spans[0][1].strip():
            runs.append([letter])
    return runs


def _joined(run: list[Piece]) -> Piece:
    """Joins letters into a piece. Many PDFs store no spaces, so an unusually wide gap becomes one."""
    gaps = [b.left - a.right for a, b in pairwise(run) if (a.spans[0][1] + b.spans[0][1]).isalpha()]
    usual_gap = median_low(gaps) if len(gaps) > 3 else 0
    main = max(run, key=lambda letter: round(letter.size))
    piece = Piece(run[0].left, run[0].left, main.baseline, main.size)
    for letter in run:
        marks, text = letter.spans[0]
        rise = letter.baseline - main.baseline
        if abs(rise) > (0.08 if letter.size < 0.9 * main.size else 0.25) * main.size:
            marks += (SUPERSCRIPT if rise > 0 else SUBSCRIPT,)
        is_apart = letter.left - piece.right > usual_gap + _WORD_GAP * main.size
        if piece.spans and is_apart and text.strip() and piece.spans[-1][1].strip():
            piece.spans.append((marks if marks == piece.spans[-1][0] else (), " "))
        piece.spans.append((marks, text))
        piece.right = letter.right
    return piece


def _prose_columns(pieces: list[Piece]) -> list[list[Piece]]:
    """Splits a page where one column of prose ends and the next begins, so that they read in turn."""

    def is_prose(lines: list[Piece]) -> bool:
        return len(lines) == 5 and median(len(each.spans) for each in lines) >= 25

    starts = [
        index
        for index, (end, start) in enumerate(pairwise(pieces), 1)
        if start.baseline > end.baseline + 4 * end.size
        and start.left > end.left
        and is_prose(pieces[max(index - 5, 0) : index])
        and is_prose(pieces[index : index + 5])
        and all(one.baseline > below.baseline for one, below in pairwise(pieces[index : index + 5]))
        and any(abs(each.baseline - start.baseline) < 2 * end.size for each in pieces[: index - 4])
    ]
    return [pieces[start:end] for start, end in pairwise([0, *starts, len(pieces)])]


def _rows(pieces: list[Piece]) -> list[list[Piece]]:
    """The cells of each line, from the top left."""
    lines: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: -piece.baseline):
        first = lines[-1][0] if lines else piece
        if not lines or first.baseline - piece.baseline > _SAME_LINE * min(first.size, piece.size):
            lines.append([])
        lines[-1].append(piece)
    rows = []
    for line in lines:
        line.sort(key=lambda piece: piece.left)
        # A phrase that was drawn out of order, or a clause's number and its text, is not two cells.
        is_clause = len(line) == 2 and len(line[1].spans) > 25 and _CLAUSE.fullmatch(line[0].text)
        row = line[:1]
        for piece in line[1:]:
            if -_WORD_GAP < (piece.left - row[-1].right) / piece.size < (3 if is_clause else _CELL_GAP):
                space = "" if row[-1].spans[-1][1].endswith(" ") else " "
                row[-1].spans += [((), space), *piece.spans]
                row[-1].right = piece.right
            else:
                row.append(piece)
        rows.append(row)
    return rows


def _grid(rows: list[list[Piece]]) -> list[str]:
    """Pads the cells into columns. A cell that needs more room pushes the later columns along in all rows."""
    cells = sorted(((cell, n) for n, row in enumerate(rows) for cell in row), key=lambda each: each[0].left)
    if not cells:
        return []
    unit = max(median(cell.size for cell, _ in cells) / 2, 1)  # about the width of a letter
    texts, margin, pushed = [""] * len(rows), cells[0][0].left, 0
    ends: list[tuple[float, int]] = []  # a heap of where cells end: on the page, and in the text
    for cell, n in cells:
        column = round((cell.left - margin) / unit)
        while ends and ends[0][0] <= cell.left:
            pushed = max(pushed, heappop(ends)[1] + 2 - column)
        before = texts[n] + "  " if texts[n] else ""
        texts[n] = before.ljust(min(column + pushed, _MAX_COLUMN)) + cell.text
        if cell is not rows[n][-1]:
            heappush(ends, (cell.right, len(texts[n])))
    return texts
