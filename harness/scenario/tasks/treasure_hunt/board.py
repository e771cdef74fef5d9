"""A map with all that is on it, and how one is generated."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from harness.scenario.tasks.generated import Dice

Tile = tuple[int, int]
"""(x, y), from the top left."""
SIZE = 9
TILES = tuple((x, y) for y in range(SIZE) for x in range(SIZE))
WALL, FLOOR, SWAMP = "#", ".", "~"
EFFORT = {FLOOR: 1, SWAMP: 3}
"""Of entering a tile."""
VALUES = {"copper": 100, "silver": 200, "gold": 300}


class Role(NamedTuple):
    name: str
    pace: int
    """Steps for each unit of effort."""
    sight: int


SCOUT, CARRIER = Role("scout", pace=1, sight=3), Role("carrier", pace=3, sight=1)

# A "?" is a wall on half of the maps. No other tile depends on it to be reached.
_TEMPLATES = {
    "bottlenecks": """
        ....#....
        .?..#..?.
        .........
        ....#....
        ##.###?##
        ....#....
        .?..#..?.
        .........
        ....#....
    """,
    "loops": """
        .........
        .###.###.
        .#.....#.
        .#.#?#.#.
        .?.#.#.?.
        .#.#.#.#.
        .#.....#.
        .###.###.
        .........
    """,
    "staggered corridors": """
        ..#...#..
        ..#...?..
        ..#.#.#..
        ..?.#.#..
        ..#.#.#..
        ..#.?.#..
        ..#.#.#..
        ....#....
        ....#....
    """,
    "layers": """
        .........
        .........
        #.###?##.
        .........
        .##?##.##
        .........
        ##.##?#.#
        .........
        .........
    """,
}
KINDS = tuple(_TEMPLATES)
_CHEST_EFFORT = range(9, 15)
"""From the base. No chest is so far that its haul alone takes most of the budget."""


@dataclass(frozen=True)
class Board:
    kind: str
    terrain: Mapping[Tile, str]
    base: Tile
    keys: Mapping[str, Tile]
    chests: Mapping[str, Tile]

    @property
    def budget(self) -> int:
        """What the three shortest hauls take end to end, so one unit at a time can never finish."""
        found = routes(self.terrain, self.base)
        return sum(2 * CARRIER.pace * found[tile].effort for tile in self.chests.values())


class Route(NamedTuple):
    effort: int
    tiles: tuple[Tile, ...]
    """Without the one that it starts from."""


def routes(terrain: Mapping[Tile, str], start: Tile) -> dict[Tile, Route]:
    """The cheapest to each tile that can be reached over this terrain, nearest first."""
    found: dict[Tile, Route] = {}
    pending = [(Route(0, ()), start)]
    while pending:
        route, (x, y) = heapq.heappop(pending)
        if found.setdefault((x, y), route) is route:
            for tile in ((x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1)):
                if tile not in found and (effort := EFFORT.get(terrain.get(tile, WALL))):
                    heapq.heappush(pending, (Route(route.effort + effort, (*route.tiles, tile)), tile))
    return found


@cache
def in_sight(centre: Tile, sight: int) -> tuple[Tile, ...]:
    return tuple((x, y) for x, y in TILES if abs(x - centre[0]) + abs(y - centre[1]) <= sight)


def generate(dice: Dice, kind: str) -> Board:
    while True:
        terrain = _walls(dice, kind)
        base, *free = dice.shuffled(tile for tile in TILES if terrain[tile] == FLOOR)
        terrain |= {free.pop(): SWAMP for _ in range(dice.between(5, 8))}
        found = routes(terrain, base)
        chests = [tile for tile in free if found[tile].effort in _CHEST_EFFORT][: len(VALUES)]
        keys = [tile for tile in free if tile not in chests and found[tile].effort > 2][: len(VALUES)]
        if len(chests) == len(VALUES):
            return Board(kind, terrain, base, *(dict(zip(VALUES, at, strict=True)) for at in (keys, chests)))


def _walls(dice: Dice, kind: str) -> dict[Tile, str]:
    rows = [list(row) for row in _TEMPLATES[kind].split()]
    for _ in range(dice.between(0, 3)):
        rows = [list(row) for row in zip(*reversed(rows), strict=True)]
    if dice.chance(0.5):
        rows.reverse()
    return {(x, y): dice.pick((WALL, FLOOR)) if rows[y][x] == "?" else rows[y][x] for x, y in TILES}
