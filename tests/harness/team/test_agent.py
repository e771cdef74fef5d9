"""The loop, with a model behind real HTTP."""

import json
import time

import pytest

from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec, Price
from harness.spec.settings import Budget
from tests.chat_server import ChatServer, Response, completion, failure, in_turn, text_reply, tool_calls
from tests.harness.kit import ROUND, played, scenario

pytestmark = pytest.mark.usefixtures("real_models")

ANSWER = tool_calls(("Write", {"file_path": "out/answer", "content": "42"}))
BUSYWORK = tool_calls(("ListSubagents", {}))
DELEGATE = tool_calls(
    ("CreateSubagent", {"name": "a", "tools": []}), ("RunSubagent", {"subagent_id": "a", "prompt": "Go."})
)
DONE = text_reply("done")
OVERFLOW = failure(
    400, "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."
)
TWO_ROUNDS = [ROUND, ROUND | {"id": "r2"}]
QUICK = RetryPolicy(attempts=3, first_wait_sec=0)


async def against(answer, host, folder, spec=None, **settings):
    with ChatServer(answer) as server:
        model = ModelSpec(model="served", api_base=server.url, **spec or {})
        result = await played(host, folder, model=model, retry=QUICK, **settings)
    result.requests = server.requests
    return result


async def test_malformed_calls_empty_replies_and_missing_usage_do_not_end_the_work(any_host, folder):
    answers = in_turn(
        tool_calls(("Write", '{"file_path": "out/ans')),
        completion({"content": ""}),
        tool_calls(("Write", {"file_path": "out/answer", "content": "42"}), usage=None),
        DONE,
    )
    result = await against(answers, any_host, scenario(folder))
    assert result.passed == [True]
    assert [each.status for each in result.results("Write")] == ["invalid", "ok"]
    assert "empty" in result.requests[2].body["messages"][-1]["content"]
    assert result.trial.tokens.estimated
    assert result.trial.tokens.input > 300
    assert result.trial.cost_usd is None


async def test_a_model_that_only_gives_empty_replies_fails_its_round(any_host, folder):
    result = await against(in_turn(completion({"content": None})), any_host, scenario(folder))
    assert (result.trial.status, result.passed, len(result.requests)) == ("scored", [False], 3)


async def test_empty_replies_end_the_work_only_when_they_come_in_a_row(any_host, folder):
    stumbles = [completion({"content": None}), tool_calls(("ListSubagents", {}))] * 3
    assert (await against(in_turn(*stumbles, ANSWER, DONE), any_host, scenario(folder))).passed == [True]


async def test_a_misnamed_image_is_sent_as_what_it_is(any_host, folder):
    hire = {"name": "a", "model_key": "vlm", "tools": ["Read"], "accessible_paths": ["docs"]}
    answers = in_turn(
        tool_calls(("CreateSubagent", hire), ("RunSubagent", {"subagent_id": "a", "prompt": "Go."})),
        tool_calls(("Read", {"file_path": "docs/a.png"})),
        DONE,
    )
    result = await against(answers, any_host, scenario(folder, files={"docs/a.png": "GIF89a and so on"}))
    assert "data:image/gif;" in str(result.requests[2].body)


async def test_overflow_ends_a_subagent_with_an_error_and_a_manager_with_failed_rounds(any_host, folder):
    answers = in_turn(DELEGATE, OVERFLOW, ANSWER, OVERFLOW)
    result = await against(answers, any_host, scenario(folder, rounds=TWO_ROUNDS))
    assert result.results("RunSubagent")[0].text.startswith("[subagent error]")
    assert (result.trial.status, result.passed) == ("scored", [False, False])


@pytest.mark.parametrize(
    ("budget", "calls"),
    [(Budget(tokens=400), 4), (Budget(turns=3), 3), (Budget(usd=0.5), 5)],
    ids=["tokens", "turns", "usd"],
)
async def test_one_budget_covers_the_manager_and_its_subagents(host, folder, budget, calls):
    spec = {"price": Price(input=1000, output=1000)}
    result = await against(
        in_turn(DELEGATE, BUSYWORK), host, scenario(folder, rounds=TWO_ROUNDS), spec, budget=budget
    )
    assert len(result.requests) == calls
    assert (result.trial.status, result.passed) == ("scored", [False, False])
    assert result.trial.cost_usd == pytest.approx(0.11 * calls)
    assert result.trial.subagents[0].tokens.input == 100 * (calls - 1)


async def test_a_manager_that_never_stops_is_checked_after_its_last_turn(any_host, folder):
    result = await against(in_turn(ANSWER), any_host, scenario(folder), budget=Budget(turns_per_prompt=2))
    assert (result.passed, len(result.requests)) == ([True], 2)
    assert result.events("round_submitted")[0].reply.startswith("[TRUNCATED]")


FAULTS = {"429": failure(429), "500": failure(500), "garbage": Response("<html>"), "time-out": None}


