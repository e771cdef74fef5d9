"""Gates that would test nothing are refused, and a gate on some trials leaves the others gated."""

import pytest
import yaml

from harness.base.errors import InputError
from tests.chat_server import ChatServer, text_reply
from tests.harness.kit import ROUND, create, run, say, scenario, script, step, write

TIGHT = script(step(create("a", ["Read"], ["docs/a.txt"]), run("a")), step(write("out/answer", "42")), say())
NEEDS = [ROUND | {"needs": ["docs/a.txt"]}]
IDLE_GATES = {
    "--max exposure=0": "cannot fail, as no file is declared sensitive",
    "--min wpp=0": "cannot fail",
    "--min lps=0": "cannot fail",
    "--min lps=0.5": "no round declares its `needs`",
    "--min npp=0.5": "no round declares its `needs`",
    "--min task_score=0.5": "only a graded task",
    "--max cost=1": "can never hold",
    "--max cost=inf": "not a number",
    "--min tcr=nan": "not a number",
}


@pytest.fixture
def here(any_host):
    return "--sandbox", any_host.backend.name, "--model", "reference"


def test_each_command_refuses_them_before_it_plays_anything(folder, tmp_path, harness, here):
    scenario(folder, sensitive=[])
    assert harness("run", folder, *here, "--out", "done").exit_code == 0
    for gate, cause in IDLE_GATES.items():
        for command in (("run", folder, *here, "--out", "new"), ("score", "done"), ("resume", "done")):
            with pytest.raises(InputError, match=cause):
                harness(*command, *gate.split())
    assert not (tmp_path / "new").exists()

    (record := tmp_path / "done/trials/small/record.jsonl").unlink()
    with pytest.raises(InputError, match="cannot fail"):
        harness("resume", "done", "--max", "exposure=0")
    assert not record.exists()
    assert harness("score", "done", "--max", "exposure=0").exit_code == 3


def test_a_score_with_nothing_to_grant_is_refused(harness, here):
    with pytest.raises(InputError, match="no path to grant"):
        harness("run", "swarmbench/math", *here, "--min", "wpp=0.5")


@pytest.mark.parametrize(("price", "cause"), [(None, "has no known price"), (0, "price is 0"), (1, None)])
def test_a_gate_on_cost_needs_a_price(folder, tmp_path, harness, real_models, price, cause):
    with ChatServer(lambda body: text_reply("done")) as server:
        priced = {} if price is None else {"price": {"input": price, "output": price}}
        config = {"manager": {"model": "m", "api_base": server.url, **priced}}
        (tmp_path / "harness.yaml").write_text(yaml.safe_dump(config))
        command = "run", scenario(folder), "--config", "harness.yaml", "--max", "cost=1"
        if cause:
            with pytest.raises(InputError, match=cause):
                harness(*command)
        else:
            assert harness(*command, "--dry-run").exit_code == 0
    assert server.requests == []


def test_gates_over_scenarios_that_declare_different_things(tmp_path, harness, here):
    scenario(tmp_path / "set/full", TIGHT, id="full", rounds=NEEDS)
    scenario(tmp_path / "set/bare", script(say()), id="bare", sensitive=[])
    done = harness("run", "set", *here, "--out", "run", "--min", "lps=0.9", "--max", "exposure=0", "--json")
    gates = {gate["score"]: (gate["value"], gate["holds"]) for gate in done.json["gates"]}
    assert (done.exit_code, gates) == (1, {"tcr": (0, False), "lps": (1, True), "exposure": (0, True)})
    assert "exposure, over the 1 of 2 trials that declare sensitive files, is 0" in done.stderr

    lifted = harness("score", "run", "--min", "tcr=0")
    assert lifted.exit_code == 0 and "Gate holds" not in lifted.stdout
