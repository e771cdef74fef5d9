import json
import re

import psutil
import pytest

from harness.models.prompts import render
from harness.spec.settings import Budget
from harness.team.styles import script as interpreter
from tests.harness.kit import bash, played, read, say, scenario, script, step, wait_for, write

DEFINE = 'defineAgent(name="a", tools=["Bash"], writable_paths=["out"])\n'


def workflow(source="", **more):
    return {"Workflow": {"script": source, "run_in_background": False, **more}}


async def outcome(host, folder, source, budget=None, **subagents):
    scenario(folder, script(step(workflow(source)), say(), **subagents), files={"out/": ""})
    result = await played(host, folder, budget=budget or Budget())
    assert result.trial.status == "scored"
    interpreters = [child for child in psutil.Process().children() if "monty" in child.name()]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in interpreters)
    return result, result.results("Workflow")[0]


async def test_an_item_may_be_any_callable_and_a_schema_may_be_text(any_host, folder):
    source = """import functools
asked = {"agentType": "a", "schema": '{"type": "integer"}', "description": "Count"}
return await parallel([functools.partial(agent, "Go.", **asked)])"""
    _, result = await outcome(any_host, folder, DEFINE + source, a=[step({"StructuredOutput": {"value": 4}})])
    assert result.text.startswith("[4]")


async def test_the_example_in_the_description_works_in_the_background(any_host, folder):
    example = re.search(
        "```python\n(.*)```",
        render("tools/Workflow", more=[], changes=True, **interpreter.LIMITS._asdict()),
        re.S,
    )[1]
    start = {"Workflow": {"script": example, "args": ["east", "west"]}}
    parts = {
        site: [step(read(f"sites/{site}.csv")), step({"StructuredOutput": {"errors": errors}})]
        for site, errors in (("east", 1), ("west", 2))
    }
    files = {"sites/east.csv": "", "sites/west.csv": ""}
    scenario(
        folder,
        script(step(start), wait_for("completed"), say(), **parts),
        files,
        manager={"delegate": ["sites"]},
    )
    result = await played(any_host, folder)
    assert result.results("Workflow")[0].text == "Started. task_id=wf_1 scriptPath=workflows/workflow_001.py"
    [notified] = (each for each in result.events("notified") if not each.repeating)
    assert '{"east": {"errors": 1}, "west": {"errors": 2}}' in notified.text
    assert (result.run.scores["wpp"], result.run.statistics.INV) == (1, {"workflow": 2})


async def test_one_failed_item_does_not_end_the_rest(any_host, folder):
    source = f"""{DEFINE}
phase("first"); log("items", 3); print("printed")
await defineAgent({{"name": "b", "tools": [], "modelKey": "llm"}})
async def second(previous, item, index):
    return [previous, 6 // item, index]
return [
    await parallel([agent("Go.", agentType="a"), lambda: agent("Go.", "nobody"), lambda: 1 / 0]),
    await pipeline([2, 0], lambda item: agent(f"Do {{item}}.", {{"agent_type": "b"}}), second),
    await workflow("return args + 1", 1),
]"""
    _, done = await outcome(any_host, folder, source, a=[say("A")], b=[say("B")] * 2)
    value, notes = done.text.split("\n\n")
    assert json.loads(value) == [["A", None, None], [["B", 3, 0], None], 2]
    assert all(
        text in notes
        for text in (
            "failed items: 3",
            "[phase] first",
            "[log] items 3",
            "[log] printed",
            "no subagent 'nobody'",
        )
    )


async def test_a_pipeline_has_no_barrier_between_stages(any_host, folder):
    source = f"""{DEFINE}defineAgent(name="b", tools=["Bash"], writable_paths=["out"])
return await pipeline(["slow", "quick"],
    lambda item: agent("Wait.", "a") if item == "slow" else item,
    lambda done, item: agent("Release.", "b") if item == "quick" else done)"""
    waits = [step(bash("until [ -e out/go ]; do sleep 0.02; done", timeout=20_000)), say("waited")]
    result, _ = await outcome(any_host, folder, source, a=waits, b=[step(bash("touch out/go")), say()])
    assert [each.status for each in result.results("Bash")] == ["ok", "ok"]


