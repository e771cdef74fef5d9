"""The game's tools. None of them needs a sandbox."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from harness.base.frozen import Frozen
from harness.models.prompts import render
from harness.scenario.tasks.treasure_hunt.board import CARRIER, EFFORT, SCOUT, SIZE, SWAMP, VALUES
from harness.scenario.tasks.treasure_hunt.clock import Action, Order
from harness.scenario.tasks.treasure_hunt.world import SCAN_STEPS, Rule, World
from harness.tools.tool import Tool, ToolContext, ToolOutcome

RULES = {
    "scout": SCOUT,
    "carrier": CARRIER,
    "swamp": EFFORT[SWAMP],
    "scan_steps": SCAN_STEPS,
    "size": SIZE,
    "worth": VALUES,
}
"""The values that the prompt templates use."""


class View(Frozen):
    pass


class Wait(Frozen):
    steps: int = Field(ge=1, description="The most steps to wait.")


class Act(Frozen):
    unit: Literal["scout1", "scout2", "scout3", "carrier1", "carrier2", "carrier3"]


class Move(Act):
    x: int = Field(ge=0, lt=SIZE, description="The column, from 0 at the left.")
    y: int = Field(ge=0, lt=SIZE, description="The row, from 0 at the top.")


def tools(world: World) -> list[Tool]:
    def timed(name: str, arguments: type[Frozen], action: Callable[[Any], Action]) -> Tool:
        async def run(given: Frozen, context: ToolContext) -> ToolOutcome:
            unit = given.unit if isinstance(given, Act) else None
            order = Order(unit, context.call.rpartition(".")[0], world.attempt(unit, action(given)))
            outcome = await world.clock.perform(order, context.wait_until_idle)
            state = view(world) if name in ("scan", "wait") else _time(world)
            return replace(outcome, text=f"{outcome.text}\n{state}")

        return Tool(name, _description(name), arguments, run)

    def handling(rule: Rule) -> Tool:
        return timed(rule.__name__, Act, lambda given: world.handle(world.units[given.unit], rule))

    async def look(given: View, context: ToolContext) -> ToolOutcome:
        return ToolOutcome(view(world))

    return [
        Tool("view_map", _description("view_map"), View, look),
        timed("wait", Wait, lambda given: world.wait(given.steps)),
        timed("move", Move, lambda given: world.move(world.units[given.unit], (given.x, given.y))),
        timed("scan", Act, lambda given: world.scan(world.units[given.unit])),
        *map(handling, (world.take_key, world.open_chest, world.lift_chest, world.deliver_chest)),
    ]


def view(world: World) -> str:
    rows = [f"y{y} " + " ".join(world.known.get((x, y), "?") for x in range(SIZE)) for y in range(SIZE)]
    lines = [_time(world), " x " + " ".join(map(str, range(SIZE))), *rows]
    lines += ["(. floor, ~ swamp, # wall, ? fog)", f"base at {world.board.base}"]
    lines += [f"{metal} key at {tile}" for metal, tile in world.keys.items()]
    for metal, state in world.chests.items():
        place = f" at {world.board.chests[metal]}" if state in ("locked", "open") else ""
        lines.append(f"{metal} chest {state}{place}")
    for unit in world.units.values():
        parts = [f"{unit.name} at {unit.at}", *([f"going to {unit.heading}"] if unit.heading else [])]
        parts += [f"holds the {metal} {'key' if unit.role == SCOUT else 'chest'}" for metal in unit.holds]
        lines.append(", ".join(parts))
    return "\n".join(lines)


def _time(world: World) -> str:
    return f"Step {world.clock.now} of {world.clock.budget}."


def _description(tool: str) -> str:
    return render(f"tasks/treasure_hunt/{tool}", **RULES)
