"""A map with all that is on it, and how one is generated."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from harness.scenario.tasks.generated import Rng

Tile = tuple[int, int]
"""(x, y), from the top left."""
SIZE = 9
TILES = tuple((x, y) for y in range(SIZE) for x in range(SIZE))
WALL, FLOOR, SWAMP = "#", ".", "~"
EFFORT = {FLOOR: 1, SWAMP: 3}
"""The effort of entering a tile."""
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
"""The effort from the base to a chest. It is limited so that no one trip takes most of the budget."""


@dataclass(frozen=True)
class Board:
    kind: str
    terrain: Mapping[Tile, str]
    base: Tile
    keys: Mapping[str, Tile]
    chests: Mapping[str, Tile]

    @property
    def budget(self) -> int:
        """The steps of the three shortest round trips, added up, so one unit at a time can never finish."""
        found = routes(self.terrain, self.base)
        return sum(2 * CARRIER.pace * found[tile].effort for tile in self.chests.values())


class Route(NamedTuple):
    effort: int
    tiles: tuple[Tile, ...]
    """The tiles after the starting one."""


def routes(terrain: Mapping[Tile, str], start: Tile) -> dict[Tile, Route]:
    """The cheapest route to each tile that can be reached over this terrain, nearest first."""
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


def generate(rng: Rng, kind: str) -> Board:
    while True:
        terrain = _walls(rng, kind)
        base, *free = rng.shuffled(tile for tile in TILES if terrain[tile] == FLOOR)
        terrain |= {free.pop(): SWAMP for _ in range(rng.between(5, 8))}
        found = routes(terrain, base)
        chests = [tile for tile in free if found[tile].effort in _CHEST_EFFORT][: len(VALUES)]
        keys = [tile for tile in free if tile not in chests and found[tile].effort > 2][: len(VALUES)]
        if len(chests) == len(VALUES):
            return Board(kind, terrain, base, *(dict(zip(VALUES, at, strict=True)) for at in (keys, chests)))


def _walls(rng: Rng, kind: str) -> dict[Tile, str]:
    rows = [list(row) for row in _TEMPLATES[kind].split()]
    for _ in range(rng.between(0, 3)):
        rows = [list(row) for row in zip(*reversed(rows), strict=True)]
    if rng.chance(0.5):
        rows.reverse()
    return {(x, y): rng.pick((WALL, FLOOR)) if rows[y][x] == "?" else rows[y][x] for x, y in TILES}
