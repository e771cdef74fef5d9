"""Real litellm against a real server on loopback."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import pytest

from harness.base.errors import (
    ContextOverflow,
    HarnessError,
    ProviderError,
    ProviderRefused,
    ProviderUnavailable,
)
from harness.models import catalog
from harness.models.base import Media, Message, Prompt, Reply, Request, ToolOutput, ToolSchema, Usage
from harness.models.library import close_connections
from harness.models.provider import ProviderModel
from harness.models.retry import RateLimited
from harness.models.route import KEY_ONLY_PROVIDERS, NO_KEY
from harness.models.spec import ModelSpec, Price
from tests.chat_server import (
    ChatServer,
    Json,
    Response,
    completion,
    failure,
    in_turn,
    text_reply,
    tool_calls,
)

CLAUDE = "anthropic/claude-sonnet-4-5"
GEMINI = "gemini/gemini-3-flash-preview"
ADAPTERS = ["mine", "openai/gpt-4o", CLAUDE, GEMINI]
HELLO = Prompt(text="hello")
READ = ToolSchema(name="Read", description="Reads.", parameters={"type": "object", "properties": {}})
IMAGE = Media(path="a.png", modality="image", mime_type="image/png", base64="SU1H")
AUDIO = Media(path="a.wav", modality="audio", mime_type="audio/wav", base64="QVVE")
VIDEO = Media(path="a.mp4", modality="video", mime_type="video/mp4", base64="VklE")


def claude(*content: Json, stop: str = "end_turn", **usage: int) -> Response:
    usage = {"input_tokens": 10, "output_tokens": 5} | usage
    body = {"id": "m", "type": "message", "role": "assistant", "model": "served"}
    return Response(body | {"content": list(content), "stop_reason": stop, "usage": usage})


def gemini(*parts: Json) -> Response:
    candidate = {"content": {"role": "model", "parts": list(parts)}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return Response({"candidates": [candidate], "usageMetadata": usage})


def saying(text: str, model: str) -> Response:
    """A text reply in the format of the model's provider."""
    provider = model.partition("/")[0]
    ollama = {"response": text, "message": {"role": "assistant", "content": text}, "done": True}
    return {
        "anthropic": claude({"type": "text", "text": text}),
        "gemini": gemini({"text": text}),
        "ollama": Response(ollama),
        "ollama_chat": Response(ollama),
    }.get(provider, text_reply(text))


@pytest.fixture
async def server() -> AsyncIterator[ChatServer]:
    with ChatServer(in_turn(text_reply("hi"))) as running:
        yield running
        await close_connections()


async def ask(server: ChatServer, response: Response, *messages: Message, **fields: Any) -> Reply:
    server.answer = in_turn(response)
    spec = ModelSpec(**{"model": "mine", "api_base": server.url} | fields)
    reply = await ProviderModel(spec).reply(Request("Be brief.", messages or [HELLO], [READ]))
    return Reply.model_validate_json(reply.model_dump_json())  # as the record would keep it


async def error_from(server: ChatServer, response: Response, *messages: Message, **fields: Any) -> Any:
    with pytest.raises(HarnessError) as raised:
        await ask(server, response, *messages, **fields)
    return raised.value


@pytest.mark.parametrize("name", ["my-model", "meta-llama/Llama-3.1-8B", "gemini-2.5-pro"])
async def test_a_name_with_no_provider_is_served_as_it_is(server: ChatServer, name: str) -> None:
    reply = await ask(server, text_reply("hi"), model=name, max_tokens=9, params={"temperature": 0.5})
    assert reply == Reply(text="hi", usage=Usage(input_tokens=100, output_tokens=10), cost_usd=None)
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert [request.body[key] for key in ("model", "max_tokens", "temperature")] == [name, 9, 0.5]


async def test_calls_and_their_outputs_go_round(server: ChatServer) -> None:
    reply = await ask(server, tool_calls(("Read", {"path": "a"}), ("Read", '{"path": ')))
    good, bad = reply.calls
    assert (good.arguments, bad.malformed) == ({"path": "a"}, '{"path": ')
    outputs = [ToolOutput(call_id=call.id, text="out") for call in reply.calls]
    await ask(server, claude(), HELLO, reply, *outputs, model=CLAUDE)
    _, uses, results = (turn["content"] for turn in server.requests[1].body["messages"])
    assert [use["input"] for use in uses] == [{"path": "a"}, {}]
    assert [result["tool_use_id"] for result in results] == [good.id, bad.id]


