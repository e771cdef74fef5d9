"""Replies that go wrong: what the loop does with them, and what the user is told."""

import pytest

from harness.models.base import ToolCall
from harness.spec.settings import Budget
from harness.team.agent import FinalReply
from harness.team.repeats import Repeats
from tests.chat_server import completion, in_turn, text_reply, tool_calls
from tests.harness.kit import scenario
from tests.harness.team.test_agent import ANSWER, BUSYWORK, DELEGATE, DONE, TWO_ROUNDS, against

pytestmark = pytest.mark.usefixtures("real_models")

UNREADABLE = text_reply('<tool_call>{"name": "Write", "arguments": {</tool_call>')


async def test_a_call_left_in_the_text_is_run_and_goes_back_as_a_call(any_host, folder):
    call = '{"name": "Write", "arguments": {"file_path": "out/answer", "content": "42"}}'
    answers = in_turn(UNREADABLE, text_reply(f"Easy.</think><tool_call>{call}</tool_call>"), DONE)
    result = await against(answers, any_host, scenario(folder))
    assert (result.passed, result.trial.notes) == ([True], ())
    *_, asked_again, called, returned = result.requests[2].body["messages"]
    assert "could not be parsed" in asked_again["content"]
    assert (called["reasoning_content"], called["tool_calls"][0]["id"]) == ("Easy.", returned["tool_call_id"])


CALL = '<tool_call>{"name": "Write", "arguments": {"file_path": "out/answer", "content": "42"}}</tool_call>'


@pytest.mark.parametrize(
    ("replies", "is_run"),
    [
        ([text_reply(f"You could then run, for example:\n{CALL}")], False),
        ([text_reply(f"I will write it.\n{CALL}"), text_reply(CALL)], True),
        ([text_reply(f"I will write it.\n{CALL}"), text_reply(f"Here it is again. {CALL}")], True),
        ([BUSYWORK, text_reply(CALL), text_reply(CALL)], False),
    ],
    ids=["an example", "sent again alone", "always after a sentence", "a server that parses"],
)
async def test_a_call_in_doubt_runs_only_once_confirmed(any_host, folder, replies, is_run):
    answers, budget = in_turn(*replies, DONE), Budget(turns_per_prompt=2)
    result = await against(answers, any_host, scenario(folder), budget=budget)
    assert (result.passed, len(result.results("Write"))) == ([is_run], int(is_run))
    assert (len(result.requests), result.trial.rounds[0].truncated) == (len(replies) + 1, False)


def test_a_refusal_that_holds_the_cut_off_marker_is_no_answer():
    assert (
        FinalReply("[the model refused]\n\n42\n[cut off at the model's output limit]", None, True).answer
        == ""
    )


async def test_a_call_that_a_file_holds_is_not_run_when_an_answer_quotes_it(any_host, folder):
    call = '<tool_call>\n{"name": "Write", "arguments": {"file_path": "out/answer", "content": "42"}}'
    write = tool_calls(("Write", {"file_path": "out/log", "content": call}))
    read = tool_calls(("Read", {"file_path": "out/log"}))
    answers = in_turn(write, read, text_reply(f"It says:\n{call}"), DONE)
    result = await against(answers, any_host, scenario(folder))
    assert (result.passed, len(result.requests)) == ([False], 3)


async def test_a_round_lost_to_unreadable_calls_says_so(any_host, folder):
    result = await against(in_turn(UNREADABLE), any_host, scenario(folder))
    assert (result.passed, len(result.requests)) == ([False], 3)
    [note] = result.trial.notes
    assert "tool-call parser" in note


async def test_the_calls_of_a_refused_turn_do_not_run(any_host, folder):
    refused = completion(ANSWER.body["choices"][0]["message"] | {"content": "I will"}, "content_filter")
    result = await against(in_turn(refused, ANSWER, DONE), any_host, scenario(folder, rounds=TWO_ROUNDS))
    assert result.passed == [False, True]
    assert not any("tool_calls" in turn for turn in result.requests[1].body["messages"])
    assert result.trial.notes == ("A model refused to answer, or its provider's filter stopped it, in r1.",)


async def test_a_subagents_refusal_reaches_the_manager_and_the_user(any_host, folder):
    answers = in_turn(DELEGATE, completion({"content": None, "refusal": "No."}), DONE)
    result = await against(answers, any_host, scenario(folder))
    assert "[the model refused]\n\nNo." in result.results("RunSubagent")[0].text
    assert "refused" in result.trial.notes[0]


async def test_an_agent_that_repeats_a_call_is_told(any_host, folder):
    result = await against(in_turn(*[BUSYWORK] * 4, DONE), any_host, scenario(folder))
    told = ["only repeated" in str(each.body["messages"][-1]) for each in result.requests]
    assert told == [False, False, False, False, True]
    assert "repeating" in result.trial.notes[0]


@pytest.mark.parametrize(
    ("commands", "results", "warned_at"),
    [
        ("ababab", "xyxyxy", [5, 6]),
        ("aaabaaa", "xxxyxxx", [7]),
        ("a" * 12, "abcdefghijkl", [11]),
        ("atbtctdtetft", "x" * 12, []),
    ],
    ids=["a cycle", "a new call starts afresh", "results that differ", "edits with a test after each"],
)
def test_when_repeats_are_pointed_out(commands, results, warned_at):
    repeats = Repeats()
    calls = [
        ToolCall(id=str(n), name="Bash", arguments={"command": each, "description": f"Try {n}"})
        for n, each in enumerate(commands)
    ]
    warnings = [repeats.warning([call], [result]) for call, result in zip(calls, results, strict=True)]
    assert [turn for turn, warning in enumerate(warnings, 1) if warning] == warned_at
