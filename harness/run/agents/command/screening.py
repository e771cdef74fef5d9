"""Lets only plain model calls through, since the program that writes them is not trusted with the key.

Fields are allowed by name, as providers keep adding ones that choose another model, cost more or read the
account's stored data. The gateway then refuses the provider's own tools, and links for it to fetch.
"""

import json
from collections.abc import Iterator

from harness.base.text import one_line
from harness.models.wire import Json, encodable
from harness.run.agents.gateway.apis.base import objects

_FIELDS = {
    *("model", "messages", "input", "system", "instructions", "stream", "stream_options", "tools"),
    *("functions", "tool_choice", "function_call", "parallel_tool_calls", "response_format", "text"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "stop", "stop_sequences", "truncation"),
    *("temperature", "top_p", "top_k", "min_p", "seed", "logit_bias", "logprobs", "top_logprobs", "n"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty", "verbosity"),
    *("thinking", "reasoning", "reasoning_effort", "output_config", "output_format", "context_management"),
    *("include", "store", "metadata", "client_metadata", "user", "safety_identifier"),
    *("cache_control", "prompt_cache_key", "prompt_cache_retention"),
}
_HOLD_CONTENT = ("messages", "input", "content", "output", "source", "file")


class NotAllowed(Exception):
    """The message is for the program, and for the user."""


def screened(content: bytes, model: str) -> Json:
    """The request to send in place of the program's, which is always for `model`. Raises NotAllowed."""
    try:
        body = {name: value for name, value in json.loads(content).items() if value is not None}
        is_stored = any(part.get("file_id") or part.get("type") == "item_reference" for part in _parts(body))
    except (ValueError, AttributeError, RecursionError):
        raise NotAllowed("its body is not a JSON object") from None
    if unknown := sorted(body.keys() - _FIELDS):
        raise NotAllowed(f"it has the field {one_line(unknown[0], 80)}, which is not passed on")
    if body.get("n", 1) != 1:  # one call could then cost many times a budget
        raise NotAllowed("it asks for several replies at once")
    if is_stored:
        raise NotAllowed("it refers to something that is stored in the provider's account")
    return body | {"model": model}


def told_in(body: Json) -> tuple[list[str], list[str]]:
    """What a request tells the model: the texts up to the model's last turn, and those since.

    The first include the system prompt, where a program may put a map of the repository.
    """
    turns = body.get("messages") or body.get("input")
    earlier: list[Json] = [{"content": body.get("system") or body.get("instructions")}]
    news: list[Json] = []
    for turn in objects({"content": turns} if isinstance(turns, str) else turns):
        if turn.get("role") == "assistant" or str(turn.get("type")).endswith("_call"):
            earlier += news
            news.clear()
        else:
            (earlier if turn.get("role") in ("system", "developer") else news).append(turn)
    return _texts(earlier), _texts(news)


def _texts(turns: list[Json]) -> list[str]:
    parts = (part for turn in turns for part in _parts(turn))
    texts = (part.get(key) for part in parts for key in ("content", "text", "output"))
    return [encodable(text) for text in texts if isinstance(text, str)]


def _parts(part: Json) -> Iterator[Json]:
    """A part of a conversation, and all within it. The `input` of a tool call is only its arguments."""
    yield part
    for key in () if part.get("type") == "tool_use" else _HOLD_CONTENT:
        for inner in objects(part.get(key)):
            yield from _parts(inner)
