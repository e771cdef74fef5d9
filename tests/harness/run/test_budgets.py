"""Limits on time and dollars, against providers on loopback that hang, stall or bill."""

import asyncio
import itertools
import json
import socketserver
import threading
import time
from contextlib import nullcontext, suppress

import pytest

from harness import api
from harness.base.errors import HarnessError, InputError, ProviderError, RunBudgetSpent
from harness.models.base import Prompt, Request
from harness.models.provider import ProviderModel
from harness.models.retry import RetryPolicy, TimedOut
from harness.models.spec import ModelSpec
from harness.record.summary import summarise
from harness.run import caps
from harness.run.config import configure
from harness.run.options import RunOptions
from harness.spec.settings import Budget
from harness.team.budget import BudgetTracker
from tests.chat_server import USAGE, ChatServer, failure, hanging, in_turn, text_reply, tool_calls
from tests.harness.kit import ROUND, bash, create, played, run, say, scenario, script, step

ANSWER = tool_calls(("Write", {"file_path": "out/answer", "content": "42"}))
DONE = text_reply("done")
NO_PRICE = "No price is known for m, so the default cap of $25 cannot hold"
LOCAL = "http://localhost:1/v1"


def flags_for(server, model="m"):
    return "--model", model, "--api-base", server.url, "--out", "run", "--json"


def statuses(done):
    return [trial["status"] for trial in done.json["trials"]]


@pytest.mark.parametrize("stall", ["silence", "a long wait"])
def test_the_runs_seconds_cut_a_call_and_the_trial_can_be_resumed(folder, quick, harness, stall):
    busy = in_turn(failure(429, headers={"Retry-After": "100"}), DONE)
    with hanging(DONE) as hang, ChatServer(hang if stall == "silence" else busy) as server:
        flags = *flags_for(server), "--epochs", 2, "--run-budget", "seconds=1", *quick
        cut = harness("run", scenario(folder), *flags)
        assert (cut.exit_code, statuses(cut)) == (3, ["unfinished", "unfinished"])
        assert "budget of seconds=1 is spent" in cut.json["trials"][0]["error"]
        assert len(server.requests) <= 1
        server.answer = lambda body: DONE if body["messages"][-1]["role"] == "tool" else ANSWER
        resumed = harness("resume", "run", "--run-budget", "seconds=600", "--json")
    assert (resumed.exit_code, statuses(resumed)) == (0, ["scored", "scored"])
    assert NO_PRICE in cut.stderr and NO_PRICE in resumed.stderr


@pytest.mark.parametrize("slow", ["command", "background", "check"])
def test_the_runs_seconds_cut_whatever_is_running(folder, backend, harness, slow):
    steps = {
        "command": [step(bash("sleep 60"))],
        "background": [step(create("a", ["Bash"], []), run("a", run_in_background=True))],
    }.get(slow, [])
    rounds = [ROUND | {"check": "sleep 50" if slow == "check" else "true"}]
    scenario(folder, script(*steps, say(), a=[step(bash("sleep 60")), say()]), rounds=rounds)
    cut = harness("run", folder, "--run-budget", "seconds=1", "--sandbox", backend, "--out", "run", "--json")
    assert (cut.exit_code, statuses(cut), cut.json["trials"][0]["rounds"]) == (3, ["unfinished"], [])


def test_the_runs_seconds_cut_a_judge_and_the_members_of_a_trial(quick, harness, tmp_path):
    (tmp_path / "p.jsonl").write_text(json.dumps({"problem": "p", "answer": "all primes", "difficulty": 9}))
    task = "swarmbench/math", "--data", "p.jsonl", "--judge-model", "j", "--run-budget", "seconds=1.5", *quick
    with hanging(text_reply("TRUE")) as hang:
        with ChatServer(lambda body: hang(body) if body["model"] == "j" else DONE) as server:
            judged = harness("run", *task, *flags_for(server))
        with ChatServer(hang) as server:
            merged = harness("run", *task, *flags_for(server), "--aggregate", 2, "--out", "merged")
    assert statuses(judged) == statuses(merged) == ["unfinished"]
    assert [member["status"] for member in merged.json["trials"][0]["members"]] == ["unfinished"] * 2
    assert "A trial here has 3 teams, so it can spend $75" in merged.stderr
    assert "No price is known for the judge j" in judged.stderr