@pytest.mark.parametrize("model", ADAPTERS)
async def test_an_empty_reply_can_be_replayed(server: ChatServer, model: str) -> None:
    reply = await ask(server, saying("", model), model=model)
    assert (reply.text, reply.calls, reply.finish) == ("", (), "stop")
    await ask(server, saying("hi", model), HELLO, reply, HELLO, model=model)
    assert "(empty)" in str(server.requests[1].body)


@pytest.mark.parametrize("model", ADAPTERS)
async def test_lone_surrogates_break_nothing(server: ChatServer, model: str) -> None:
    reply = await ask(server, saying("caf\udce9", model), Prompt(text="na\udcefve"), model=model)
    assert reply.text == r"caf\udce9"
    assert r"na\\udcefve" in json.dumps(server.requests[0].body)


@pytest.mark.parametrize(
    ("model", "response", "finish"),
    [
        ("mine", completion({"content": "cut"}, "length"), "length"),
        ("mine", completion({"content": None}, "content_filter"), "refusal"),
        ("mine", completion({"content": None, "refusal": "No."}), "refusal"),
        (CLAUDE, claude(stop="refusal"), "refusal"),
        ("azure/gpt-4o", failure(400, "content_policy_violation"), "refusal"),
    ],
)
async def test_how_a_reply_ends(server: ChatServer, model: str, response: Response, finish: str) -> None:
    assert (await ask(server, response, model=model)).finish == finish


async def test_claudes_thinking_is_sent_back_signed(server: ChatServer) -> None:
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "c2lnbmVk"}
    use = {"type": "tool_use", "id": "t1", "name": "Read", "input": {}}
    reply = await ask(server, claude(thinking, use, stop="tool_use"), model=CLAUDE)
    assert reply.reasoning == "Hmm."
    await ask(server, claude(), HELLO, reply, ToolOutput(call_id="t1", text="out"), model=CLAUDE)
    assert server.requests[1].body["messages"][1]["content"] == [thinking, use]


@pytest.mark.parametrize(
    "complaint",
    [
        "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
        "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.",
    ],
)
async def test_thinking_that_claude_no_longer_takes_is_left_out_from_then_on(
    server: ChatServer, complaint: str
) -> None:
    def thought(signature: str) -> Response:
        thinking = {"type": "thinking", "thinking": "Hmm.", "signature": signature}
        return claude(thinking, {"type": "text", "text": "hi"})

    stale = await ask(server, thought("STALE"), model=CLAUDE)
    server.answer = lambda body: failure(400, complaint) if "STALE" in str(body) else thought("FRESH")
    model = ProviderModel(ModelSpec(model=CLAUDE, api_base=server.url))
    fresh = await model.reply(Request("", [HELLO, stale, HELLO], []))
    await model.reply(Request("", [HELLO, stale, HELLO, fresh, HELLO], []))
    assert len(server.requests) == 4
    assert "FRESH" in str(server.requests[3].body)


async def test_a_call_that_the_output_limit_cut_is_not_run(server: ChatServer) -> None:
    uses = [{"type": "tool_use", "id": id, "name": "Read", "input": {"path": "a"}} for id in "ab"]
    whole, cut = (await ask(server, claude(*uses, stop="max_tokens"), model=CLAUDE)).calls
    assert (whole.malformed, cut.malformed) == (None, '{"path": "a"}')


async def test_openais_responses_api_leaves_optional_arguments_optional(server: ChatServer) -> None:
    body = {"id": "r", "object": "response", "created_at": 1, "status": "completed", "model": "served"}
    only_reasoning = Response(body | {"output": [{"type": "reasoning", "id": "rs", "summary": []}]})
    reply = await ask(server, only_reasoning, model="openai/gpt-5.4", params={"reasoning_effort": "low"})
    [request] = server.requests
    assert (request.path, request.body["tools"][0]["strict"]) == ("/v1/responses", False)
    assert (reply.text, reply.calls) == ("", ())


@pytest.mark.parametrize(
    "text", ['{"mean": NaN}', '{"version": 1.10}', "data:image/png;base64,AAAA", '"$ref"']
)
async def test_gemini_gets_a_result_as_the_text_that_it_is(server: ChatServer, text: str) -> None:
    reply = await ask(server, gemini({"functionCall": {"name": "Read", "args": {}}}), model=GEMINI)
    output = ToolOutput(call_id=reply.calls[0].id, text=text)
    await ask(server, gemini({"text": "hi"}), HELLO, reply, output, model=GEMINI)
    [part] = server.requests[1].body["contents"][2]["parts"]
    assert part["function_response"]["response"] == {"content": text}


