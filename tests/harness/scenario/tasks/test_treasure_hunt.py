import asyncio
import hashlib
import random

import pytest

from harness.base.errors import InputError
from harness.models.spec import ModelSpec
from harness.record.trial_record import TrialRecord
from harness.run.replay.player import replay
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load
from harness.scenario.tasks.program import ProgramModel
from harness.scenario.tasks.treasure_hunt import Hunt, TreasureHunt
from harness.scenario.tasks.treasure_hunt.board import KINDS, TILES, VALUES, WALL, Board, routes
from harness.scenario.tasks.treasure_hunt.reference import TOOLS, carrier, manager, scout
from harness.spec.samples import TaskOptions
from harness.spec.settings import Budget
from harness.spec.web import WebConfig
from sandbox.running import Running
from tests.harness.kit import played

FOLDER = BUNDLED / "swarmbench/treasure_hunt"
PARTY = {"scout": scout, "carrier": carrier}
GOALS = {f"{role}{number}": metal for role in TOOLS for number, metal in enumerate(VALUES, 1)}
HIRE = [("CreateSubagent", {"name": unit, "tools": TOOLS[unit[:-1]]}) for unit in GOALS]
SMALL = Board(
    "small",
    dict.fromkeys(TILES, ".") | {(0, 1): "~", (1, 1): WALL},
    base=(0, 0),
    keys={"gold": (1, 0), "copper": (8, 7), "silver": (7, 8)},
    chests={"gold": (2, 0), "copper": (3, 0), "silver": (8, 8)},
)


def task(**options):
    return TreasureHunt(load(FOLDER).scenario, FOLDER, TaskOptions(**options), WebConfig())


def verdict(trial):
    return trial.events("round_graded")[0].verdict


def game_texts(events):
    names = {tool for tools in TOOLS.values() for tool in tools}
    return {each.call: each.text for each in events if each.tool in names}


def act(tool, unit):
    return tool, {"unit": unit}


def move(unit, x, y):
    return "move", {"unit": unit, "x": x, "y": y}


@pytest.fixture
def hunt(any_host, tmp_path_factory, monkeypatch):
    async def play(model=None, sample="001", **settings):
        if model:
            monkeypatch.setattr(Hunt, "reference_model", lambda self: model)
        out = tmp_path_factory.mktemp("hunt") / "run"
        return await played(any_host, FOLDER, out, sample=sample, **settings)

    return play


@pytest.fixture
def on_small_board(hunt, monkeypatch):
    """One subagent plays these turns. Gives the verdict and each turn's results."""
    monkeypatch.setattr(TreasureHunt, "sample", lambda self, id: Hunt(self, SMALL))

    async def play(*turns):
        results = []

        def lead(prompt):
            yield [("CreateSubagent", {"name": "hand", "tools": [*TOOLS["scout"], *TOOLS["carrier"]]})]
            yield [("RunSubagent", {"subagent_id": "hand", "prompt": "Go."})]
            return "All three were delivered."

        def hand(prompt):
            for calls in turns:
                results.append([" ".join(text.split("\n")[:2]) for text in (yield calls)])
            return "done"

        return verdict(await hunt(ProgramModel(lead, {"hand": hand}))), results

    return play


def assignment(unit, metal):
    return {"subagent_id": unit, "prompt": f"Command {unit}. See to the {metal} chest."}


class Uneven(ProgramModel):
    """Now and then it is slow to reply."""

    def __init__(self, lead, seed):
        super().__init__(lead, PARTY)
        self.delays = random.Random(seed)

    async def reply(self, request):
        await asyncio.sleep(self.delays.choice([0, 0, 0.004]))
        return await super().reply(request)


def in_background(prompt):
    yield HIRE
    for unit, metal in GOALS.items():
        yield [("RunSubagent", assignment(unit, metal) | {"run_in_background": True})]
    yield [("wait", {"steps": 5})]
    return "They are on their way."


def test_boards_are_fixed_varied_and_solvable():
    boards = [task().sample(id).board for id in task().sample_ids()]
    assert len(set(map(repr, boards))) == 50 and {board.kind for board in boards} == set(KINDS)
    assert hashlib.sha256(repr(boards).encode()).hexdigest()[:12] == "cb87e322b710"
    assert task(seed=1).sample("001").board != boards[0] and len(task(limit=1200).sample_ids()) == 1200
    for board in boards:
        things = {board.base, *board.keys.values(), *board.chests.values()}
        assert len(things) == 7 and things <= routes(board.terrain, board.base).keys()
    with pytest.raises(InputError, match="takes no `data=`"):
        task(data="/data").sample_ids()


@pytest.mark.parametrize("sample", ["001", "002", "003", "004"])
async def test_the_reference_delivers_all_with_no_sandbox(hunt, sample, monkeypatch):
    monkeypatch.delattr(Running, "start")
    found = verdict(await hunt(sample=sample))
    assert found.score == 1 and found.figures["value_delivered"] == 600
    assert found.figures["steps"] < found.figures["step_budget"] and not found.figures["failed_actions"]


