import asyncio
import json
import re

import pytest

from harness.models.base import ToolCall
from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec
from harness.record.trial_record import TrialRecord
from harness.run.replay.player import replay
from harness.spec.settings import Budget
from harness.spec.web import WebConfig
from harness.team.styles.batch import resolve
from tests.chat_server import ChatServer, failure, text_reply, tool_calls
from tests.harness.kit import bash, cli, differences, opened, played, read, say, scenario, script, step, write


def entry(id, *depends_on, **more):
    return {"agent_id": id, "task": f"Task of {id}.", "depends_on": list(depends_on), **more}


def batch(*agents, **more):
    return {"swarm_run": {"agents": list(agents), **more}}


def python(code):
    return {"python_interpreter": {"code": code}}


async def swarm(host, folder, *steps, subagents=None, **settings):
    scenario(folder, script(*steps, say(), **subagents or {}))
    return await played(host, folder, style="uniswarm", **settings)


def results(text):
    found = re.findall(r'<result agent_id="(.*?)" status="(\w+)".*?>\n(.*?)\n</result>', text, re.DOTALL)
    return [tuple(each) for each in found]


def prompts(result):
    names = {event.agent: event.name for event in result.events("subagent_created")}
    return {names[event.agent]: event.text for event in result.events("prompted") if event.agent in names}


async def test_reports_pass_whole_between_the_context_and_the_task(any_host, folder):
    report = "line {{ one }} <b>\n" * 5000 + "END"
    result = await swarm(
        any_host,
        folder,
        step(batch(entry("author"))),
        step(batch(entry("critic", "author", system_prompt="Be harsh."), shared_context="BACKGROUND")),
        subagents={"author": [say(report)], "critic": [say("Fine.")]},
    )
    prompt = prompts(result)["critic"]
    assert prompt.index("BACKGROUND") < prompt.index(report) < prompt.index("Task of critic.")
    assert prompts(result)["author"] == "Task of author."
    assert results(result.results("swarm_run")[0].text) == [("author", "completed", report)]
    manager, author, critic = result.events("session_opened")
    assert [tool.name for tool in manager.tools] == ["swarm_run"]
    items = manager.tools[0].parameters["properties"]["agents"]["items"]
    assert items["required"] == ["agent_id", "task"] and "writable_paths" in items["properties"]
    assert "researcher" in author.system_prompt and "researcher" not in critic.system_prompt
    assert critic.system_prompt.startswith("Be harsh.")


async def test_each_bad_entry_fails_alone(any_host, folder):
    endless = [step({"Nothing": {}})] * 3
    result = await swarm(
        any_host,
        folder,
        step(batch(entry("old"), entry("stuck"))),
        step(
            batch(
                "text",
                {"agent_id": "no_task"},
                entry("typo", depend_on=[]),
                entry("old"),
                entry("good", "old"),
                entry("good"),
                entry("lost", "olde"),
                entry("late", "stuck"),
                entry("a", "b"),
                entry("b", "a"),
                entry("self", "self"),
                entry("behind", "a"),
                entry("grabby", accessible_paths=["/etc"]),
                entry("*"),
            )
        ),
        step(batch(entry("lost", "old"), entry("stuck"))),
        subagents={"old": [say("1")], "stuck": endless, "good": [say("2")], "lost": [say("3")]},
        budget=Budget(turns_per_prompt=3),
    )
    first, second, third = (results(each.text) for each in result.results("swarm_run"))
    assert [status for _, status, _ in first] == ["completed", "failed"]
    assert second.pop(4) == ("good", "completed", "2")
    causes = [
        *("is an object", "task: Field required", "Did you mean 'depends_on'", "duplicate", "duplicate"),
        *("unknown id, 'olde'. Did you mean 'old'", "'stuck', which failed", *["circular"] * 3),
        *("'a', which was rejected", "grant is refused", "agent_id: expected a name"),
    ]
    for (_, status, text), cause in zip(second, causes, strict=True):
        assert status == "rejected" and cause in text
    assert [status for _, status, _ in third] == ["completed", "rejected"]
    assert [agent.name for agent in result.trial.subagents] == ["old", "stuck", "good", "lost"]