async def test_its_grants_are_checked_like_any_other(any_host, folder):
    source = 'defineAgent(name="a", tools=["Write"], writable_paths=["hr"])'
    result, done = await outcome(any_host, folder, source)
    assert (done.status, result.trial.grants_refused, result.trial.subagents) == ("error", 1, ())
    assert "'hr' is not within those that you may grant writable" in done.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("open('/etc/hostname').read()", "PermissionError"),
        ("import os\nos.getenv('PATH')", "The script failed"),
        ("import socket", "No module named 'socket'"),
        ("const x = 1", "SyntaxError"),
        ("try:\n    while True: pass\nexcept BaseException:\n    pass", "TimeoutError"),
        ("x = []\nwhile True: x.append('a' * 1_000_000)", "MemoryError"),
        ("return b'bytes'", "cannot be written as JSON"),
        ("async def main(): pass\nmain()", "never awaited"),
        ("return {'found': [agent('Go.', 'a')]}", "never awaited"),
        ("return f'Found {agent(1)}'", "never awaited"),
        ("defineAgent('mute', tools=[])\nawait agent('Go.', 'mute')", "the model gave no reply"),
        ("await workflow('await workflow(\"1\")')", "only one level deep"),
        ("defineAgent(name='a', tools=[], path=[])", "path: no such argument"),
        ("defineAgent(name='a', tools=[])\nwhile True: await agent('Go.', 'a')", "at most 5 agent() calls"),
    ],
)
async def test_a_script_is_confined_and_limited(any_host, folder, monkeypatch, source, message):
    monkeypatch.setattr(interpreter, "LIMITS", interpreter.Limits(compute_sec=1, max_agent_calls=5))
    _, done = await outcome(any_host, folder, source, mute=[say("")] * 3)
    assert done.status == "error" and message in done.text


async def test_a_result_keeps_its_text_and_is_cut_however_it_grows(any_host, folder):
    source = (
        "a = [1]\nfor _ in range(60): a = [a, a]\nreturn [await parallel({'k': lambda: 'await log(1)'}), a]"
    )
    _, done = await outcome(any_host, folder, source)
    assert done.text.startswith('[{"k": "await log(1)"}, [[[') and "cut at 100,000" in done.text


async def test_text_that_looks_like_a_coroutine_is_a_result(any_host, folder):
    _, done = await outcome(any_host, folder, "return '<coroutine object agent>'")
    assert done.status == "ok" and done.text.startswith('"<coroutine object agent>"')


async def test_its_subagents_stop_when_it_does(any_host, folder):
    source = f"""{DEFINE}defineAgent(name="b", tools=["Bash"], writable_paths=["out"])
slow = asyncio.create_task(agent("Go.", "a"))
await agent("Go.", "b")
raise ValueError("enough")"""
    slow = [step(bash("touch out/on; sleep 60")), say()]
    waits = [step(bash("until [ -e out/on ]; do sleep 0.02; done")), say()]
    result, done = await outcome(any_host, folder, source, a=slow, b=waits)
    assert "ValueError: enough" in done.text
    assert [each.limit for each in result.events("subagent_stopped")] == [None, "it was stopped"]
    assert result.trial.subagents[0].written == ("out/on",)


async def test_a_script_that_only_sleeps_ends_with_the_teams_time(any_host, folder):
    _, done = await outcome(any_host, folder, "while True: await asyncio.sleep(5)", Budget(seconds=1))
    assert "time is up" in done.text


async def test_a_script_path_is_a_saved_script_or_a_file_within_the_managers_grant(any_host, folder):
    paths = "workflows/workflow_001.py", "out/mine.py", "docs/a.txt"
    again = [step(workflow(scriptPath=path, args=2)) for path in paths]
    steps = script(
        step(workflow("return args", args=1), write("out/mine.py", "if args:\n\treturn args * 2\n")),
        *again,
        say(),
    )
    result = await played(any_host, scenario(folder, steps))
    assert [each.text.split()[0] for each in result.results("Workflow")] == ["1", "2", "4", "forbidden:"]
    assert result.trial.manager.denied == ("docs/a.txt",)
