"""The state that all units share, and the rules of their actions."""

from collections import Counter
from collections.abc import Callable, Iterator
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


class Impossible(Exception):
    """The rules do not allow an action. The message must not reveal what is under the fog."""


Rule = Callable[[Unit], Iterator[str]]
"""An action on a key or a chest. It raises `Impossible`, or yields its report and then takes effect."""


class World:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.clock = Clock(board.budget)
        self.units = {name: Unit(name, role, board.base) for name, role in UNITS.items()}
        self.known = {board.base: board.terrain[board.base]}
        self.keys: dict[str, Tile] = {}
        self.chests: dict[str, Literal["locked", "open", "carried", "delivered"]] = {}
        """`keys` and `chests` hold only what has been found. A key is removed when it is taken."""
        self.counts = Counter[str]()
        self._news = 0

    def attempt(self, unit: str | None, action: Action) -> Action:
        """Turns `Impossible` into an error for the agent."""
        start = self.clock.now
        try:
            return (yield from action)
        except Impossible as cause:
            if self.clock.now == start:
                yield  # a failure takes a step too, so that trying again and again lets the others go on
            self.counts["failed_actions"] += 1
            return ToolOutcome(f"{unit} failed: {cause}.", "error")

    def move(self, unit: Unit, to: Tile) -> Action:
        if not (route := routes(self.known, unit.at).get(to)):
            raise Impossible(f"no way to {to} is known. Scan first")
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
        board, seen = self.board, in_sight(unit.at, unit.role.sight)
        new = {tile: board.terrain[tile] for tile in seen if tile not in self.known}
        self.known |= new
        self.keys |= {metal: tile for metal, tile in board.keys.items() if tile in new}
        self.chests |= {metal: "locked" for metal, tile in board.chests.items() if tile in new}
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
        next(rule(unit))
        yield
        [report] = rule(unit)
        self._news += 1
        return ToolOutcome(f"{unit.name} {report}.")

    def take_key(self, unit: Unit) -> Iterator[str]:
        _require(unit.role == SCOUT, "only scouts take keys")
        metal = next((metal for metal, tile in self.keys.items() if tile == unit.at), "")
        _require(bool(metal), f"no key lies at {unit.at}")
        yield f"took the {metal} key"
        del self.keys[metal]
        unit.holds.append(metal)

    def open_chest(self, unit: Unit) -> Iterator[str]:
        _require(unit.role == SCOUT, "only scouts open chests")
        metal = self._chest_at(unit.at)
        _require(self.chests[metal] == "locked", f"the {metal} chest is already open")
        _require(metal in unit.holds, f"it does not hold the {metal} key")
        yield f"opened the {metal} chest"
        unit.holds.remove(metal)
        self.chests[metal] = "open"

    def lift_chest(self, unit: Unit) -> Iterator[str]:
        _require(unit.role == CARRIER, "only carriers lift chests")
        _require(not unit.holds, "it already carries a chest")
        metal = self._chest_at(unit.at)
        _require(self.chests[metal] == "open", f"the {metal} chest is locked")
        yield f"lifted the {metal} chest"
        unit.holds.append(metal)
        self.chests[metal] = "carried"

    def deliver_chest(self, unit: Unit) -> Iterator[str]:
        _require(unit.role == CARRIER and bool(unit.holds), "it carries no chest")
        _require(unit.at == self.board.base, f"it is not at the base, {self.board.base}")
        yield f"delivered the {unit.holds[0]} chest"
        self.chests[unit.holds.pop()] = "delivered"

    def _chest_at(self, tile: Tile) -> str:
        for metal, state in self.chests.items():
            if self.board.chests[metal] == tile and state in ("locked", "open"):
                return metal
        raise Impossible(f"no chest stands at {tile}")


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise Impossible(otherwise)