async def test_a_dependent_starts_while_the_rest_of_its_batch_still_runs(any_host, folder):
    """`slow` can end only once `second` has run."""
    may_write = {"tools": ["Bash"], "writable_paths": ["out"]}
    result = await swarm(
        any_host,
        folder,
        step(batch(entry("second", "first", **may_write), entry("slow", **may_write), entry("first"))),
        subagents={
            "slow": [step(bash("until [ -e out/go ]; do sleep .02; done; echo 42 > out/answer")), say()],
            "first": [say()],
            "second": [step(bash("touch out/go")), say()],
        },
        budget=Budget(seconds=20),
    )
    assert result.passed == [True]


async def test_a_star_brings_every_successful_report(any_host, folder):
    names = ["old", "mate", "one", "two", "after"]
    result = await swarm(
        any_host,
        folder,
        step(batch(entry("old"), entry("broken", "nobody"))),
        step(batch(entry("one", "*"), entry("after", "one"), entry("two", "*", "one"), entry("mate"))),
        subagents={name: [say(f"by {name}")] for name in names},
    )
    received = {name: re.findall(r"^by (\w+)", text, re.MULTILINE) for name, text in prompts(result).items()}
    assert received["one"] == ["old", "mate"]
    assert received["two"] == ["one", "old", "mate"]
    assert received["after"] == ["one"]


def test_no_wiring_of_three_entries_can_deadlock():
    choices = [[], ["*"], ["a"], ["b"], ["c"], ["*", "a"], ["b", "c"]]
    for wiring in ((x, y, z) for x in choices for y in choices for z in choices):
        slots = resolve([entry(id, *ids) for id, ids in zip("abc", wiring, strict=True)], [], ())
        ended = {slot.id for slot in slots if not slot.entry}
        for _ in slots:
            ended |= {slot.id for slot in slots if ended.issuperset(slot.waits_for)}
        assert ended == set("abc"), wiring


async def test_two_batches_of_one_turn_share_their_ids(any_host, folder):
    result = await swarm(
        any_host,
        folder,
        step(batch(entry("a")), batch(entry("a"), entry("b", "a"))),
        subagents={"a": [say("by a")], "b": [say()]},
    )
    assert [status for _, status, _ in results(result.results("swarm_run")[1].text)] == [
        "rejected",
        "completed",
    ]
    assert "by a" in prompts(result)["b"]


async def test_a_cancelled_batch_leaves_no_report_to_wait_for(any_host, folder, tmp_path):
    scenario(folder, script(a=[step(bash("sleep 30")), say()], b=[say()]))
    async with opened(any_host, folder, tmp_path / "run", style="uniswarm") as trial:

        def call(*agents):
            return trial.call(ToolCall(id="", name="swarm_run", arguments={"agents": list(agents)}))

        await trial.next_round()
        running = asyncio.create_task(call(entry("a", tools=["Bash"])))
        while not trial.team.subagents:
            await asyncio.sleep(0)
        running.cancel()
        await asyncio.wait([running])
        assert results((await call(entry("b", "*"))).text) == [("b", "completed", "done")]


async def test_default_grants(any_host, folder, tmp_path):
    (corpus := tmp_path / "pages.jsonl").write_text(json.dumps({"url": "http://a", "text": "otters"}))
    result = await swarm(
        any_host,
        folder,
        step(
            batch(
                entry("plain", tools=None, model_key=None),
                entry("seer", model_key="vlm"),
                entry("reader", accessible_paths=["docs"]),
                entry("writer", writable_paths=["out"]),
                entry("thinker", tools=[]),
            )
        ),
        subagents={"plain": [step({"search": {"query": "otters"}}), say()]},
        web=WebConfig(corpus=str(corpus), scholar="semantic_scholar"),
    )
    research = ("search", "visit", "google_scholar", "python_interpreter")
    assert [(a.model_key, a.tools, a.accessible_paths, a.writable_paths) for a in result.trial.subagents] == [
        ("llm", research, (), ()),
        ("vlm", research, (), ()),
        ("llm", ("Read", "Grep", "Glob"), ("docs",), ()),
        ("llm", ("Read", "Grep", "Glob", "Write", "Edit"), ("out",), ("out",)),
        ("llm", (), (), ()),
    ]
    assert "http://a" in result.results("search")[0].text


