import json

import pytest

from harness.analysis.export import atif
from harness.analysis.export.sft import Sampler
from harness.api import export
from harness.base.errors import InputError
from harness.models.base import ToolCall
from harness.models.spec import ModelSpec
from harness.record.trial_record import Run
from harness.spec.settings import Budget
from tests.chat_server import ChatServer, completion, in_turn, text_reply, tool_calls
from tests.harness import kit
from tests.harness.kit import (
    bash,
    cli,
    create,
    played,
    read,
    run,
    say,
    scenario,
    script,
    step,
    wait_for,
    write,
)

ANSWER = write("out/answer", "42")
HIRE = step(create("reader", ["Read"], ["docs"]), run("reader"))
READS = [step(read("docs/a.txt")), say("42")]
DELEGATES = script(HIRE, step(ANSWER), say(), reader=READS)


def sampled(result, keep_unclean=False, keep_media=False, drop_scripted=False, **minimums):
    sampler = Sampler({"score": 1} | minimums, keep_unclean, keep_media, drop_scripted)
    rows = list(sampler.rows(Run.load(result.out).trials()))
    return rows, [row["role"] for row in rows], "\n".join(sampler.report())


async def test_the_messages_are_those_that_the_provider_was_sent(any_host, folder, real_models):
    full = {"prompt_tokens": 150_000, "completion_tokens": 1}
    replies = in_turn(
        tool_calls(("Bash", {"command": "echo é", "run_in_background": True}), usage=full),
        tool_calls(("Bash", {"command": "sleep 0.3"}), ("Write", ANSWER["Write"])),
        text_reply("done"),
    )
    with ChatServer(replies) as server:
        result = await played(any_host, scenario(folder), model=ModelSpec(model="m", api_base=server.url))
    [row], _, report = sampled(result)
    sent = server.requests[-1].body
    for message in sent["messages"]:
        message["content"] = message.get("content") or ""
        for call in message.get("tool_calls", ()):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    assert row["messages"] == [*sent["messages"], {"role": "assistant", "content": "done"}]
    assert result.events("notified")[0].text in row["messages"][3]["content"]
    assert row["tools"] == sent["tools"]
    assert (row["model"], row["scripted"]) == ("m", False)
    assert "script" not in report
    [trial] = Run.load(result.out).trials()
    assert atif.document(trial)["steps"][2]["metrics"]["prompt_tokens"] == 150_000


async def test_thresholds_and_scripts(any_host, folder):
    result = await played(any_host, scenario(folder, DELEGATES))
    rows, roles, report = sampled(result, wpp=0.5)
    assert roles == ["manager", "subagent"]
    assert all(row["scripted"] for row in rows) and "A script wrote 2" in report
    assert [tool["function"]["name"] for tool in rows[1]["tools"]] == ["Read", "RequestAccess"]
    assert 'subagent "reader"' in rows[1]["messages"][0]["content"]
    assert "Dropped 2: the trial's wpp is below 0.6" in sampled(result, wpp=0.6)[2]
    assert "Dropped 2: the trial's npp is null" in sampled(result, npp=0.1)[2]
    assert sampled(result, drop_scripted=True)[0] == []


async def test_a_wrong_answer_writes_no_file(any_host, folder, tmp_path):
    result = await played(any_host, scenario(folder, script(say())))
    done = cli("export", result.out, "--format", "sft", "--out", "d/sft.jsonl", cwd=tmp_path)
    assert done.returncode == 1 and "score is below 1" in done.stderr
    assert not list((tmp_path / "d").iterdir())
    assert sampled(result, score=0)[1] == ["manager"]


