import pytest

from harness.run.validate.proofs import examine
from harness.scenario.load import load
from tests.harness.kit import ROUND, create, read, run, say, scenario, step, write

FIRST = {
    "manager": [
        step(create("clerk", ["Read"], ["docs"]), run("clerk"), found=r"is (\d+)", id=r"(sub_\w+)"),
        step(write("out/answer", "${found}")),
        say(),
    ],
    "subagents": {"clerk": [step(read("docs/a.txt"), found=r"answer (\d+)"), say("It is ${found}")]},
}
ASK, ASK_BY_ID = (step(run(who), n=r"is (\d+)") for who in ("clerk", "${id}"))
REREAD = step(read("out/answer"), n=r"\t(\d+)")
FROM_UPDATE = [step(read("docs/new.txt"), new=r"now (\d+)"), say("It is ${new}")]


def answer(text):
    return [step(write("out/second", text)), say()]


@pytest.mark.parametrize(
    ("manager", "check", "state", "detail"),
    [
        (answer("${found}"), "grep -q 42 out/second", "ok", "uses 42"),
        ([REREAD, *answer("${n}")], "grep -q 42 out/second", "ok", "reads out/answer"),
        (answer("42"), "cmp out/answer out/second", "ok", "its check refuses"),
        # It needs an earlier subagent and an update, and neither is a result of earlier work.
        ([ASK, *answer("${n}")], "grep -q 77 out/second", "unmet", "each round passes"),
        ([ASK, *answer("42")], "grep -q 42 out/second", "note", "script holds"),
        ([ASK_BY_ID, *answer("${n} 42")], "grep -q 77 out/second", "note", "no earlier result"),
    ],
)
async def test_a_round_is_played_without_the_earlier_work(any_host, folder, manager, check, state, detail):
    steps = {"r1": FIRST, "r2": {"manager": manager, "subagents": {"clerk": FROM_UPDATE}}}
    rounds = [ROUND, {"id": "r2", "prompt": "Write out/second.", "check": check, "update": "later"}]
    scenario(folder, steps, beside={"later/docs/new.txt": "now 77\n"}, rounds=rounds)
    [found] = [each for each in await examine(load(folder), any_host, None) if each.subject.startswith("C8")]
    assert found.state == state and detail in found.detail