def test_the_runs_seconds_cut_the_first_run_of_ones_own_check(quick, harness, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/a.txt").write_text("a")
    own = "--workspace", "work", "--task", "Fix it.", "--check", "sleep 50", "--model", "nothing"
    with pytest.raises(HarnessError, match="no trial was started: the run's budget of seconds=1 is spent"):
        harness("run", *own, "--run-budget", "seconds=1", "--out", "run", *quick)
    assert not (tmp_path / "run").exists()


def test_seconds_cut_judge_and_learn_too(folder, quick, harness):
    harness("run", scenario(folder), "--epochs", 2, "--out", "run", *quick)
    with hanging(DONE) as hang, ChatServer(hang) as server:
        common = "run", "--api-base", server.url, "--budget", "seconds=0.5", "--jobs", 1
        judged = harness("judge", *common, "--judge-model", "m", "--json")
        with pytest.raises(HarnessError, match=r"budget of seconds=0\.5 is spent"):
            harness("learn", *common, "--model", "m", "--out", "learnt")
    assert (judged.exit_code, statuses(judged)) == (3, ["failed", "failed"])
    assert all("seconds=0.5 is spent" in trial["error"] for trial in judged.json["trials"])
    assert "No price is known for m" in judged.stderr


def test_learn_and_validate_say_that_the_cap_cannot_hold(folder, quick, harness):
    harness("run", scenario(folder), "--out", "run", *quick)
    with ChatServer(in_turn(DONE)) as server:
        model = "--model", "m", "--api-base", server.url
        assert NO_PRICE in harness("learn", "run", *model, "--out", "learnt").stderr
        assert NO_PRICE in harness("validate", folder, *model, *quick).stderr


def test_math_says_how_many_answers_are_undecided(quick, harness, tmp_path):
    rows = ({"problem": "p", "answer": gold, "difficulty": 9} for gold in ("2R", "2r", "3r"))
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "s.yaml").write_text(json.dumps({"rounds": {"task": {"manager": [say(r"\boxed{2r}")]}}}))
    done = harness(
        "run", "swarmbench/math", "--data", "p.jsonl", "--model", "script:s.yaml", "--json", *quick
    )
    assert [trial["sample"] for trial in done.json["trials"] if trial["task_score"]] == ["0002"]
    assert "2 answers left undecided" in done.stderr


async def test_the_runs_seconds_cut_the_workers_of_an_outside_manager(folder, any_host, tmp_path):
    (config := tmp_path / "harness.yaml").write_text("run_budget: {seconds: 1}")
    said = []
    with hanging(DONE) as hang, ChatServer(hang) as server, pytest.raises(RunBudgetSpent):
        options = {"worker_model": "m", "api_base": server.url, "sandbox": any_host.backend.name}
        async with api.manage(
            scenario(folder), config=config, out=tmp_path / "run", say=said.append, **options
        ) as trial:
            await trial.next_round()
            await trial.call("CreateSubagent", {"name": "a", "tools": []})
            await trial.call("RunSubagent", {"subagent_id": "a", "prompt": "Go."})
    assert summarise(tmp_path / "run").trials[0].status == "unfinished"
    assert NO_PRICE in said[0]


