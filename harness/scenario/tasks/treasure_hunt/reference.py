"""The reference: a scout and a carrier for each metal, all at once, going by the map's text alone."""

import re
from collections.abc import Generator, Sequence

from harness.scenario.tasks.program import Call, Steps, create, run
from harness.scenario.tasks.treasure_hunt.board import (
    FLOOR,
    SCOUT,
    SIZE,
    TILES,
    VALUES,
    Tile,
    in_sight,
    routes,
)

TOOLS = {
    "scout": ["view_map", "move", "scan", "take_key", "open_chest"],
    "carrier": ["wait", "move", "lift_chest", "deliver_chest"],
}
_TILE = r"\((\d), (\d)\)"


class MapView:
    """The map, parsed from a tool's result."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.over = bool(re.search(r"^Step (\d+) of \1\.", text, re.M))
        rows = re.findall(r"^y\d (.*)", text, re.M)
        self.terrain = {
            (x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row.split()) if mark != "?"
        }

    def where(self, thing: str) -> Tile | None:
        found = re.search(rf"^{thing} at {_TILE}", self.text, re.M)
        return (int(found[1]), int(found[2])) if found else None

    def tile_of(self, thing: str) -> Tile:
        found = self.where(thing)
        assert found, f"{thing} is not on the map"
        return found

    def knows_best_way(self, start: Tile, end: Tile) -> bool:
        """Whether a way is known, and the fog can hide no shortcut that is worth waiting for."""
        known = routes(self.terrain, start).get(end)
        at_best = routes(dict.fromkeys(TILES, FLOOR) | self.terrain, start)[end]
        return known is not None and known.effort <= at_best.effort + 2

    def being_scouted(self) -> set[Tile]:
        goals = re.findall(rf"^scout.* going to {_TILE}", self.text, re.M)
        return {tile for x, y in goals for tile in in_sight((int(x), int(y)), SCOUT.sight)}


def manager(prompt: str) -> Steps:
    goals = {f"{role}{number}": metal for role in TOOLS for number, metal in enumerate(VALUES, 1)}
    yield [create(unit, TOOLS[unit[:-1]]) for unit in goals]
    yield [run(unit, f"Command {unit}. See to the {metal} chest.") for unit, metal in goals.items()]
    (state,) = yield [("view_map", {})]
    return f"Chests delivered: {state.count('chest delivered')}."


def scout(prompt: str) -> Steps:
    unit, metal = _goal(prompt)
    seen = yield from _do(("view_map", {}))
    for thing, tool in ((f"{metal} key", "take_key"), (f"{metal} chest locked", "open_chest")):
        while not seen.over and seen.where(thing) not in routes(seen.terrain, seen.tile_of(unit)):
            seen = yield from _explore(seen, unit)
        if seen.over:
            return "Time ran out."
        yield [_move(unit, seen.tile_of(thing)), (tool, {"unit": unit})]
        seen = yield from _do(("view_map", {}))
    while (
        not seen.over
        and (chest := seen.where(f"{metal} chest open"))
        and not seen.knows_best_way(seen.tile_of("base"), chest)
    ):
        seen = yield from _explore(seen, unit)
    return f"The {metal} chest is open."


def carrier(prompt: str) -> Steps:
    unit, metal = _goal(prompt)
    patience = 1
    while not (seen := (yield from _do(("wait", {"steps": patience})))).over:
        here, base = seen.tile_of(unit), seen.tile_of("base")
        chest = seen.where(f"{metal} chest (?:locked|open)")
        if seen.where(f"{metal} chest open") == here:
            results = yield [
                ("lift_chest", {"unit": unit}),
                _move(unit, base),
                ("deliver_chest", {"unit": unit}),
            ]
            return results[-1]
        patience = 20
        if chest and chest != here and seen.knows_best_way(here, chest):
            yield [_move(unit, chest)]
            patience = 1  # it may have been opened on the way
    return "Time ran out."


def _explore(seen: MapView, unit: str) -> Generator[Sequence[Call], list[str], MapView]:
    """Scans where it sees the most for the effort. Each scout favours a third of the map, to spread out."""
    found, taken = routes(seen.terrain, seen.tile_of(unit)), seen.being_scouted()

    def worth(tile: Tile) -> int:
        return 1 if tile in taken else 12 if tile[0] * 3 // SIZE + 1 == int(unit[-1]) else 4

    def gain(lookout: Tile) -> float:
        fog = (tile for tile in in_sight(lookout, SCOUT.sight) if tile not in seen.terrain)
        return sum(map(worth, fog)) / (found[lookout].effort + 3)

    return _do(_move(unit, max(found, key=gain)), ("scan", {"unit": unit}))


def _goal(prompt: str) -> tuple[str, str]:
    unit, metal = re.findall(r"Command (\w+)\. See to the (\w+)", prompt)[0]
    return unit, metal


def _move(unit: str, to: Tile) -> Call:
    return "move", {"unit": unit, "x": to[0], "y": to[1]}


def _do(*calls: Call) -> Generator[Sequence[Call], list[str], MapView]:
    return MapView((yield calls)[-1])