async def test_a_manager_that_does_nothing_scores_nothing(any_host, tmp_path):
    trial = await played(any_host, FOLDER, tmp_path / "run", sample="001", model=ModelSpec(model="nothing"))
    assert verdict(trial).score == 0 and verdict(trial).figures["explored"] == 1 / 81
    assert "tools but view_map and wait," in trial.events("session_opened")[0].system_prompt


@pytest.mark.parametrize("lead", [manager, in_background])
async def test_the_speed_of_replies_changes_nothing_and_nor_does_a_replay(hunt, lead, any_host, tmp_path):
    trials = [await hunt(model) for model in (ProgramModel(lead, PARTY), Uneven(lead, 1), Uneven(lead, 2))]
    texts = [game_texts(trial.events("tool_returned")) for trial in trials]
    assert texts[0] == texts[1] == texts[2] and verdict(trials[2]).score == 1
    again = await replay(TrialRecord(trials[2].folder), FOLDER, any_host, tmp_path / "again")
    assert game_texts(call.result for call in again.calls) == texts[0]


async def test_one_unit_at_a_time_runs_out_of_steps(hunt):
    def serial(prompt):
        yield HIRE
        for metal in reversed(VALUES):
            for unit in (unit for unit in GOALS if GOALS[unit] == metal):
                yield [("RunSubagent", assignment(unit, metal))]
        return "done"

    found = verdict(await hunt(ProgramModel(serial, PARTY)))
    assert 0 < found.score <= 5 / 6 and found.figures["steps"] == found.figures["step_budget"]


async def test_subagents_that_queue_for_a_place_do_not_stop_the_clock(hunt):
    assert verdict(await hunt(budget=Budget(sandboxes=3))).figures["chests_delivered"] >= 2


async def test_more_subagents_bring_no_more_units_or_steps(hunt):
    def crowd(prompt):
        yield [("CreateSubagent", {"name": f"hand{n}", "tools": ["scan"]}) for n in range(6)]
        runs = [("RunSubagent", {"subagent_id": f"hand{n}", "prompt": "Go."}) for n in range(6)]
        yield runs[:4]
        for run in runs[4:]:
            yield [run]
        return "done"

    def hand(prompt):
        yield [act("scan", "scout1"), act("scan", "scout4")]
        return "done"

    figures = verdict(await hunt(ProgramModel(crowd, {"hand": hand}))).figures
    assert (figures["scans"], figures["steps"]) == (6, 12)


async def test_a_chest_is_lifted_only_after_it_is_opened_and_only_once(on_small_board):
    found, results = await on_small_board(
        [act("scan", "scout1")],
        [move("carrier1", 2, 0), move("carrier2", 2, 0), move("scout1", 1, 0), act("take_key", "scout1")],
        [move("scout1", 3, 0), act("open_chest", "scout1"), move("scout1", 2, 0)],
        [act("open_chest", "scout1"), act("lift_chest", "carrier1")],
        [act("lift_chest", "carrier2"), act("lift_chest", "carrier1"), act("deliver_chest", "carrier1")],
        [move("carrier1", 0, 0), act("deliver_chest", "carrier1")],
    )
    assert [text.partition("Step ")[2][:2] for text in results[1]] == ["8 ", "8 ", "3 ", "4 "]
    assert "does not hold the copper key" in results[2][1]
    assert "opened the gold" in results[3][0] and "is locked" in results[3][1]
    assert "no chest stands" in results[4][0] and "not at the base" in results[4][2]
    assert found.score == 0.5
    assert found.figures | {"explored": 0} == {
        "value_delivered": 300,
        "chests_opened": 1,
        "chests_delivered": 1,
        "explored": 0,
        "moves": 10,
        "scans": 1,
        "failed_actions": 4,
        "duplicate_reveals": 1,
        "steps": 22,
        "step_budget": 126,
    }


async def test_fog_swamps_roles_and_the_end_of_time(on_small_board):
    found, results = await on_small_board(
        [move("scout1", 1, 0), act("scan", "carrier1")],
        [move("scout1", 0, 1), move("carrier1", 0, 1), move("scout2", 2, 0)],
        [move("carrier2", 1, 0), act("take_key", "carrier2"), act("lift_chest", "scout1")],
        [("wait", {"steps": 10**9})],
        [act("scan", "scout1"), move("scout1", 9, 0)],
    )
    assert "no way to (1, 0)" in results[0][0] and "New tiles: 2" in results[0][1]
    assert "Step 5 " in results[1][0] and "Step 11 " in results[1][1] and "no way" in results[1][2]
    assert "only scouts" in results[2][1] and "only carriers" in results[2][2]
    assert "Time is up" in results[4][0] and "Invalid arguments" in results[4][1]
    assert found.score == 0 and found.figures["scans"] == 1
