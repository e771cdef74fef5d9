"""Tokens and dollars, in the shapes that providers report them, through real litellm on loopback."""

from contextlib import suppress

import pytest

from harness.base.errors import ProviderError, ProviderUnavailable
from harness.models.base import Prompt, Request
from harness.models.provider import ProviderModel
from harness.models.spec import ModelSpec, Price
from tests.chat_server import ChatServer, Response, completion, in_turn, text_reply

PRICE = Price(input=1, output=10)
REQUEST = Request("", [Prompt(text="hello")], [])
PLAIN = {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220}
THOUGHT = {"completion_tokens_details": {"reasoning_tokens": 8000}}
UPSTREAM = {"cost_details": {"upstream_inference_cost": 2}}
GPT_4O_USD = (200 * 2.5 + 20 * 10) / 1e6

pytestmark = [
    pytest.mark.usefixtures("real_models"),
    pytest.mark.filterwarnings("ignore:Pydantic serializer"),
]


async def ask(response, model="mine", **fields):
    with ChatServer(in_turn(response)) as server:
        return await ProviderModel(ModelSpec(model=model, api_base=server.url, **fields)).reply(REQUEST)


def billed(header=None, **usage):
    headers = {"x-litellm-response-cost": header} if header else {}
    return Response(text_reply("hi", PLAIN | usage).body, headers=headers)


@pytest.mark.parametrize("model", ["mine", "openai/gpt-4o", "xai/mine"])
@pytest.mark.parametrize(
    "usage",
    [
        THOUGHT | {"completion_tokens": 8020, "total_tokens": 8220},
        THOUGHT | {"total_tokens": 8220},
        THOUGHT,
        THOUGHT | {"total_tokens": None},
        {"reasoning_tokens": 8000},
        {"total_tokens": 8220},
        {"total_tokens": 8220, "completion_tokens_details": {"text_tokens": 20}},
        {
            "completion_tokens": 8000,
            "total_tokens": 8220,
            "completion_tokens_details": {"reasoning_tokens": 20},
        },
    ],
    ids=[
        "inside",
        "beside",
        "outside the total",
        "no total",
        "top level",
        "total only",
        "text only",
        "brief",
    ],
)
async def test_reasoning_is_counted_and_priced_once(model, usage):
    is_listed = model == "openai/gpt-4o"
    reply = await ask(billed(**usage), model, price=None if is_listed else PRICE)
    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.estimated) == (200, 8020, False)
    assert reply.cost_usd == pytest.approx(0.0807 if is_listed else 0.0804)


async def test_a_cache_that_is_only_in_the_total_is_input():
    reply = await ask(billed(total_tokens=5220, prompt_tokens_details={"cached_tokens": 5000}))
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (5200, 20)


@pytest.mark.parametrize(
    ("candidate", "written"),
    [
        ({"content": {"role": "model", "parts": [{"text": "hi"}]}, "finishReason": "STOP"}, 20),
        ({"content": {"role": "model", "parts": [{"text": "hi"}]}, "finishReason": "STOP"}, 30_020),
        ({"finishReason": "MALFORMED_FUNCTION_CALL"}, 20),
    ],
    ids=["beside", "inside", "malformed call"],
)
async def test_geminis_thoughts(candidate, written):
    counts = {"promptTokenCount": 200, "candidatesTokenCount": written, "thoughtsTokenCount": 30_000}
    body = {"candidates": [candidate], "usageMetadata": counts | {"totalTokenCount": 30_220}}
    reply = await ask(Response(body), "gemini/gemini-2.5-flash")
    assert reply.usage.output_tokens == 30_020
    assert reply.cost_usd == pytest.approx((200 * 0.3 + 30_020 * 2.5) / 1e6)


async def test_claudes_thinking_is_inside_its_output_however_long_it_looks():
    thinking = {"type": "thinking", "thinking": "Let me see. " * 200, "signature": "c2ln"}
    body = {"id": "m", "type": "message", "role": "assistant", "model": "served", "stop_reason": "end_turn"}
    body |= {"content": [thinking], "usage": {"input_tokens": 200, "output_tokens": 500}}
    assert (await ask(Response(body), "anthropic/claude-sonnet-4-5")).usage.output_tokens == 500


async def test_a_response_of_nothing_but_reasoning_is_paid_for():
    body = {"id": "r", "object": "response", "created_at": 1, "status": "completed", "model": "served"}
    body["output"] = [{"type": "reasoning", "id": "rs", "summary": []}]
    body["usage"] = {"input_tokens": 200, "output_tokens": 8000, "total_tokens": 8200}
    reply = await ask(Response(body), "openai/responses/gpt-4o")
    assert (reply.text, reply.cost_usd) == ("", pytest.approx(0.0805))


@pytest.mark.parametrize(
    ("model", "response", "usd"),
    [
        ("openrouter/a/mine", billed(cost=0.7), 0.7),
        ("openrouter/a/mine", billed(cost=0.7, is_byok=False, **UPSTREAM), 0.7),
        ("openrouter/a/mine", billed(cost=0.1, is_byok=True, **UPSTREAM), 2.1),
        ("openrouter/a/mine", billed(cost=0, is_byok=True), None),
        ("openrouter/a/mine:free", billed(cost=0), 0),
        ("mine", billed(cost=0.7), 0.7),
        ("mine", billed(cost={"total_cost": 0.7}), 0.7),
        ("mine", billed(estimated_cost=0.7), 0.7),
        ("mine", billed(cost_in_usd_ticks=7_000_000_000), 0.7),
        ("xai/mine", billed(cost_in_usd_ticks=7_000_000_000), 0.7),
        ("litellm_proxy/mine", billed("0.7"), 0.7),
        ("litellm_proxy/mine", billed("0.0"), None),
        ("openai/gpt-4o", billed("7e-1"), 0.7),
        ("openai/gpt-4o", billed(cost=0), GPT_4O_USD),
        *(("openai/gpt-4o", billed(header), GPT_4O_USD) for header in ("None", "nan", "inf", "-1")),
    ],
)
async def test_a_providers_own_figure_goes_before_the_table(model, response, usd):
    assert (await ask(response, model)).cost_usd == pytest.approx(usd)


async def test_the_users_price_goes_before_the_providers_figure():
    assert (await ask(billed(cost=0.7), price=PRICE)).cost_usd == pytest.approx(0.0004)


async def test_a_provider_that_is_relied_on_for_costs_must_report_them():
    assert (await ask(billed("0.7"), price="reported")).cost_usd == 0.7
    with pytest.raises(ProviderError, match="did not report what a call cost"):
        await ask(billed(), price="reported")


async def test_a_reply_that_was_broken_off_is_paid_for_with_the_next():
    broken = completion({"content": "half"}, "abort", PLAIN | {"cost": 0.25})
    with ChatServer(in_turn(broken, broken, billed(cost=1))) as server:
        model = ProviderModel(ModelSpec(model="mine", api_base=server.url))
        for _ in range(2):
            with pytest.raises(ProviderUnavailable):
                await model.reply(REQUEST)
        assert [(await model.reply(REQUEST)).cost_usd for _ in range(2)] == [1.5, 1]


@pytest.mark.parametrize("junk", ["many", [1], -5, {"cached_tokens": "x", "audio_tokens": "x"}])
async def test_garbled_usage_is_the_providers_fault_or_is_passed_over(junk):
    for name in ("total_tokens", "prompt_tokens_details", "completion_tokens_details", "cost"):
        with suppress(ProviderUnavailable):
            assert (await ask(billed(**{name: junk}), "openai/gpt-4o")).cost_usd == pytest.approx(GPT_4O_USD)
