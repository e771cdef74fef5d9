"""Reads the tokens and the cost that a provider reports for a call. Each has its own format."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from harness.models.base import Usage
from harness.models.wire import Json

_COST_HEADER = "llm_provider-x-litellm-response-cost"
"""The cost header of a LiteLLM proxy, with the prefix that litellm adds to a server's headers."""
_TICKS_PER_USD = 10_000_000_000


def in_chat_format(body: Json) -> Json:
    """The usage in a raw response, with Gemini's and the Responses API's names changed to the chat API's."""
    if gemini := _object(body, "usageMetadata"):
        return {
            "prompt_tokens": _tokens(gemini, "promptTokenCount"),
            "completion_tokens": _tokens(gemini, "candidatesTokenCount"),
            "total_tokens": _tokens(gemini, "totalTokenCount"),
            "prompt_tokens_details": {"cached_tokens": _tokens(gemini, "cachedContentTokenCount")},
            "completion_tokens_details": {"reasoning_tokens": _tokens(gemini, "thoughtsTokenCount")},
        }
    usage = _object(body, "usage")
    return {
        name.replace("input_tokens", "prompt_tokens").replace("output_tokens", "completion_tokens"): value
        for name, value in usage.items()
    }


def read_tokens(reported: Json) -> Usage:
    """Counts every token once. A count is 0 where the provider gave none."""
    prompt, completion = _tokens(reported, "prompt_tokens"), _tokens(reported, "completion_tokens")
    cache = _object(reported, "prompt_tokens_details")
    cache_read = _tokens(cache, "cached_tokens")
    cache_write = _tokens(cache, "cache_creation_tokens") or _tokens(cache, "cache_write_tokens")
    reasoning = reasoning_tokens(reported)

    # OpenAI counts reasoning inside `completion_tokens`. Others put it beside, or only in the total.
    unlisted = max(0, _tokens(reported, "total_tokens") - prompt - completion) if prompt else 0
    if unlisted == cache_read + cache_write != reasoning:  # some gateways leave the cache out of the prompt
        prompt += unlisted
    else:
        completion += unlisted
    if reasoning > completion:
        completion += reasoning
    return Usage(
        input_tokens=prompt,
        output_tokens=completion,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
    )


def reasoning_tokens(reported: Json) -> int:
    details = _object(reported, "completion_tokens_details")
    return _tokens(details, "reasoning_tokens") or _tokens(reported, "reasoning_tokens")


def billed_usd(reported: Json, headers: Mapping[str, Any]) -> float | None:
    """The provider's own figure for the call, if it gives one."""
    ticks = _amount(reported.get("cost_in_usd_ticks"))
    figures = (
        _amount(reported.get("cost")),  # OpenRouter, and gateways that follow it
        _amount(_object(reported, "cost").get("total_cost")),  # Perplexity
        ticks and ticks / _TICKS_PER_USD,  # xAI
        _amount(reported.get("estimated_cost")),  # DeepInfra
        _amount(headers.get(_COST_HEADER)) or None,  # the proxy gives 0 for a model with no price
    )
    usd = next(filter(None, figures), 0.0 if 0 in figures else None)
    if reported.get("is_byok") is not True:
        return usd
    # With the user's own key behind OpenRouter, `cost` is only OpenRouter's fee.
    upstream = _amount(_object(reported, "cost_details").get("upstream_inference_cost"))
    return None if upstream is None else upstream + (usd or 0)


def _object(fields: Json, name: str) -> Json:
    return value if isinstance(value := fields.get(name), dict) else {}


def _tokens(fields: Json, name: str) -> int:
    return int(_amount(fields.get(name)) or 0)


def _amount(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and 0 <= float(value) < math.inf:
            return float(value)
    return None
