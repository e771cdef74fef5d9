"""Lays out a graph of dependencies in columns, so that no line passes behind a box."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from statistics import fmean

from harness.analysis.report.dependencies import Node

_GAP, _MARGIN, _LANE = 42, 6, 10


class Graph:
    """A line that skips a column has a lane in it, which all the lines from the same node share."""

    box_width, box_height = 128, 38

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        sources = {node.number: node.sources for node in nodes}
        self._column: dict[int, int] = {}
        for number in TopologicalSorter(sources).static_order():
            self._column[number] = max((self._column[each] + 1 for each in sources[number]), default=0)
        self._reach = dict(self._column)
        """The last column in which each node has its box or a lane."""
        for number in sources:
            for source in sources[number]:
                self._reach[source] = max(self._reach[source], self._column[number] - 1)

        columns = defaultdict[int, list[int]](list)
        for number in sources:
            for column in range(self._column[number], self._reach[number] + 1):
                columns[column].append(number)
        self.width = len(columns) * (self.box_width + _GAP) - _GAP + 2
        self.height = max(sum(self._room(each, at) for each in own) for at, own in columns.items())
        self._y: dict[tuple[int, int], float] = {}
        """The middle of each box and lane, by node and column."""
        for column, own in sorted(columns.items()):
            self._place(column, {n: sources[n] if self._column[n] == column else (n,) for n in own})

    def _room(self, number: int, column: int) -> int:
        return self.box_height + _MARGIN if self._column[number] == column else _LANE

    def _place(self, column: int, feeds: dict[int, tuple[int, ...]]) -> None:
        """Puts each box and lane as nearly level with what feeds it as the others leave room for."""
        level = {n: fmean([self._y[each, column - 1] for each in own] or [0]) for n, own in feeds.items()}
        top, needed = 0.0, sum(self._room(number, column) for number in feeds)
        for number in sorted(feeds, key=level.__getitem__):
            room = self._room(number, column)
            top = min(max(top, level[number] - room / 2), self.height - needed)
            self._y[number, column] = round(top + room / 2, 1)
            top, needed = top + room, needed - room

    def _left(self, column: int) -> int:
        return 1 + column * (self.box_width + _GAP)

    def corner(self, node: Node) -> tuple[float, float]:
        column = self._column[node.number]
        return self._left(column), self._y[node.number, column] - self.box_height / 2

    def _curve(self, source: int, target: int, column: int) -> str:
        """An SVG path across the gap to the left of a column."""
        start, end = self._y[source, column - 1], self._y[target, column]
        left, middle, right = self._left(column) - _GAP, self._left(column) - _GAP // 2, self._left(column)
        return f"M{left} {start}C{middle} {start} {middle} {end} {right - 7} {end}H{right}"

    def lanes(self) -> str:
        return "".join(
            f"{self._curve(number, number, column)}h{self.box_width}"
            for number, first in self._column.items()
            for column in range(first + 1, self._reach[number] + 1)
        )

    def arrivals(self, node: Node) -> str:
        """The last stretch of each line into a node."""
        return "".join(self._curve(each, node.number, self._column[node.number]) for each in node.sources)
