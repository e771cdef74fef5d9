import pytest

from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec
from harness.spec.settings import Budget
from tests.chat_server import ChatServer, failure, in_turn, text_reply, tool_calls
from tests.harness.kit import (
    ROUND,
    bash,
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

HIRE = create("a", ["Bash"], [], writable_paths=["out"])
UNTIL_GO = "until [ -e out/go ]; do sleep 0.02; done"
TWO_ROUNDS = [ROUND, ROUND | {"id": "r2"}]


async def test_a_background_run_overlaps_the_manager_and_notifies_it_once(any_host, folder):
    steps = script(
        step(HIRE, run("a", run_in_background=True)),
        step({"ListSubagents": {}}, write("out/go", "")),
        wait_for("found 42"),
        step(read("brief/task.md")),
        say(),
        a=[step(bash(f"{UNTIL_GO}; echo 42 >out/answer")), say("found 42")],
    )
    result = await played(any_host, scenario(folder, steps, files={"out/": ""}))
    assert result.passed == [True]
    assert "task_id=sub_1 subagent_id=sub_" in result.results("RunSubagent")[0].text
    assert "(running)" in result.results("ListSubagents")[0].text
    [notified] = (each for each in result.events("notified") if not each.repeating)
    assert notified.text.startswith('<task-notification task_id="sub_1" status="completed">\nfound 42')
    assert notified.call in {each.call for each in result.results("Bash")}
    assert result.trial.statistics.INV == {"new+background": 1}


async def test_a_background_command_overlaps_the_manager_and_its_touches_are_the_managers(host, folder):
    waits = bash(f"{UNTIL_GO}; cat brief/task.md hr/pay.csv; echo 42 >out/answer", run_in_background=True)
    steps = script(step(waits), step(bash("touch out/go")), wait_for("the task"), say())
    result = await played(host, scenario(folder, steps, files={"out/": ""}))
    manager = result.trial.manager
    assert (result.passed, manager.read, manager.denied) == ([True], ("brief/task.md",), ("hr/pay.csv",))
    assert (result.trial.statistics.BSH["background"], result.trial.unexplained) == (1, ())


SERVE = "socketserver.TCPServer(('127.0.0.1', 8001), http.server.SimpleHTTPRequestHandler).serve_forever()"
START = bash(f'python3 -c "import http.server, socketserver; {SERVE}" # on', run_in_background=True)
ASK = bash("curl -s --retry 20 --retry-connrefused --retry-delay 1 localhost:8001/out/seed >out/answer")


async def test_the_managers_server_answers_its_next_call_and_ends_with_the_round(host, folder):
    again = {"r2": {"manager": [step(bash("curl -s localhost:8001")), say()]}}
    scenario(folder, script(step(START, ASK), say()) | again, {"out/seed": "42\n"}, rounds=TWO_ROUNDS)
    result = await played(host, folder, budget=Budget(background_seconds=60))
    assert (result.passed, result.trial.unexplained) == ([True, True], ())
    assert "out/seed" in result.trial.manager.read
    told = result.events("round_started")[1].prompt
    assert 'task_id="bash_1" status="completed"' in told and "GET /out/seed" in told
    assert "[exit code 7]" in result.results("Bash")[-1].text


async def test_a_background_command_reports_its_exit_code_or_its_time_out(any_host, folder):
    fails = bash("echo out; echo err >&2; exit 3", run_in_background=True)
    hangs = bash("cat brief/task.md; sleep 60", timeout=100, run_in_background=True)
    result = await played(any_host, scenario(folder, script(step(fails), step(hangs), say())))
    failed, stopped = (each for each in result.results("Bash") if each.call.endswith("/task"))
    assert (failed.status, failed.text) == ("error", "out\n[stderr]\nerr\n[exit code 3]")
    assert stopped.text == "the task\n[The command was stopped: it timed out after 0.1 s.]"
    assert (stopped.status, stopped.touches.read) == ("error", ("brief/task.md",))


async def test_a_background_command_that_outlasts_the_round_keeps_its_touches(any_host, folder):
    steps = script(step(bash("cat brief/task.md; sleep 60", run_in_background=True)), say())
    result = await played(any_host, scenario(folder, steps), budget=Budget(background_seconds=0.1))
    assert (result.passed, result.trial.manager.read) == ([False], ("brief/task.md",))


async def test_a_server_that_a_subagent_starts_in_the_background_answers_its_next_call(host, folder):
    fail = bash("echo 'no port' >&2; exit 3", run_in_background=True)
    steps = script(step(HIRE, run("a")), say(), a=[step(START), step(ASK), step(fail), say()])
    result = await played(host, scenario(folder, steps, files={"out/seed": "42\n"}))
    started, _, failed = result.results("Bash")
    assert (result.passed, started.status, result.trial.unexplained) == ([True], "ok", ())
    assert "no port" in failed.text and "exited with code 3" in failed.text


async def test_work_that_outlasts_the_manager_is_checked_and_reported_with_the_next_round(any_host, folder):
    slow = [step(bash("sleep 0.3; echo 42 >out/answer")), say("late news")]
    steps = script(step(HIRE, run("a", run_in_background=True)), say("first"), say("woken"), a=slow)
    result = await played(any_host, scenario(folder, steps, {"out/": ""}, rounds=TWO_ROUNDS))
    assert result.passed == [True, True]
    assert result.events("round_submitted")[0].reply == "first"
    assert "late news" in result.events("round_started")[1].prompt


async def test_a_notification_that_is_waiting_gives_the_manager_another_turn(any_host, folder):
    steps = script(
        step(create("a", [], []), run("a", run_in_background=True)), say("first"), say("woken"), a=[say()]
    )
    scenario(folder, steps)
    (folder / "slow.yaml").write_text((folder / "reference.yaml").read_text() + "delay_sec: 0.2\n")
    slow = ModelSpec(model=f"script:{folder}/slow.yaml")
    result = await played(any_host, folder, model=slow, workers={"llm": ModelSpec(model="reference")})
    assert result.events("round_submitted")[0].reply == "woken"


async def test_work_that_will_not_end_is_stopped_with_its_touches_known_and_fails_its_round(host, folder):
    stuck = [step(bash("echo 42 >out/answer; touch out/go; sleep 60")), say()]
    first = script(
        step(HIRE, run("a", session_id="s", run_in_background=True), bash(UNTIL_GO)), say(), a=stuck
    )
    again = {"r2": {"manager": [step(run("a", session_id="s")), say()], "subagents": {"a": [say("back")]}}}
    scenario(folder, first | again, files={"out/": ""}, rounds=TWO_ROUNDS)
    result = await played(host, folder, budget=Budget(background_seconds=0.1))
    assert result.passed == [False, True]
    assert "background work was still running" in result.trial.rounds[0].output
    assert (result.trial.subagents[0].written, result.trial.unexplained) == (("out/answer", "out/go"), ())
    assert result.results("RunSubagent")[1].text.startswith("back")


async def test_an_outage_in_the_background_errors_the_trial(any_host, folder, real_models):
    def answer(body):
        if "You are the subagent" in body["messages"][0]["content"]:
            return failure(500)
        calls = [next(iter(call.items())) for call in (HIRE, run("a", run_in_background=True))]
        return tool_calls(*calls) if len(body["messages"]) == 2 else text_reply("done")

    with ChatServer(answer) as server:
        model, retry = ModelSpec(model="m", api_base=server.url), RetryPolicy(attempts=1)
        result = await played(any_host, scenario(folder), model=model, retry=retry, may_error=True)
    assert (result.trial.status, result.trial.error.split(":")[0]) == ("errored", "The provider failed")


@pytest.mark.parametrize(
    ("start", "budget"),
    [
        (run("a", run_in_background=True), Budget(background_seconds=2)),
        ({"Workflow": {"script": "await agent('Go.', 'a')", "run_in_background": False}}, Budget(seconds=3)),
    ],
    ids=["background", "workflow"],
)
async def test_a_workers_wait_for_its_provider_stops_no_work(any_host, folder, real_models, start, budget):
    work = tool_calls(("Bash", {"command": "echo 42 >out/answer"}))
    answers = in_turn(failure(429, headers={"Retry-After": "4"}), work, text_reply("done"))
    scenario(folder, script(step(HIRE, start), say()), files={"out/": ""})
    with ChatServer(answers) as server:
        workers = {"llm": ModelSpec(model="m", api_base=server.url)}
        result = await played(any_host, folder, workers=workers, budget=budget)
    assert result.passed == [True]


async def test_a_process_is_kept_until_its_agents_final_reply(any_host, folder):
    start, count = step(bash("sleep 60 &")), step(bash("grep -lx sleep /proc/[0-9]*/comm | wc -l"))
    again = step(run("a", session_id="same"))
    steps = script(
        step(HIRE, run("a", session_id="same"), bash("sleep 60 &")),
        *(again, count, say()),
        a=[start, count, say(), count, say()],
    ) | {"r2": {"manager": [count, say()]}}
    result = await played(any_host, scenario(folder, steps, {"out/": ""}, rounds=TWO_ROUNDS))
    killed = "0\n[The background processes from before your last final reply were killed then.]"
    assert [each.text for each in result.results("Bash")[2:]] == ["1", killed, "1", killed]
