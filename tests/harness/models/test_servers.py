"""What particular servers send and demand, through real litellm on loopback."""

import itertools

import pytest

from harness.errors import ContextOverflow, ProviderError, ProviderRefused
from harness.models.base import Prompt, Reply, Request, ToolCall, ToolOutput
from harness.models.provider import ProviderModel
from harness.models.spec import ModelSpec
from tests.chat_server import Response, completion, failure, text_reply
from tests.harness.models.test_provider import (
    CLAUDE,
    HELLO,
    IMAGE,
    READ,
    ask,
    claude,
    error_from,
    saying,
    server,  # noqa: F401 (a fixture)
)

# ruff: noqa: F811

CALLED = Reply(calls=(ToolCall(id="call00001", name="Read"),))
THOUGHT = CALLED.model_copy(update={"reasoning": "Hm."})
RESULT = ToolOutput(call_id="call00001", text="450")
OLLAMA = "ollama_chat/qwen3.5"


async def twice_against(server, rule, *messages, model="mine"):
    """Asks twice, of a server that answers `rule(turns)` if that is a refusal. Gives the last turns sent."""
    server.answer = lambda body: rule(body["messages"]) or text_reply("hi")
    provider = ProviderModel(ModelSpec(model=model, api_base=server.url))
    for _ in range(2):
        assert (await provider.reply(Request("Be brief.", messages, [READ]))).text == "hi"
    return server.requests[-1].body["messages"]


@pytest.mark.parametrize("model", ["mine", "openai/mine"])
@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_goes_back_under_the_name_that_it_came_with(server, model, field):
    reply = await ask(server, completion({"content": "hi", field: "Hm."}), model=model)
    await ask(server, text_reply("hi"), HELLO, reply, HELLO, model=model)
    assert server.requests[-1].body["messages"][2][field] == "Hm."


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "'messages.2' : property 'reasoning_content' is unsupported"),
        Response({"detail": [{"type": "extra_forbidden", "loc": ["assistant", "reasoning_content"]}]}, 422),
    ],
)
async def test_a_server_that_refuses_reasoning_is_sent_it_only_once(server, refusal):
    await twice_against(server, lambda turns: "Hm." in str(turns) and refusal, HELLO, THOUGHT, RESULT)
    assert len(server.requests) == 3


async def test_a_server_that_wants_reasoning_on_every_call_gets_it_where_there_was_none(server):
    refusal = failure(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    await twice_against(
        server, lambda turns: not turns[2].get("reasoning_content") and refusal, HELLO, CALLED, RESULT
    )
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("model", "refusal", "requests"),
    [
        ("mistral/mistral-medium-latest", failure(400), 2),
        ("mine", failure(400, "Unexpected role 'user' after role 'tool'"), 3),
        ("mine", failure(500, "After the optional system message, conversation roles must alternate"), 3),
    ],
)
async def test_no_user_turn_follows_a_result_where_that_is_refused(server, model, refusal, requests):
    def rule(turns):
        return ("tool", "user") in itertools.pairwise(turn["role"] for turn in turns) and refusal

    picture = Prompt(text="Attached.", media=(IMAGE,))
    turns = await twice_against(server, rule, HELLO, CALLED, RESULT, picture, HELLO, model=model)
    assert [turn["role"] for turn in turns[3:]] == ["tool", "assistant", "user", "assistant", "user"]
    assert IMAGE.base64 in str(turns[5])
    assert len(server.requests) == requests


async def test_a_demand_that_cannot_be_met_is_a_refusal(server):
    error = await error_from(server, failure(400, "conversation roles must alternate"))
    assert isinstance(error, ProviderRefused)
    assert len(server.requests) == 2


async def test_a_turn_of_the_responses_api_goes_back_item_by_item(server):
    def thought(id):
        return {"type": "reasoning", "id": id, "summary": [], "encrypted_content": f"sealed {id}"}

    def said(text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        fields = {"id": "m", "role": "assistant", "status": "completed", "phase": "commentary"}
        return {"type": "message", "content": content} | fields

    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "Read", "arguments": '{"a":1.50}'}
    output = [thought("rs_1"), said("First."), thought("rs_2"), said("Second."), call]
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    body = {"id": "r", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    response, model = Response(body | {"output": output, "usage": usage}), "openai/responses/gpt-5.4"

    reply = await ask(server, response, model=model)
    await ask(server, response, HELLO, reply, ToolOutput(call_id=reply.calls[0].id, text="450"), model=model)
    sent = server.requests[-1].body["input"][-6:-1]
    assert [(item["type"], item.get("phase")) for item in sent] == [
        (item["type"], item.get("phase")) for item in output
    ]
    assert sent[-1]["arguments"] == '{"a":1.50}'


async def test_a_refusal_in_the_middle_of_a_call_is_still_a_refusal(server):
    call = {"type": "tool_use", "id": "t1", "name": "Read", "input": {}}
    assert (await ask(server, claude(call, stop="refusal"), model=CLAUDE)).finish == "refusal"


@pytest.mark.parametrize("model", [OLLAMA, "ollama/qwen3.5"])
@pytest.mark.parametrize(("params", "tokens"), [({}, 65_536), ({"num_ctx": 8192}, 8192)])
async def test_ollama_is_given_room_and_may_drop_nothing(server, monkeypatch, model, params, tokens):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)  # litellm also asks the server about the model
    await ask(server, saying("hi", model), model=model, params=params)
    [body] = [each.body for each in server.requests if not each.path.endswith("/show")]
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (tokens, False, False)


async def test_a_conversation_too_long_for_ollama_is_an_overflow(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    said = "the prompt is longer than the context length currently available to the model"
    error = await error_from(server, Response({"error": said}, 400), model=OLLAMA)
    assert isinstance(error, ContextOverflow)
    assert "num_ctx" in str(error)


@pytest.mark.parametrize(
    ("status", "said", "advice"),
    [
        (429, "Your prepayment credits are depleted.", "add credit"),
        (429, "Your account is suspended due to insufficient balance", "add credit"),
        (400, "You have reached your specified API usage limits.", "spending limit"),
        (429, "You have reached your API usage limits", "spending limit"),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000", "in a minute"),
        (413, "Request too large for model `m` on tokens per minute (TPM): Limit 6000", "in a minute"),
    ],
)
async def test_a_limit_that_no_wait_lifts_is_not_retried(server, status, said, advice):
    error = await error_from(server, failure(status, said))
    assert type(error) is ProviderError
    assert advice in str(error)