@pytest.mark.parametrize(
    ("steps", "budget", "reason"),
    [
        ([step({"Read": {"path": "docs/a.txt"}}), say()], {}, "a malformed call"),
        ([step(bash("ls")), say()], {}, "a malformed call"),
        ([step(read("docs/a.txt"))] * 3, {"turns_per_prompt": 3}, "truncated"),
        ([step(read("docs/long.txt")), say()], {"subagent_context": 1000}, "met a limit"),
    ],
)
async def test_only_the_unclean_trajectory_goes(any_host, folder, steps, budget, reason):
    scenario(folder, script(HIRE, step(ANSWER), say(), reader=steps), {"docs/long.txt": "word\n" * 1500})
    result = await played(any_host, folder, budget=Budget(**budget))
    _, roles, report = sampled(result)
    assert roles == ["manager"] and reason in report and "reader in" in report
    assert [row["clean"] for row in sampled(result, keep_unclean=True)[0]] == [True, False]


async def test_an_argument_that_had_to_be_converted_is_not_clean(any_host, folder):
    hire = step(create("reader", '["Read"]', ["docs"]), run("reader"))
    result = await played(any_host, scenario(folder, script(hire, step(ANSWER), say(), reader=READS)))
    _, roles, report = sampled(result)
    assert roles == ["subagent"] and "an argument of the wrong type" in report


@pytest.mark.parametrize(
    ("second", "is_clean"),
    [
        ({"agent_id": "b", "task": "Go.", "depends_on": ["a"]}, True),
        ({"agent_id": "refused", "task": "Go."}, True),
        ({"agent_id": "b"}, False),
        ({"agent_id": "a", "task": "Go."}, False),
        ({"agent_id": "b", "task": "Go.", "depends_on": ["nobody"]}, False),
    ],
)
async def test_a_bad_entry_is_unclean_though_its_batch_works(any_host, folder, second, is_clean):
    first = [{"agent_id": "a", "task": "Go."}, {"agent_id": "refused", "task": "Go.", "tools": ["Nope"]}]
    batches = (first, [{"agent_id": "good", "task": "Go."}, second])
    steps = [step({"swarm_run": {"agents": agents}}) for agents in batches]
    scenario(folder, script(*steps, say(), **{name: [say()] for name in ("a", "b", "good", "refused")}))
    _, roles, report = sampled(await played(any_host, folder, style="uniswarm"), score=0)
    assert ("manager" in roles) == ("malformed swarm_run entry" not in report) == is_clean
    assert "subagent" in roles


async def test_a_cut_reply_and_broken_arguments(any_host, folder, real_models):
    replies = in_turn(tool_calls(("Write", '{"file')), completion({"content": "I was"}, "length"))
    with ChatServer(replies) as server:
        result = await played(any_host, scenario(folder), model=ModelSpec(model="m", api_base=server.url))
    assert "not clean: truncated" in sampled(result, score=0)[2]
    [call] = checked(result)["steps"][2]["tool_calls"]
    assert (call["arguments"], call["extra"]) == ({}, {"malformed": '{"file'})


