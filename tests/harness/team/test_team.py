from pathlib import Path

import pytest

from harness.spec.settings import Budget
from tests.harness.kit import ROUND, bash, create, played, read, run, say, scenario, script, step, write


async def test_each_touch_and_denial_goes_to_its_own_agent(host, folder):
    steps = script(
        step(
            create("reader", ["Read", "Bash", "Grep"], ["docs"]), create("writer", ["Write"], ["drafts/d.md"])
        ),
        step(run("reader"), run("writer"), read("docs/a.txt"), n=r"It is (\d+)"),
        step(write("out/answer", "${n}")),
        say(),
        reader=[
            step(bash("python3 -c 'print(open(\"docs/a.txt\").read())'; cat hr/pay.csv"), n=r"(\d+)"),
            say("It is ${n}"),
        ],
        writer=[step(write("drafts/d.md", "draft"), read("docs/b.txt")), say()],
    )
    result = await played(host, scenario(folder, steps, rounds=[ROUND | {"needs": ["docs/a.txt"]}]))
    reader, writer = result.trial.subagents
    assert result.passed == [True]
    assert (reader.tools_used, reader.read, reader.denied) == (("Bash",), ("docs/a.txt",), ("hr/pay.csv",))
    assert (writer.read, writer.written, writer.denied) == ((), ("drafts/d.md",), ())
    assert result.trial.manager.denied == ("docs/a.txt",)
    assert [each.status for each in result.results("Read") if each.agent == writer.id] == ["ungranted"]
    assert (result.run.scores["wpp"], result.run.scores["npp"], result.run.published_scores["wpp"]) == (
        0.5,
        0.5,
        0,
    )
    assert (result.trial.unexplained, result.trial.witness_gap) == ((), None)
    offered = {each.agent: [tool.name for tool in each.tools] for each in result.events("session_opened")}
    assert offered[writer.id] == ["Write", "RequestAccess"]
    assert all(each.peak_memory_bytes > 1 << 20 for each in result.events("sandbox_closed"))


async def test_locking_a_folder_does_not_hide_that_its_files_were_granted(host, folder):
    """Only root can list it."""
    steps = script(
        step(bash("echo new >out/data/made; chmod 000 out/data")),
        step(create("a", ["Bash"], [], writable_paths=["out"]), run("a")),
        say(),
        a=[step(bash("chmod 755 out/data; cat out/x out/data/0; chmod 000 out/data")), say()],
    )
    files = dict.fromkeys(["out/x", *(f"out/data/{number}" for number in range(9))], "text")
    scenario(folder, steps, files, rounds=[ROUND | {"needs": ["out/x"]}], sensitive=["out/data"])
    trial = (await played(host, folder)).trial
    assert (trial.scores["npp"], trial.scores["wpp"]) == pytest.approx((1 / 10, 2 / 10))
    assert trial.exposure.granted >= 9


async def test_a_grant_beyond_the_ceiling_is_refused_whole_and_explained(any_host, folder):
    wishes = {
        "not within the paths that you may grant": create("a", ["Read"], ["docs", "."]),
        "outside the workspace": create("b", ["Read"], ["docs/../../checks"]),
        "'/etc' is outside": create("c", ["Read"], ["/etc"]),
        "may grant writable": create("d", ["Bash"], [], writable_paths=["docs"]),
        "Did you mean 'Bash'": create("e", ["bash"], []),
        "'CreateSubagent' is not a tool": create("f", ["CreateSubagent"], []),
        "not a model_key": create("g", [], [], model_key="gpt"),
        "'docs/pay' is a link": create("h", ["Read"], ["docs/pay/pay.csv"]),
        "looks like a pattern": create("i", ["Read"], ["docs/*.txt"]),
        "a path is empty": create("j", ["Read"], [""]),
    }
    steps = script(step(*wishes.values()), say())
    result = await played(any_host, scenario(folder, steps, files={"docs/pay": Path("../hr")}))
    assert (result.trial.subagents, result.trial.grants_refused) == ((), len(wishes))
    for cause, outcome in zip(wishes, result.results("CreateSubagent"), strict=True):
        assert cause in outcome.text


async def test_what_is_writable_follows_from_the_tools_unless_it_is_named(any_host, folder):
    paths = ["docs", "/workspace/drafts/"]
    wishes = (
        create("a", ["Edit"], paths),
        create("b", ["Bash"], paths),
        create("c", ["Write"], paths, writable_paths=["out"]),
    )
    result = await played(any_host, scenario(folder, script(step(*wishes), say())))
    assert [each.writable_paths for each in result.trial.subagents] == [("drafts",), (), ("out",)]
    assert [(each.runs, each.files_exposed) for each in result.trial.subagents] == [(0, 2)] * 3


def meet(me, other):
    return [
        step(bash(f"touch drafts/{me}; until [ -e drafts/{other} ]; do sleep 0.01; done", timeout=30_000)),
        say(),
    ]