async def test_geminis_malformed_call_is_the_models_and_no_outage(server: ChatServer) -> None:
    body = {
        "candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}],
        "usageMetadata": {"promptTokenCount": 9},
    }
    reply = await ask(server, Response(body), model=GEMINI)
    assert (reply.text, reply.calls, reply.usage.input_tokens) == ("", (), 9)


async def test_groqs_malformed_call_is_the_models_too(server: ChatServer) -> None:
    refused = Response({"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}}, 400)
    assert (await ask(server, refused, model="groq/mine")).calls == ()


async def test_geminis_bad_key_and_wait_are_read_from_the_body(server: ChatServer) -> None:
    error = await error_from(server, failure(400, "API key not valid."), model=GEMINI)
    assert (type(error), "--api-key-env" in str(error)) == (ProviderError, True)
    busy = Response({"error": {"message": "Busy.", "details": [{"retryDelay": "41s"}]}}, 429)
    assert (await error_from(server, busy, model=GEMINI)).retry_after_sec == 41


async def test_geminis_signature_is_sent_back_and_kept_out_of_the_id(server: ChatServer) -> None:
    part = {"functionCall": {"name": "Read", "args": {}}, "thoughtSignature": "c2lnbmVk"}
    reply = await ask(server, gemini(part), model=GEMINI)
    assert "c2lnbmVk" not in reply.calls[0].id
    output = ToolOutput(call_id=reply.calls[0].id, text="out")
    await ask(server, gemini({"text": "hi"}), HELLO, reply, output, model=GEMINI)
    assert server.requests[1].body["contents"][1]["parts"][0]["thoughtSignature"] == "c2lnbmVk"


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        ("deepseek/deepseek-reasoner", {"reasoning_content": "Hmm."}),
        ("openrouter/google/mine", {"reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}),
    ],
)
async def test_other_reasoning_is_sent_back(server: ChatServer, model: str, fields: Json) -> None:
    reply = await ask(server, completion({"content": "hi", **fields}), model=model)
    await ask(server, text_reply("hi"), HELLO, reply, HELLO, model=model)
    assert fields.items() <= server.requests[1].body["messages"][2].items()


@pytest.mark.parametrize("model", ["mine", "openai/mine", GEMINI])
async def test_media_reaches_the_server(server: ChatServer, model: str) -> None:
    await ask(server, saying("hi", model), Prompt(text="see", media=(IMAGE, AUDIO, VIDEO)), model=model)
    assert all(media.base64 in str(server.requests[0].body) for media in (IMAGE, AUDIO, VIDEO))


@pytest.mark.parametrize("model", [CLAUDE, "deepseek/deepseek-chat", "mistral/mine", "ollama_chat/mine"])
@pytest.mark.parametrize("media", [AUDIO, VIDEO])
async def test_media_is_never_dropped_in_silence(server: ChatServer, model: str, media: Media) -> None:
    error = await error_from(server, text_reply("hi"), Prompt(text="see", media=(media,)), model=model)
    assert type(error) is ProviderError
    assert f"cannot be sent {media.modality} ({media.path})" in str(error)
    assert server.requests == []


@pytest.mark.parametrize(
    ("model", "marks"), [(CLAUDE, 3), ("openrouter/anthropic/claude-sonnet-4.5", 3), ("openai/gpt-4o", 0)]
)
async def test_only_claude_gets_cache_marks(server: ChatServer, model: str, marks: int) -> None:
    reply = await ask(server, tool_calls(("Read", {})))
    output = ToolOutput(call_id=reply.calls[0].id, text="out")
    await ask(server, saying("hi", model), HELLO, reply, output, model=model)
    assert str(server.requests[1].body).count("cache_control") == marks


@pytest.mark.parametrize(
    ("price", "micro_usd"),
    [
        (None, 10 * 3 + 1000 * 0.3 + 200 * 3.75 + 5 * 15),
        (Price(input=1, output=2, cache_read=0, cache_write=4), 10 + 200 * 4 + 5 * 2),
        (Price(input=1, output=2), 1210 + 5 * 2),
    ],
)
async def test_cached_tokens_are_priced(server: ChatServer, price: Price | None, micro_usd: float) -> None:
    response = claude(cache_read_input_tokens=1000, cache_creation_input_tokens=200)
    reply = await ask(server, response, model=CLAUDE, price=price)
    assert reply.usage == Usage(
        input_tokens=1210, output_tokens=5, cache_read_tokens=1000, cache_write_tokens=200
    )
    assert reply.cost_usd == pytest.approx(micro_usd / 1e6)


async def test_an_unknown_price_is_not_zero(server: ChatServer) -> None:
    assert (await ask(server, text_reply("hi"), model="openrouter/a/mine")).cost_usd is None


async def test_missing_usage_is_counted_and_priced(server: ChatServer) -> None:
    reply = await ask(server, text_reply("x" * 400, usage=None), Prompt(text="y" * 4000), model="gpt-4o")
    assert reply.usage.estimated
    assert reply.usage.output_tokens == 100
    assert 1000 < reply.usage.input_tokens < 1100
    assert reply.cost_usd == pytest.approx((reply.usage.input_tokens * 2.5 + 100 * 10) / 1e6)


@pytest.mark.parametrize("model", ADAPTERS)
@pytest.mark.parametrize(
    ("response", "kind"),
    [
        *((failure(status), ProviderUnavailable) for status in (408, 409, 500, 503)),
        *((failure(status), RateLimited) for status in (429, 529)),
        *((failure(status), ProviderError) for status in (401, 402, 403, 404)),
        *((failure(status), ProviderRefused) for status in (400, 413, 415, 422)),
        (failure(500, "failed to process inputs: image: unknown format"), ProviderRefused),
        (failure(400, "mine is not a multimodal model"), ProviderError),
        (failure(400, "Invalid 'messages[2].tool_calls': array too long."), ContextOverflow),
        (Response("<html>" + "x" * 9000, headers={"Content-Type": "text/html"}), ProviderUnavailable),
        (Response({"choices": []}), ProviderUnavailable),
        (failure(400, "not a rate limit"), ProviderRefused),
        (Response({"error": {"message": "Pay.", "code": "insufficient_quota"}}, 429), ProviderError),
        (failure(400, "This model's maximum context length is 8192 tokens."), ContextOverflow),
        (failure(400, "prompt is too long: 201000 tokens > 200000 maximum"), ContextOverflow),
        (failure(400, "The prompt (length 9) is longer than the maximum model length of 8"), ContextOverflow),
        (failure(400, "request (9 tokens) exceeds the available context size (8 tokens)"), ContextOverflow),
    ],
)
async def test_a_failure_is_sorted(server: ChatServer, model: str, response: Response, kind: type) -> None:
    error = await error_from(server, response, model=model)
    assert type(error) is kind
    assert len(server.requests) == 1
    assert str(error).startswith(f"{model} at {server.url}: ")
    assert len(str(error)) < 500
    assert "Traceback" not in str(error)


async def test_a_reply_that_the_server_broke_off_is_not_the_models(server: ChatServer) -> None:
    assert type(await error_from(server, completion({"content": "half"}, "abort"))) is ProviderUnavailable


async def test_a_refused_key_says_how_to_mend_it(server: ChatServer) -> None:
    assert str(await error_from(server, failure(401, "Who are you"))) == (
        f"mine at {server.url}: HTTP 401: Who are you. "
        "No key was sent. Name the variable that holds one with --api-key-env NAME."
    )


@pytest.mark.parametrize("model", ADAPTERS)
@pytest.mark.parametrize(
    ("headers", "wait_sec"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "2", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "nan"}, None),
        ({}, None),
    ],
)
async def test_retry_after(server: ChatServer, model: str, headers: Json, wait_sec: float | None) -> None:
    assert (await error_from(server, failure(429, headers=headers), model=model)).retry_after_sec == wait_sec