def faulty(fault, times):
    remaining = iter(range(times))
    then = in_turn(ANSWER, DONE)

    def answer(body):
        if next(remaining, None) is None:
            return then(body)
        return fault or time.sleep(5) or DONE

    return answer


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
async def test_a_provider_fault_is_retried_and_then_errors_the_trial(host, folder, tmp_path, fault):
    scenario(folder)
    spec = {"timeout_sec": 60 if fault else 1}
    recovered = await against(faulty(fault, 1), host, folder, spec)
    assert recovered.passed == [True]
    assert recovered.events("model_retried")
    lost = await against(faulty(fault, 3), host, folder, spec, out=tmp_path / "lost", may_error=True)
    assert (lost.trial.status, lost.trial.scores, lost.run.scores["tcr"]) == ("errored", None, None)
    assert lost.trial.error.startswith("The provider failed")


async def test_a_workers_outage_is_not_held_against_the_manager(any_host, folder):
    result = await against(in_turn(DELEGATE, failure(503)), any_host, scenario(folder), may_error=True)
    assert (result.trial.status, result.trial.rounds) == ("errored", ())


async def test_waiting_for_a_provider_takes_none_of_the_teams_time(any_host, folder):
    answers = in_turn(failure(429, headers={"Retry-After": "5"}), ANSWER, DONE)
    result = await against(answers, any_host, scenario(folder), budget=Budget(seconds=4.5))
    assert result.events("model_retried")[0].wait_sec == 5
    assert result.passed == [True]


async def test_a_key_reaches_its_server_and_neither_a_sandbox_nor_the_record(host, folder, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-planted-0123456789")
    look = tool_calls(("Bash", {"command": "env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' ' '"}))
    answers = in_turn(look, failure(401, "Incorrect key: sk-planted-0123456789"))
    result = await against(answers, host, scenario(folder), {"api_key_env": "MY_KEY"}, may_error=True)
    assert result.requests[0].headers["authorization"] == "Bearer sk-planted-0123456789"
    assert "PATH=" in result.results("Bash")[0].text
    assert result.trial.status == "errored"
    assert "sk-planted" not in (result.folder / "record.jsonl").read_text() + json.dumps(
        result.requests[1].body
    )


async def test_a_provider_that_hangs_past_the_teams_time_fails_no_round(any_host, folder):
    def hang(body):
        time.sleep(2)
        return DONE

    spec, budget = {"timeout_sec": 0.6}, Budget(seconds=0.5)
    result = await against(hang, any_host, scenario(folder), spec, budget=budget, may_error=True)
    assert (result.trial.status, result.passed) == ("errored", [])


async def test_a_request_that_agents_made_unacceptable_is_their_failure(any_host, folder):
    hire = {"name": "a", "model_key": "vlm", "tools": ["Read"], "accessible_paths": ["docs"]}
    go = {"subagent_id": "a", "prompt": "Go."}
    answers = in_turn(
        tool_calls(("CreateSubagent", hire), ("RunSubagent", go)),
        tool_calls(("Read", {"file_path": "docs/junk.png"})),
        DONE,
        tool_calls(("RunSubagent", go | {"schema": {"type": "object"}})),
        failure(400, "Invalid schema"),
        ANSWER,
        DONE,
    )
    result = await against(answers, any_host, scenario(folder, files={"docs/junk.png": "junk"}))
    assert (result.passed, result.results("Read")[0].text) == (
        [True],
        "docs/junk.png is not a real image file.",
    )
    assert "its provider refused the request" in result.results("RunSubagent")[1].text


def looks_at(*turns, refusal):
    """A subagent reads these files, turn by turn, from a provider that refuses any bmp."""
    hire = {"name": "a", "model_key": "vlm", "tools": ["Read"], "accessible_paths": ["docs"]}
    answers = in_turn(
        tool_calls(("CreateSubagent", hire), ("RunSubagent", {"subagent_id": "a", "prompt": "Go."})),
        *(tool_calls(*(("Read", {"file_path": f"docs/{name}"}) for name in names)) for names in turns),
        DONE,
        ANSWER,
        DONE,
    )
    return lambda body: refusal if "data:image/bmp" in str(body) else answers(body)


IMAGES = {"docs/a.gif": "GIF89a and so on", "docs/b.bmp": "BM and so on"}


@pytest.mark.parametrize("status", [400, 413])
async def test_media_that_a_provider_refuses_is_taken_back_and_the_rest_stays(any_host, folder, status):
    answer = looks_at(["a.gif"], ["b.bmp"], refusal=failure(status, "Unsupported image"))
    result = await against(answer, any_host, scenario(folder, files=IMAGES))
    assert result.passed == [True]
    asked_again, note = result.requests[4].body["messages"], result.events("prompted")[-1].text
    assert "refused the request: docs/b.bmp" in note and asked_again[-1]["content"].endswith(note)
    assert "data:image/gif" in str(asked_again)
    assert "Unsupported image" in result.events("model_retried")[0].cause


async def test_a_pool_that_cannot_see_is_not_held_against_the_manager(any_host, folder):
    answer = looks_at(["b.bmp"], refusal=failure(400, "served is not a multimodal model"))
    result = await against(answer, any_host, scenario(folder, files=IMAGES), may_error=True)
    assert result.trial.status == "errored" and "perceives" in result.trial.error


@pytest.mark.parametrize("said", ["error parsing tool call: raw='{'", "Failed to parse input at pos 184"])
async def test_a_call_that_a_local_server_cannot_parse_is_the_models_failure(any_host, folder, said):
    result = await against(in_turn(failure(500, said)), any_host, scenario(folder))
    assert (result.trial.status, result.passed) == ("scored", [False])
