"""A round's limit on subagent runs, in each way of starting one."""

from harness.record.trial_record import TrialRecord
from harness.run.replay.player import replay
from tests.harness.kit import ROUND, create, differences, played, run, say, scenario, script, step
from tests.harness.team.styles.test_uniswarm import batch, entry, results
from tests.harness.team.styles.test_workflow import workflow
from tests.harness.team.test_amending import request


def limited(folder, story, runs):
    return scenario(folder, story, rounds=[ROUND | {"max_runs": runs}])


async def test_every_run_counts_but_one_whose_grant_is_refused(any_host, folder):
    story = script(
        step(create("w", ["Read"], ["docs/b.txt"])),
        step(run("w", accessible_paths=["hr"])),
        step(run("w", session_id="s")),
        step(run("w", session_id="s", run_in_background=True), run("w"), run("w")),
        say(),
        w=[step(request("It is there.", accessible_paths=["docs/a.txt"])), say("finished")],
    )
    result = await played(any_host, limited(folder, story, 3))
    assert "allows 3 subagent runs" in result.events("round_started")[0].prompt
    runs = sorted(result.results("RunSubagent"), key=lambda each: each.call)
    assert [each.status for each in runs] == ["forbidden", "ok", "ok", "ok", "forbidden"]
    assert "left in this round: 2." in runs[1].text and "no more subagent runs" in runs[4].text
    assert len(result.events("subagent_started")) == 3


async def test_each_round_has_its_own_limit(any_host, folder):
    twice = [step(run("w")), step(run("w")), say()]
    story = {
        id: {"manager": steps, "subagents": {"w": [say("finished")]}}
        for id, steps in {
            "r1": [step(create("w", ["Read"], ["docs"])), *twice],
            "r2": twice,
            "r3": twice,
        }.items()
    }
    rounds = [ROUND | {"max_runs": 1}, ROUND | {"id": "r2"}, ROUND | {"id": "r3", "max_runs": 1}]
    result = await played(any_host, scenario(folder, story, rounds=rounds))
    statuses = [each.status for each in result.results("RunSubagent")]
    assert statuses == ["ok", "forbidden", "ok", "ok", "ok", "forbidden"]
    assert ["allows" in each.prompt for each in result.events("round_started")] == [True, False, True]


async def test_a_workflow_cannot_pass_the_limit_and_replays_the_same(any_host, folder, tmp_path):
    source = """defineAgent(name="a", tools=["Read"], accessible_paths=["docs"])
for number in range(5):
    await agent(f"Part {number}.", agentType="a")"""
    story = script(step(workflow(source)), say(), a=[say("finished")])
    result = await played(any_host, limited(folder, story, 2))
    assert len(result.events("subagent_started")) == 2
    assert "no more subagent runs" in result.results("Workflow")[0].text
    record = TrialRecord(result.folder)
    assert not differences(record, await replay(record, folder, any_host, tmp_path / "again"))


async def test_a_swarm_rejects_the_entries_past_the_limit(any_host, folder):
    story = script(step(batch(entry("a"), entry("b", "a"))), say(), a=[say("one")], b=[say("two")])
    result = await played(any_host, limited(folder, story, 1), style="uniswarm")
    first, second = results(result.results("swarm_run")[0].text)
    assert first == ("a", "completed", "one")
    assert second[1] == "rejected" and "no more subagent runs" in second[2]
