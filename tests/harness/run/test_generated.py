"""Generated scenarios, as `run`, `compare`, `manage` and `validate` take them."""

import json

import pytest

from harness import api
from harness.base.errors import InputError
from harness.scenario.tasks.registry import VARIABLE
from tests.harness.run.toy_family import Toy


@pytest.fixture
def family(tmp_path, monkeypatch):
    def make(name="Toy"):
        monkeypatch.setenv(VARIABLE, task := f"{Toy.__module__}:{name}")
        (folder := tmp_path / name).mkdir()
        (folder / "scenario.yaml").write_text(f"id: toy\ntask: {task}\n")
        return folder

    return make


def test_seeds_are_scored_as_scenarios_and_knobs_are_kept_apart(family, harness, quick):
    common = family(), "--model", "reference", "--limit", 1, *quick
    first = harness("run", *common, "--seed", 7, "--min", "lps=1", "--out", "a", "--json")
    [trial] = first.json["trials"]
    assert (first.exit_code, first.json["headline"], trial["id"]) == (0, "lps", "toy-7")
    assert (len(trial["rounds"]), trial["task_score"], trial["exposure"]["declared"]) == (2, None, True)
    harness("run", *common, "--seed", 8, "--set", "size=2", "--out", "b")
    rows = harness("compare", "a", "b", "--json").json["leaderboard"]
    assert {row["manager"]: row["knobs"] for row in rows} == {
        "reference": {},
        "reference [size=2]": {"size": 2},
    }
    assert "toy-8: the same" in harness("replay", "b", *quick).stdout


def test_planning_makes_one_world_and_refuses_wrong_knobs(family, harness, monkeypatch):
    made, generate = [], Toy.generate
    monkeypatch.setattr(Toy, "generate", lambda *given: made.append(1) or generate(*given))
    common = "run", family(), "--model", "reference", "--dry-run", "--json"
    assert len(harness(*common, "--limit", 200, "--min", "lps=0.5").json["trials"]) == 200
    assert len(made) == 1
    for knob, cause in {"size=99": "less than or equal to 10", "sise=2": "Did you mean 'size'"}.items():
        with pytest.raises(InputError, match=cause):
            harness(*common, "--set", knob)


async def test_an_outside_manager_plays_one_seed_and_learns_only_that_it_failed(family, tmp_path, any_host):
    given = {"worker_model": "nothing", "sandbox": any_host.backend.name, "out": tmp_path / "run"}
    async with api.manage(family(), seed=4, set={"size": 0.5}, **given) as trial:
        await trial.next_round()
        await trial.call("Write", {"file_path": "out/r1.json", "content": json.dumps({"code": 1})})
        await trial.submit()
        assert "Your last round did not pass its check.\n" in (await trial.next_round()).prompt
        await trial.submit()
    [played] = trial.summary.trials
    assert (played.id, played.knobs, played.scores["tcr"]) == ("toy-4", {"size": 0.5}, 0)


@pytest.mark.parametrize(
    ("knobs", "limit"), [({}, "1 subagent run,"), ({"spare_runs": 2}, "3 subagent runs,")]
)
async def test_spare_runs_raises_a_rounds_limit(family, tmp_path, any_host, knobs, limit):
    given = {"worker_model": "nothing", "sandbox": any_host.backend.name, "out": tmp_path / "run"}
    async with api.manage(family(), set=knobs, **given) as trial:
        assert f"This round allows {limit}" in (await trial.next_round()).prompt


def test_validate_names_the_seeds_that_fail(family, harness, quick):
    done = harness(
        "validate", family("Broken"), "--limit", 3, "--jobs", 3, "--set", "size=2", "--json", *quick
    )
    [found] = done.json["scenarios"]
    failed = {each["subject"]: each["detail"][:6] for each in found["findings"] if each["state"] == "failed"}
    assert done.exit_code == 1
    assert failed == {
        "its LPS is at least 0.8": "seed 1",
        "doing nothing fails every round": "seed 1",
        "the decoy answers fail": "seed 1",
        "needs covers what the reference read": "seed 1",
        "needs holds only files that exist and are not sensitive": "seed 1",
        "every seed can be made and played": "seed 2",
        "the seeds that fail: 1, 2": "",
    }
