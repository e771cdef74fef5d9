"""Adapts a request to the quirks of particular providers and servers."""

import json
import re
from collections.abc import Set
from enum import Enum
from typing import Any

from harness.base.errors import ProviderRefused
from harness.models import catalog
from harness.models.route import Route
from harness.models.spec import ModelSpec
from harness.models.wire import Json

OLLAMA_CONTEXT_TOKENS = 65_536
"""Ollama's own default can be 4,096, which the manager's first request nearly fills."""

BEDROCK_OUTPUT_TOKENS = 32_000
"""For Claude, which Bedrock otherwise cuts off at 4,096. Each call reserves this much of the quota."""

_CLOSED_MODEL = re.compile(r"(.*[/.])?(claude-|gemini-|gpt-\d|o\d\b)")
_TAKE_REASONING_BACK = frozenset(
    {"deepseek", "fireworks_ai", "hosted_vllm", "litellm_proxy", "llamafile", "lm_studio", "minimax"}
    | {"mistral", "moonshot", "ollama_chat", "together_ai", "zai"}
)
_FILLER_TURN = {"role": "assistant", "content": "OK."}


class Demand(Enum):
    """A rule that only some servers have, and the words in which they refuse a request that breaks it.

    A name and an address do not tell which server is there, so the refusal is how we find out.
    """

    NO_REASONING = re.compile(
        r"reasoning(_content)?\W{1,4}(is unsupported|is not (allowed|supported|permitted))"
        r"|(extra_forbidden|[Uu]nknown (field|parameter)|[Uu]nrecognized|not permitted)"
        r".{0,120}reasoning_content"
    )
    REASONING_ON_EVERY_CALL = re.compile(
        r"reasoning_content.{0,60}(must be passed back|is missing)|Missing \W?reasoning_content"
    )
    ALTERNATING_ROLES = re.compile(
        r"Unexpected role \W+user\W+ after role|roles must alternate"
        r"|Conversation blocks and tool result blocks cannot"
    )
    NO_TEXT_BESIDE_CALLS = re.compile(r"Conversation blocks and tool use blocks cannot")


class DemandNotMet(ProviderRefused):
    def __init__(self, message: str, demand: Demand) -> None:
        super().__init__(message)
        self.demand = demand


def wants_reasoning(spec: ModelSpec, route: Route, demands: Set[Demand]) -> bool:
    """Whether reasoning goes back as plain text. Claude's, Gemini's and OpenAI's goes back signed."""
    if Demand.NO_REASONING in demands:
        return False
    is_compatible_server = route.provider == "openai" and spec.api_base is not None
    return (
        is_compatible_server
        or route.provider in _TAKE_REASONING_BACK
        or Demand.REASONING_ON_EVERY_CALL in demands
    )


def may_leave_markup(route: Route) -> bool:
    """Whether a reply's text may hold real calls. Claude, Gemini and GPT are parsed by their servers."""
    return not _CLOSED_MODEL.match(route.name)


def max_tokens(spec: ModelSpec, route: Route) -> int | None:
    # Given a budget for thinking, litellm sets a limit above it.
    if spec.max_tokens or route.provider != "bedrock" or "budget_tokens" in str(spec.params):
        return spec.max_tokens
    limit = catalog.claude_output_limit(route)
    return limit and min(limit, BEDROCK_OUTPUT_TOKENS)


def params(spec: ModelSpec, route: Route) -> dict[str, Any]:
    """The user's `params`, with our defaults for any that are missing."""
    if not route.is_ollama:
        return spec.params
    # Unless told otherwise, Ollama drops the start of a conversation that does not fit, and says nothing.
    extra_body = {"truncate": False, "shift": False} | spec.params.get("extra_body", {})
    return {"num_ctx": OLLAMA_CONTEXT_TOKENS, **spec.params, "extra_body": extra_body}


def adapt(body: Json, route: Route, demands: Set[Demand]) -> Json:
    if route.provider in ("openai", "azure"):
        # Unless told otherwise, the Responses API makes the model fill in every optional argument.
        for tool in body.get("tools", ()):
            tool["function"]["strict"] = False
    if route.provider == "gemini" or (route.provider.startswith("vertex_ai") and "gemini" in route.name):
        # litellm parses a result that looks like JSON or a data URL. That changes numbers, and fails on NaN.
        for turn in body["messages"]:
            if turn["role"] == "tool":
                turn["content"] = json.dumps({"content": turn["content"]})
    if route.provider == "mistral" or Demand.ALTERNATING_ROLES in demands:
        body["messages"] = _alternating(body["messages"])
    if Demand.NO_TEXT_BESIDE_CALLS in demands:
        for turn in body["messages"]:
            if "tool_calls" in turn:
                turn["content"] = None
    if Demand.REASONING_ON_EVERY_CALL in demands:
        for turn in body["messages"]:
            if turn["role"] == "assistant":
                turn.setdefault("reasoning_content", " ")  # the model does not think on every turn
    return body


def _alternating(turns: list[Json]) -> list[Json]:
    """Puts an assistant's turn before each user's turn that follows a tool's result or a user's turn."""
    result: list[Json] = []
    for turn in turns:
        if turn["role"] == "user" and result and result[-1]["role"] in ("tool", "user"):
            result.append(dict(_FILLER_TURN))
        result.append(turn)
    return result