async def test_bytes_that_trickle_for_ever_are_a_time_out(real_models):
    class Trickle(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
                for _ in range(1000):
                    self.request.sendall(b" ")
                    time.sleep(0.05)

    with socketserver.TCPServer(("127.0.0.1", 0), Trickle) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        spec = ModelSpec(model="m", api_base=f"http://127.0.0.1:{server.server_address[1]}", timeout_sec=0.5)
        with pytest.raises(TimedOut):
            await ProviderModel(spec).reply(Request("", [Prompt(text="hi")], []))


async def test_a_provider_that_hangs_now_and_then_errors_the_trial(any_host, folder, real_models):
    turn, retry = itertools.count(), RetryPolicy(first_wait_sec=0, timeouts=7, max_lost_sec=0.75)
    with hanging(DONE) as hang:
        busywork = tool_calls(("ListSubagents", {}))
        with ChatServer(lambda body: hang(body) if next(turn) % 2 else busywork) as server:
            model = ModelSpec(model="m", api_base=server.url, timeout_sec=0.5)
            result = await played(any_host, scenario(folder), model=model, retry=retry, may_error=True)
    assert (result.trial.status, result.passed) == ("errored", [])
    assert "this trial's failed attempts have taken over 0.75 s" in result.trial.error


async def test_a_hang_that_outlasts_the_wait_for_background_work_fails_no_round(
    any_host, folder, real_models
):
    scenario(folder, script(step(create("a", [], []), run("a", run_in_background=True)), say()))
    with hanging(DONE) as hang, ChatServer(hang) as server:
        workers = {"llm": ModelSpec(model="m", api_base=server.url, timeout_sec=1.5)}
        settings = {"budget": Budget(background_seconds=1), "retry": RetryPolicy(attempts=1)}
        result = await played(any_host, folder, workers=workers, may_error=True, **settings)
    assert (result.trial.status, result.passed) == ("errored", [])


@pytest.mark.parametrize("is_fatal", [False, True])
async def test_a_wait_does_not_end_on_a_call_that_turns_out_to_have_hung(is_fatal):
    tracker = BudgetTracker(Budget())

    async def work():
        with tracker.calling():
            started = time.monotonic()
            await asyncio.sleep(0.1)
            if is_fatal:
                raise ProviderError("gone")
            tracker.refund_time(started, time.monotonic() + 60)
        await asyncio.sleep(0.01)

    task = asyncio.create_task(work())
    with pytest.raises(ProviderError) if is_fatal else nullcontext():
        await tracker.wait(asyncio.wait([task]), 0.01)
    assert task.done() and bool(task.exception()) == is_fatal


@pytest.mark.parametrize(("budget", "calls"), [((), 3), (("--budget", "usd=15"), 2)])
def test_the_cap_holds_on_what_the_provider_bills(folder, quick, harness, budget, calls):
    with ChatServer(in_turn(tool_calls(("ListSubagents", {}), usage=USAGE | {"cost": 10}))) as server:
        done = harness("run", scenario(folder), *flags_for(server, "openrouter/a/new"), *budget, *quick)
    assert (done.exit_code, len(server.requests), done.json["cost_usd"]) == (1, calls, calls * 10)
    assert ("No price is known" in done.stderr) == (not budget)


def test_a_budget_in_dollars_is_never_left_unkept(folder, quick, harness):
    with ChatServer(in_turn(ANSWER, DONE)) as server:
        with pytest.raises(InputError, match="price: reported"):
            harness("run", scenario(folder), *flags_for(server), "--run-budget", "usd=5")
        done = harness("run", folder, *flags_for(server, "openrouter/a/new"), "--run-budget", "usd=5", *quick)
    assert (statuses(done), len(server.requests)) == (["errored"], 1)


@pytest.mark.parametrize(
    ("flags", "is_told"),
    [
        (RunOptions(), False),
        (RunOptions(model="openai/gpt-4o", api_base=LOCAL), False),
        (RunOptions(model="openai/gpt-4o", vlm_model="m", api_base=LOCAL), True),
        (RunOptions(model="azure/model-router", api_base=LOCAL), True),
    ],
)
def test_only_a_cap_that_cannot_hold_is_warned_of(flags, is_told):
    assert bool(list(caps.warnings(configure(flags).managers.values()))) == is_told
