"""Treasure Hunt: scouts and carriers share one map, and one budget of steps."""

from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks.base import Sample, Task, graded
from harness.scenario.tasks.generated import GeneratedTask
from harness.scenario.tasks.program import ProgramModel
from harness.scenario.tasks.treasure_hunt import reference
from harness.scenario.tasks.treasure_hunt.board import KINDS, TILES, VALUES, Board, generate
from harness.scenario.tasks.treasure_hunt.tools import RULES, tools
from harness.scenario.tasks.treasure_hunt.world import World
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from scoring.tasks.treasure_hunt import treasure_score

_COUNTS = ("moves", "scans", "failed_actions", "duplicate_reveals")


class Hunt(Sample):
    graded_on = "state"
    score_figures = ("value_delivered",)
    sandbox_tools = ()
    manager_tools = ("view_map", "wait")

    def __init__(self, task: Task, board: Board) -> None:
        self.board, self._world = board, World(board)
        prompt = render("tasks/treasure_hunt/task", base=board.base, budget=self._world.clock.budget, **RULES)
        super().__init__(task, prompt, hidden=board)
        self.host_tools = tools(self._world)

    def reference_model(self) -> ProgramModel:
        return ProgramModel(reference.manager, {"scout": reference.scout, "carrier": reference.carrier})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        world = self._world
        states = {metal: world.chests.get(metal, "unseen") for metal in VALUES}
        delivered = [metal for metal, state in states.items() if state == "delivered"]
        figures = {
            "value_delivered": sum(VALUES[metal] for metal in delivered),
            "chests_opened": sum(state not in ("unseen", "locked") for state in states.values()),
            "chests_delivered": len(delivered),
            "explored": len(world.known) / len(TILES),
            **{name: world.counts[name] for name in _COUNTS},
            "steps": world.clock.now,
            "step_budget": world.clock.budget,
        }
        chests = ", ".join(f"{metal} {state}" for metal, state in states.items())
        return graded(
            treasure_score(VALUES, delivered), f"Map: {self.board.kind}. Chests: {chests}.", figures
        )


class TreasureHunt(GeneratedTask):
    def sample(self, id: str) -> Hunt:
        return Hunt(self, generate(self.rng(id), KINDS[(int(id) - 1) % len(KINDS)]))