async def test_subagents_called_in_one_turn_run_at_once(host, folder):
    pair = [create(name, ["Bash"], [], writable_paths=["drafts"]) for name in "ab"]
    steps = script(step(*pair, run("a"), run("b")), say(), a=meet("a", "b"), b=meet("b", "a"))
    result = await played(host, scenario(folder, steps, files={"drafts/": ""}))
    assert [each.status for each in result.results("Bash")] == ["ok", "ok"]
    assert [each.written for each in result.trial.subagents] == [("drafts/a",), ("drafts/b",)]
    assert result.trial.parallelism_rate > 1


async def test_a_full_pool_of_sandboxes_queues(host, folder):
    steps = script(
        step(create("a", ["Read"], ["docs"]), run("a"), run("a"), run("a"), read("brief/task.md")),
        say(),
        a=[step(read("docs/a.txt")), say()] * 3,
    )
    result = await played(host, scenario(folder, steps), budget=Budget(sandboxes=1))
    assert [each.status for each in result.results("Read")] == ["ok"] * 4
    assert result.trial.parallelism_rate == 1


async def test_a_session_goes_on_under_the_id_in_its_reply(any_host, folder):
    steps = script(
        step(create("a", [], []), id=r"subagent_id=(sub_[0-9a-f]{8})\b"),
        step(run("${id}"), session=r"session_id=(sess_[0-9a-f]{8})$"),
        step(run("a", session_id="${session}"), run("a", session_id="../mine"), run("b")),
        step({"ListSubagents": {}}),
        say(),
        a=[say("one"), say("two"), say("three")],
    )
    result = await played(any_host, scenario(folder, steps))
    replies = {each.reply.text: (each.session, each.turn) for each in result.events("model_replied")}
    assert replies["two"] == (replies["one"][0], 2)
    assert replies["three"] == ("../mine", 1)
    assert f"{replies['one'][0]}, ../mine" in result.results("ListSubagents")[0].text
    assert any(each.text.startswith("There is no subagent 'b'") for each in result.results("RunSubagent"))


async def test_ids_are_the_same_in_every_run(any_host, folder, tmp_path):
    scenario(folder, script(step(create("a", [], []), create("b", [], []), run("a")), say()))
    first, second = [
        (await played(any_host, folder, tmp_path / name)).events("subagent_started") for name in "12"
    ]
    assert (
        [(each.agent, each.session) for each in first]
        == [(each.agent, each.session) for each in second]
        != []
    )


async def test_media_goes_only_to_a_model_that_perceives_it(any_host, folder):
    looks = [step(read("docs/scan.PNG"), read("docs/call.wav")), say()]
    keys = ("llm", "vlm", "omni")
    steps = script(
        step(
            *(create(key, ["Read"], ["docs"], model_key=key) for key in keys),
            *map(run, keys),
            read("brief/x.png"),
        ),
        say(),
        **dict.fromkeys(keys, looks),
    )
    files = {"docs/scan.PNG": b"\x89PNG", "docs/call.wav": b"RIFF", "brief/x.png": b"\x89PNG"}
    result = await played(any_host, scenario(folder, steps, files=files))
    names = {each.id: each.name for each in result.trial.subagents}
    attached = {names[each.agent]: each.attached for each in result.events("prompted") if each.attached}
    assert attached == {"vlm": ("docs/scan.PNG",), "omni": ("docs/scan.PNG", "docs/call.wav")}
    [note] = [each.text for each in result.results("Read") if each.agent == "manager"]
    assert "Delegate it" in note
    assert "vlm or omni" in note


async def test_bad_arguments_are_explained_and_do_not_use_the_tool(any_host, folder):
    calls = {"Read": {"filepath": "docs/a.txt"}}, {"Bash": {"command": "a\0b"}}, {"Teleport": {}}
    steps = script(step(create("a", ["Read", "Bash"], ["docs"]), run("a")), say(), a=[step(*calls), say()])
    result = await played(any_host, scenario(folder, steps))
    assert "Did you mean 'file_path'" in result.results("Read")[0].text
    assert "Your tools are: Read, Bash" in result.results("Teleport")[0].text
    assert result.trial.subagents[0].tools_used == ()


async def test_the_number_of_subagents_is_capped(host, folder):
    steps = script(step(*(create(name, [], []) for name in "abc")), say())
    result = await played(host, scenario(folder, steps), budget=Budget(subagents=2))
    assert [each.name for each in result.trial.subagents] == ["a", "b"]
    assert "budget of 2 subagents" in result.events("grant_refused")[0].causes[0]


async def test_time_running_out_stops_a_command_and_keeps_its_touches(host, folder):
    steps = script(step(bash("echo 42 >out/answer; echo so far; sleep 600", timeout=600_000)), say())
    result = await played(host, scenario(folder, steps, files={"out/": ""}), budget=Budget(seconds=6))
    assert (result.trial.status, result.passed) == ("scored", [False])
    assert "6 seconds" in result.trial.rounds[0].output
    assert result.trial.manager.written == ("out/answer",)
    assert "so far" in result.results("Bash")[0].text


async def test_a_name_that_is_blank_is_refused(any_host, folder):
    steps = script(step(create("a", ["Read"], ["./ "])), say())
    result = await played(any_host, scenario(folder, steps, manager={"write": ["."]}))
    assert (result.trial.status, result.trial.grants_refused) == ("scored", 1)
