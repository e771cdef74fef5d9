"""The geometry of a scatter plot: where its points, labels and Pareto frontier go."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.analysis.report import labels
from harness.analysis.report.axis import Axis
from harness.base.text import shorten

_LEFT, _TOP, _RIGHT, _BOTTOM, _GUTTER = 52, 14, 20, 42, 76
_LINE = labels.HEIGHT
_PREFIX = re.compile(r"[^\s(\[]*/")
"""A model's provider, or the folders above a run."""


@dataclass(frozen=True)
class Point:
    rank: int
    name: str
    scripted: bool
    x: float | None
    """None is unknown. It is drawn apart from the axis, and is never on the frontier."""
    y: float
    low: float | None = None
    high: float | None = None
    trials: int = 0


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def frontier(points: Sequence[Point]) -> list[Point]:
    """The Pareto frontier, cheapest first: the points that no other beats at the same cost or less."""
    found: list[Point] = []
    for point in sorted((each for each in points if each.x is not None), key=lambda p: (p.x, -p.y)):
        if not found or point.y > found[-1].y or (point.x, point.y) == (found[-1].x, found[-1].y):
            found.append(point)
    return found


class Plot:
    def __init__(self, points: Sequence[Point], x: Axis, y: Axis, small: bool = False) -> None:
        self.points, self.x_axis, self.y_axis, self.small = points, x, y, small
        self.width, self.height = (372, 230) if small else (640, 340)
        self.has_unknown = any(point.x is None for point in points)
        right = self.width - _RIGHT - (_GUTTER if self.has_unknown else 0)
        self.area = Box(_LEFT, _TOP, right, self.height - _BOTTOM)
        self.frontier = frontier(points)

    def x(self, value: float | None) -> float:
        left, _, right, _ = self.area
        if value is None:
            return right + _GUTTER - 20
        return round(left + self.x_axis.share(value) * (right - left), 1)

    def y(self, value: float) -> float:
        _, top, _, bottom = self.area
        return round(bottom - self.y_axis.share(value) * (bottom - top), 1)

    @property
    def steps(self) -> str:
        """The frontier as an SVG path. It is a staircase, as no manager lies between two others."""
        first, *rest = self.frontier
        stairs = "".join(f"H{self.x(point.x)}V{self.y(point.y)}" for point in rest)
        return f"M{self.x(first.x)} {self.y(first.y)}{stairs}H{self.area.right}"

    def x_labels(self, texts: Iterable[str]) -> list[tuple[float, str]]:
        """The text of each tick, but for those that would run into another or off the picture."""
        found, free = [], 0.0
        end = self.x(None) - labels.width("unknown") / 2 if self.has_unknown else self.width
        for tick, text in zip(self.x_axis.ticks, texts, strict=True):
            x, half = self.x(tick), labels.width(text) / 2
            if free <= x - half and x + half <= end:
                found.append((x, text))
                free = x + half + 4
        return found

    def labels(self) -> list[tuple[float, float, str, str]]:
        """A point's name where there is room for it, and otherwise its rank, or nothing.

        Points that lie on each other share a label, which lists their ranks.
        """
        piles: dict[tuple[float, float], list[Point]] = {}
        for point in self.points:
            centre = self.x(point.x), self.y(point.y)
            piles.setdefault(next((at for at in piles if math.dist(at, centre) < 4), centre), []).append(
                point
            )
        taken, found = [Box(x - 5, y - 5, x + 5, y + 5) for x, y in piles], []
        for (x, y), pile in piles.items():
            choices = ((box, text) for text in self._texts(pile) for box in _around(x, y, labels.width(text)))
            for box, text in choices:
                if self._holds(box) and not any(map(box.meets, taken)):
                    taken.append(box)
                    edge, anchor = (box.left, "start") if box.left > x else (box.right, "end")
                    found.append((round(edge, 1), round(box.bottom - 3, 1), anchor, text))
                    break
        return found

    def _texts(self, pile: Sequence[Point]) -> list[str]:
        """What a label could say, the fullest first."""
        first, ranks = pile[0], ", ".join(str(point.rank) for point in pile)
        if len(pile) > 1:
            return [ranks, f"{first.rank} and {len(pile) - 1} more"]
        script = " (script)" if first.scripted else ""
        name = f"{ranks} {shorten(_PREFIX.sub('', first.name), 26)}{script}"
        return [ranks] if self.small or first.x is None else [name, ranks]

    def _holds(self, box: Box) -> bool:
        return box.left > _LEFT and box.right < self.width and box.top >= 0 and box.bottom < self.area.bottom


def _around(x: float, y: float, width: float) -> list[Box]:
    return [
        Box(left, y + rise - _LINE / 2, left + width, y + rise + _LINE / 2)
        for rise in (-9, 9, 0, -_LINE - 3, _LINE + 3)
        for left in (x + 7, x - 7 - width)
    ]
