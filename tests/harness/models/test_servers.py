"""What particular servers send and demand, through real litellm on loopback."""

import itertools

import pytest

from harness.base.errors import ContextOverflow, ProviderError, ProviderRefused, ProviderUnavailable
from harness.models.base import Prompt, Reply, Request, ToolCall, ToolOutput
from harness.models.provider import ProviderModel
from harness.models.retry import RateLimited
from harness.models.spec import ModelSpec
from tests.chat_server import Response, completion, failure, in_turn, text_reply
from tests.harness.models.test_provider import (
    CLAUDE,
    GEMINI,
    HELLO,
    IMAGE,
    READ,
    ask,
    claude,
    error_from,
    gemini,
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


@pytest.mark.parametrize("model", [CLAUDE, GEMINI, "openai/gpt-5.4"])
async def test_markup_in_a_closed_models_text_is_only_text(server, model):
    text = 'Like so:\n</think>\n<tool_call>{"name": "Read", "arguments": {}}</tool_call>'
    reply = await ask(server, saying(text, model), model=model)
    assert (reply.text, reply.calls) == (text, ())
    assert (await ask(server, text_reply(text), model="qwen3.5-claude-distilled")).calls


async def test_text_beside_a_call_that_gemini_dropped_is_no_answer(server):
    response = gemini({"text": "I will read it."})
    response.body["candidates"][0]["finishReason"] = "MALFORMED_FUNCTION_CALL"
    assert (await ask(server, response, model=GEMINI)).finish == "unparsed_call"


@pytest.mark.parametrize("said", ["XML syntax error on line 8", "expected element type <a> but have <b>"])
async def test_a_call_that_ollama_cannot_parse_is_the_models_failure(server, monkeypatch, said):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    reply = await ask(server, Response({"error": said}, 500), model=OLLAMA)
    assert (reply.text, reply.calls) == ("", ())


async def test_a_refusal_through_the_responses_api_keeps_its_words(server):
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    output = [message | {"content": [{"type": "refusal", "refusal": "No."}]}]
    body = {"id": "r", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    reply = await ask(server, Response(body | {"output": output}), model="openai/responses/gpt-5.4")
    assert (reply.finish, reply.text) == ("refusal", "No.")


async def test_openrouters_moderation_is_a_refusal_and_no_bad_key(server):
    flagged = failure(403, 'a/b requires moderation on OpenAI. Your input was flagged for "violence"')
    assert (await ask(server, flagged, model="openrouter/a/b")).finish == "refusal"


def converse(stop="end_turn"):
    message = {"role": "assistant", "content": [{"text": "hi"}]}
    usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
    return Response({"output": {"message": message}, "stopReason": stop, "usage": usage})


@pytest.fixture
def bedrock(server, monkeypatch):
    """Asks a model on Bedrock, whose address can be changed only through the environment."""
    monkeypatch.setenv("AWS_BEDROCK_RUNTIME_ENDPOINT", server.url)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.setenv(name, "placeholder")

    def ask(answer, *messages, name="us.anthropic.claude-sonnet-4-6", **fields):
        server.answer = answer
        model = ProviderModel(ModelSpec(model=f"bedrock/{name}", **fields))
        return model.reply(Request("Be brief.", messages or [HELLO], [READ]))

    return ask


@pytest.mark.parametrize(("fields", "tokens"), [({}, 32_000), ({"max_tokens": 9}, 9)])
async def test_claude_on_bedrock_is_given_room_to_reply(server, bedrock, fields, tokens):
    await bedrock(in_turn(converse()), **fields)
    assert server.requests[0].body["inferenceConfig"]["maxTokens"] == tokens


async def test_text_and_tool_blocks_get_turns_of_their_own_where_bedrock_demands_it(server, bedrock):
    def answer(body):
        for turn in body["messages"]:
            kinds = {kind for block in turn["content"] for kind in block}
            for kind, words in (("toolUse", "tool use"), ("toolResult", "tool result")):
                if kind in kinds and len(kinds) > 1:
                    said = f"Conversation blocks and {words} blocks cannot be provided in the same turn."
                    return Response({"message": said}, 400)
        return converse()

    announced, picture = CALLED.model_copy(update={"text": "Next."}), Prompt(text="See.", media=(IMAGE,))
    name = "us.meta.llama4-maverick-17b-instruct-v1:0"
    assert (await bedrock(answer, HELLO, announced, RESULT, picture, name=name)).text == "hi"
    assert IMAGE.base64 in str(server.requests[-1].body)


@pytest.mark.parametrize(
    ("response", "finish", "text"),
    [
        (converse("malformed_tool_use"), "unparsed_call", "hi"),
        (Response({"message": "Model produced invalid sequence as part of ToolUse."}, 424), "stop", ""),
        (Response({"message": "Output blocked by content filtering policy"}, 400), "refusal", ""),
    ],
)
async def test_a_models_failure_on_bedrock_is_neither_an_answer_nor_an_error(bedrock, response, finish, text):
    reply = await bedrock(in_turn(response))
    assert (reply.finish, reply.text) == (finish, text)


@pytest.mark.parametrize(
    ("status", "said", "kind"),
    [
        (429, "Too many tokens, please wait before trying again.", RateLimited),
        (429, "Too many tokens per day, please wait before trying again.", ProviderError),
        (424, "The system encountered an unexpected error during processing.", ProviderUnavailable),
        (400, "This model doesn't support the image content block that you provided.", ProviderError),
    ],
)
async def test_bedrocks_errors_are_retried_only_if_they_can_pass(bedrock, status, said, kind):
    with pytest.raises(ProviderError) as raised:
        await bedrock(in_turn(Response({"message": said}, status)))
    assert type(raised.value) is kind
