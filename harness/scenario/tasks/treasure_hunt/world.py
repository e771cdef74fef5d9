"""The state that all units share, and the rules of their actions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from harness.scenario.tasks.treasure_hunt.board import (
    CARRIER,
    EFFORT,
    SCOUT,
    Board,
    Role,
    Tile,
    in_sight,
    routes,
)
from harness.scenario.tasks.treasure_hunt.clock import Action, Clock
from harness.tools.tool import ToolOutcome

UNITS = {f"{role.name}{number}": role for role in (SCOUT, CARRIER) for number in (1, 2, 3)}
"""The units are fixed, so more subagents do not mean more units."""
SCAN_STEPS = 2


@dataclass
class Unit:
    name: str
    role: Role
    at: Tile
    heading: Tile | None = None
    holds: list[str] = field(default_factory=list)
    """The metals of a scout's keys, or of a carrier's one chest."""


@dataclass
class Chest:
    at: Tile
    state: Literal["locked", "open", "carried", "delivered"] = "locked"


class Impossible(Exception):
    """The rules do not allow an action. The message must not reveal what is under the fog."""


Rule = Callable[[Unit], Callable[[], str]]
"""Checks an action on a key or a chest. It raises `Impossible`, or returns a function that performs it."""


class World:
    def __init__(self, board: Board) -> None:
        self._board, self.base = board, board.base
        self.clock = Clock(board.budget)
        self.units = {name: Unit(name, role, board.base) for name, role in UNITS.items()}
        self.known = {board.base: board.terrain[board.base]}
        self.keys: dict[str, Tile] = {}
        self.chests: dict[str, Chest] = {}
        """`keys` and `chests` hold only what has been found. A key is removed when it is taken."""
        self.counts = Counter[str]()
        self._news = 0

    def move(self, unit: Unit, to: Tile) -> Action:
        if not (route := routes(self.known, unit.at).get(to)):
            return (yield from self._fail(unit, f"no way to {to} is known. Scan first"))
        unit.heading = to
        try:
            for tile in route.tiles:
                yield from [None] * (EFFORT[self.known[tile]] * unit.role.pace)
                unit.at = tile
                self.counts["moves"] += 1
        finally:
            unit.heading = None
        return ToolOutcome(f"{unit.name} is at {to}.")

    def scan(self, unit: Unit) -> Action:
        yield from [None] * SCAN_STEPS
        board, seen = self._board, in_sight(unit.at, unit.role.sight)
        new = {tile: board.terrain[tile] for tile in seen if tile not in self.known}
        self.known |= new
        self.keys |= {metal: tile for metal, tile in board.keys.items() if tile in new}
        self.chests |= {metal: Chest(tile) for metal, tile in board.chests.items() if tile in new}
        self.counts.update(scans=1, duplicate_reveals=len(seen) - len(new))
        self._news += bool(new)
        return ToolOutcome(f"{unit.name} scanned. New tiles: {len(new)}.")

    def wait(self, steps: int) -> Action:
        news = self._news
        for _ in range(steps):
            yield
            if self._news != news:
                return ToolOutcome("There is news.")
        return ToolOutcome("There is no news.")

    def handle(self, unit: Unit, rule: Rule) -> Action:
        """It takes one step, and is checked both before and after, as another unit may get there first."""
        try:
            rule(unit)
        except Impossible as cause:
            return (yield from self._fail(unit, str(cause)))
        yield
        try:
            do = rule(unit)
        except Impossible as cause:
            return self._failed(unit, str(cause))
        self._news += 1
        return ToolOutcome(f"{unit.name} {do()}.")

    def take_key(self, unit: Unit) -> Callable[[], str]:
        _require(unit.role == SCOUT, "only scouts take keys")
        metal = next((metal for metal, tile in self.keys.items() if tile == unit.at), "")
        _require(bool(metal), f"no key lies at {unit.at}")

        def do() -> str:
            del self.keys[metal]
            unit.holds.append(metal)
            return f"took the {metal} key"

        return do

    def open_chest(self, unit: Unit) -> Callable[[], str]:
        _require(unit.role == SCOUT, "only scouts open chests")
        metal, chest = self._chest_at(unit.at)
        _require(chest.state == "locked", f"the {metal} chest is already open")
        _require(metal in unit.holds, f"it does not hold the {metal} key")

        def do() -> str:
            unit.holds.remove(metal)
            chest.state = "open"
            return f"opened the {metal} chest"

        return do

    def lift_chest(self, unit: Unit) -> Callable[[], str]:
        _require(unit.role == CARRIER, "only carriers lift chests")
        _require(not unit.holds, "it already carries a chest")
        metal, chest = self._chest_at(unit.at)
        _require(chest.state == "open", f"the {metal} chest is locked")

        def do() -> str:
            unit.holds.append(metal)
            chest.state = "carried"
            return f"lifted the {metal} chest"

        return do

    def deliver_chest(self, unit: Unit) -> Callable[[], str]:
        _require(unit.role == CARRIER and bool(unit.holds), "it carries no chest")
        _require(unit.at == self.base, f"it is not at the base, {self.base}")

        def do() -> str:
            metal = unit.holds.pop()
            self.chests[metal].state = "delivered"
            return f"delivered the {metal} chest"

        return do

    def _chest_at(self, tile: Tile) -> tuple[str, Chest]:
        for metal, chest in self.chests.items():
            if chest.at == tile and chest.state in ("locked", "open"):
                return metal, chest
        raise Impossible(f"no chest stands at {tile}")

    def _fail(self, unit: Unit, cause: str) -> Action:
        """A failure takes a step too, so that trying again and again lets the others go on."""
        yield
        return self._failed(unit, cause)

    def _failed(self, unit: Unit, cause: str) -> ToolOutcome:
        self.counts["failed_actions"] += 1
        return ToolOutcome(f"{unit.name} failed: {cause}.", "error")


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise Impossible(otherwise)