async def test_media_is_dropped_unless_asked_for(any_host, folder):
    hire = step(create("eye", ["Read"], ["docs/p.png"], model_key="vlm"), run("eye"))
    scenario(folder, script(hire, step(ANSWER), say(), eye=[step(read("docs/p.png")), say()]))
    (folder / "workspace/docs/p.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    result = await played(any_host, folder)
    assert sampled(result)[1] == ["manager"]
    assert [row["media"] for row in sampled(result, keep_media=True)[0]] == [False, True]


async def test_an_outside_manager_is_dropped_and_its_subagents_kept(any_host, folder, tmp_path):
    async with kit.opened(any_host, scenario(folder, DELEGATES), tmp_path / "run") as trial:
        await trial.next_round()
        for call in (*HIRE["calls"], ANSWER):
            [(name, arguments)] = call.items()
            await trial.call(ToolCall(id="c", name=name, arguments=arguments))
        await trial.submit("done")
    result = kit.Played(tmp_path / "run")
    _, roles, report = sampled(result)
    assert roles == ["subagent"] and "an outside manager" in report
    assert "total_cost_usd" not in checked(result)["final_metrics"]


def results_in(trajectory):
    for each in trajectory["steps"]:
        calls = {call["tool_call_id"]: call["function_name"] for call in each.get("tool_calls", ())}
        for result in each.get("observation", {}).get("results", ()):
            yield calls[result["source_call_id"]], result


def checked(result):
    """Harbor accepts a reference to nothing, and a subagent that nothing refers to."""
    [document] = map(atif.document, Run.load(result.out).trials())
    children = document.get("subagent_trajectories", [])
    ids = [child["trajectory_id"] for child in children]
    references = (ref for _, each in results_in(document) for ref in each.get("subagent_trajectory_ref", ()))
    assert sorted({ref["trajectory_id"] for ref in references}) == sorted(ids)
    for each in (document, *children):
        assert [s["step_id"] for s in each["steps"]] == list(range(1, len(each["steps"]) + 1))
    return json.loads(json.dumps(document))


@pytest.fixture
async def every_way(any_host, folder):
    flow = 'defineAgent(name="flow", tools=["Read"], accessible_paths=["docs/b.txt"])\n'
    flow += 'await agent("Go.", agentType="flow")'
    manager = (
        HIRE,
        step(create("idle", [], []), create("wide", ["Read"], ["nowhere"])),
        step(run("reader", run_in_background=True)),
        wait_for("completed"),
        step({"Workflow": {"script": flow, "run_in_background": False}}),
        step(ANSWER),
        say(),
    )
    reader = [*READS, step(read("hr/pay.csv")), say()]
    return await played(any_host, scenario(folder, script(*manager, reader=reader, flow=[say()])))


async def test_atif_has_references_grants_and_touches(every_way):
    document = checked(every_way)
    children = {each["trajectory_id"]: each for each in document["subagent_trajectories"]}
    ran = [
        (tool, ref["extra"]["mode"], children[ref["trajectory_id"]]["agent"]["name"])
        for tool, result in results_in(document)
        for ref in result.get("subagent_trajectory_ref", ())
    ]
    assert ran == [
        ("RunSubagent", "foreground", "reader"),
        ("RunSubagent", "background", "reader"),
        ("Workflow", "workflow", "flow"),
    ]
    extras = [result["extra"] for _, result in results_in(document)]
    assert [grant["name"] for each in extras for grant in each.get("grants", ())] == [
        "reader",
        "idle",
        "flow",
    ]
    assert [each["grants_refused"][0]["name"] for each in extras if "grants_refused" in each] == ["wide"]
    assert next(iter(children.values()))["agent"]["extra"]["grant"]["read"] == ["docs"]
    touches = [result["extra"]["touches"] for child in children.values() for _, result in results_in(child)]
    assert [(each["read"], each["denied"]) for each in touches] == [
        (["docs/a.txt"], []),
        ([], ["hr/pay.csv"]),
    ]
    assert "not a model" in document["notes"]


@pytest.fixture
def harbor():
    return pytest.importorskip("harbor.models.trajectories")


async def test_harbor_accepts_it(harbor, every_way):
    assert len(harbor.Trajectory.model_validate(checked(every_way)).subagent_trajectories) == 3


async def test_the_command(any_host, folder, tmp_path):
    one = (await played(any_host, scenario(folder, DELEGATES))).out
    two = (await played(any_host, folder, tmp_path / "two")).out
    done = kit.cli("export", one, two, one, "--format", "sft", cwd=tmp_path)
    assert [json.loads(line)["role"] for line in done.stdout.splitlines()] == ["manager", "subagent"] * 2
    assert "Kept 4 of 4" in done.stderr
    export([one, two], format="atif", out=tmp_path / "atif")
    assert len(list(tmp_path.glob("atif/*/t.json"))) == 2
    with pytest.raises(InputError, match="nothing is ever overwritten"):
        export(one, format="sft", out=folder / "scenario.yaml")
    with pytest.raises(InputError, match="one run"):
        export([one, two], format="clawarena", out=tmp_path / "new")