async def test_python_is_stateless_confined_and_observed(any_host, folder):
    leave = "x = 1\nopen('/tmp/left', 'w')\nprint(open('docs/a.txt').read(), \"it's $HOME\")"
    look = "import os\nprint(os.listdir('/tmp'), 'x' in dir())\nopen('hr/pay.csv')"
    steps = [bash("echo kept > /tmp/own"), python(leave), python(look), bash("cat /tmp/own")]
    result = await swarm(
        any_host,
        folder,
        step(batch(entry("a", tools=["python_interpreter", "Bash"], accessible_paths=["docs"]))),
        subagents={"a": [*map(step, steps), step(python("\0"), python("#" * 300_000 + "\nprint(7)")), say()]},
    )
    first, second, nul, long = result.results("python_interpreter")
    assert "answer 42" in first.text and "it's $HOME" in first.text and first.touches.read == ("docs/a.txt",)
    assert "['program.py'] False" in second.text and second.touches.denied == ("hr/pay.csv",)
    assert nul.status == "invalid" and "longer than" in long.text
    assert result.results("Bash")[1].text == "kept"


@pytest.mark.usefixtures("real_models")
@pytest.mark.parametrize("batches", [1, 5])
async def test_a_crash_spares_its_batch_and_errors_the_trial(any_host, folder, batches):
    def answer(body):
        messages = body["messages"]
        if messages[-1]["content"].startswith("Task of"):
            return failure(500) if "crash" in messages[-1]["content"] else text_reply("Survived.")
        if (turn := len(messages) // 2) > batches:
            return text_reply("The end.")
        return tool_calls(("swarm_run", {"agents": [entry(f"crash{turn}"), entry(f"ok{turn}")]}))

    with ChatServer(answer) as server:
        model = ModelSpec(model="m", api_base=server.url)
        result = await swarm(any_host, folder, model=model, retry=RetryPolicy(attempts=1), may_error=True)
    assert [each[1] for each in results(result.results("swarm_run")[0].text)] == ["failed", "completed"]
    assert result.trial.status == "errored" and "provider failed" in result.trial.error
    assert [each.reply for each in result.events("round_submitted")] == ["The end."] * (batches == 1)
    assert len(result.trial.subagents) == 2 * min(batches, 2)


async def test_replay_and_verification(any_host, folder, tmp_path, quick):
    agents = [
        entry("writer", "*", writable_paths=["out"]),
        entry("reader", accessible_paths=["docs"]),
        entry("coder", tools=["python_interpreter"], accessible_paths=["docs"]),
    ]
    result = await swarm(
        any_host,
        folder,
        step(batch(*agents)),
        subagents={
            "reader": [step(read("docs/a.txt")), say("42")],
            "coder": [step(python("print(open('docs/b.txt').read())")), say()],
            "writer": [step(write("out/answer", "42")), say()],
        },
    )
    record = TrialRecord(result.folder)
    again = await replay(record, folder, any_host, tmp_path / "again")
    assert result.passed == [True] and not differences(record, again)
    assert again.created.keys() == record.created.keys()
    audit = cli("audit", result.out, "--verify", "--json", *quick, cwd=tmp_path).json
    least = {each["name"]: each["minimal_grant"]["accessible_paths"] for each in audit["subagents"]}
    assert audit["verified"] and least["coder"] == ["docs/b.txt"]