async def test_retry_after_as_a_date_to_come(server: ChatServer) -> None:
    error = await error_from(server, failure(503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}))
    assert 1e8 < error.retry_after_sec < 3e9


async def test_a_silent_server_times_out(server: ChatServer) -> None:
    over = threading.Event()
    server.answer = lambda _: text_reply(str(over.wait()))
    model = ProviderModel(ModelSpec(model="mine", api_base=server.url, timeout_sec=0.2))
    with pytest.raises(ProviderUnavailable, match=r"(?i)timeout"):
        await model.reply(Request("", [HELLO], []))
    over.set()


@pytest.mark.parametrize("model", ADAPTERS)
async def test_a_server_that_is_not_there(server: ChatServer, model: str) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        api_base = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert (
            type(await error_from(server, failure(0), model=model, api_base=api_base)) is ProviderUnavailable
        )


@pytest.mark.parametrize("provider", sorted(KEY_ONLY_PROVIDERS))
async def test_no_ambient_key_is_sent(
    server: ChatServer, provider: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    for owner in [*KEY_ONLY_PROVIDERS, "google", "or", "azure_openai", "together", "togetherai"]:
        for kind in ("API_KEY", "AUTH_TOKEN", "AD_TOKEN", "ADMIN_KEY"):
            monkeypatch.setenv(f"{owner.upper()}_{kind}", "planted")
    model = f"{provider}/mine"
    catalog.check(ModelSpec(model=model, api_base=server.url))
    assert (await ask(server, saying("hi", model), model=model)).text == "hi"
    await close_connections()
    assert NO_KEY in str(server.requests[0].headers)
    assert "planted" not in str(server.requests)


@pytest.mark.parametrize("model", ADAPTERS)
async def test_a_named_key_is_sent_and_never_repeated(
    server: ChatServer, model: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("MINE", "open/sesame\n")
    echo = Response(r'{"error": {"message": "open/sesame is wrong, and so is open\/sesame"}}', 401)
    error = await error_from(server, echo, model=model, api_key_env="MINE")
    assert any(value.endswith("open/sesame") for value in server.requests[0].headers.values())
    assert "[MINE] is wrong, and so is [MINE]" in str(error)
    assert error.__cause__ is None


async def test_an_ambient_key_is_never_repeated(server: ChatServer, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", "open-sesame")
    error = await error_from(server, failure(401, "open-sesame?"), model="hosted_vllm/mine", api_base=None)
    assert server.requests[0].headers["authorization"] == "Bearer open-sesame"
    assert "[HOSTED_VLLM_API_KEY]?" in str(error)


WHOLE_PROCESS = """
import asyncio, os, sys

url, port, *names = sys.argv[1:]

def allow_only_the_server(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        address = arguments[:2] if event == "socket.getaddrinfo" else arguments[1]
        if address != ("127.0.0.1", int(port)):
            print("reached for", address)
            raise OSError("refused")

sys.addaudithook(allow_only_the_server)

from harness.models import catalog, retry
from harness.models.base import Prompt, Request
from harness.models.library import close_connections
from harness.models.provider import ProviderModel
from harness.models.spec import ModelSpec

models = [ProviderModel(ModelSpec(model=name, api_base=url)) for name in names]
asyncio.run(close_connections())
assert "litellm" not in sys.modules

for name in ["ollama/mine", "bedrock/amazon.nova-pro-v1:0", "vertex_ai/gemini-2.5-pro", "chatgpt/gpt-5"]:
    for question in (catalog.check, catalog.lacks, catalog.has_price):
        question(ModelSpec(model=name))

async def run():
    replies = await asyncio.gather(*(each.reply(Request("", [Prompt(text="hi")], [])) for each in models))
    await close_connections()
    print(*(reply.text for reply in replies))

asyncio.run(run())
asyncio.run(run())
assert "FROM_DOTENV" not in os.environ
"""


def test_a_whole_process_is_quiet_and_reaches_only_its_server(tmp_path: Path) -> None:
    models = {"llama-3": "meta-llama/llama-3", "gpt": "gpt-4o", "claude": CLAUDE, "qwen": "ollama_chat/qwen"}
    models["contents"] = GEMINI  # its request does not name the model

    def answer(body: Json) -> Response:
        return next(saying("ok", model) for word, model in models.items() if word in str(body))

    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    environment["PYTHONPATH"] = str(Path(__file__).parents[3])
    with ChatServer(answer) as server:
        command = [sys.executable, "-W", "default::ResourceWarning", "-c", WHOLE_PROCESS]
        command += [server.url, str(server.server_port), *models.values()]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("ok ok ok ok ok\n" * 2, "", 0)


def test_a_loop_that_ended_with_no_close_does_not_spoil_the_next() -> None:
    with ChatServer(in_turn(text_reply("hi"))) as server:
        for _ in range(2):
            assert asyncio.run(ask(server, text_reply("hi"))).text == "hi"
        asyncio.run(close_connections())
