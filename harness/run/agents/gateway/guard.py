"""Keeps the tools that could leave the sandbox out of requests, and calls to them out of replies."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from harness.base.errors import AgentError
from harness.base.text import some
from harness.models.wire import Json
from harness.run.agents.gateway.apis.base import Api, objects
from harness.run.agents.gateway.request import ModelRequest
from harness.run.agents.gateway.rules import Gateway
from harness.run.agents.outside_agent import OutsideAgent

_PROVIDER_FEATURES = (
    *("mcp_servers", "container"),  # Anthropic
    *("web_search_options", "prompt", "background"),  # OpenAI; a stored prompt brings its own tools
    *("plugins", "search_parameters", "enable_search"),  # OpenRouter, xAI and Alibaba
)
_LINKS = ("url", "image_url", "file_url", "video_url", "audio_url", "file_data")
_PARTS = ("messages", "input", "system", "content", "output", "source", "file", *_LINKS)
_DISABLED = "unavailable_"


def check_request(gateway: Gateway, agent: OutsideAgent, request: ModelRequest) -> None:
    """Removes the tools that the agent is not to see. Raises AgentError if any that is left is unsafe."""
    request.remove_tools({tool.name for tool in request.tools if gateway.removes(agent, tool.name)})
    if names := {
        offer.schema.name
        for offer in request.offers
        if offer.is_providers or not gateway.allows(agent, offer.schema.name)
    }:
        raise AgentError(
            f"The agent offered its model tools that the harness cannot confine: {some(names, 20)}. "
            "The request was not sent."
        )
    if features := set(_provider_features(request)):
        raise AgentError(
            f"The agent asked its model's provider to act outside the sandbox, by {some(features)}. "
            "The request was not sent."
        )


def disable_calls(api: Api, data: Json, allowed: Collection[str]) -> None:
    """Renames each call, in an event or a response, to a tool that is not allowed.

    Models do make up names. The program answers that there is no such tool, and the model can try again.
    """
    for name, call in api.calls(data):
        if name in allowed:
            continue
        if call is None:
            raise AgentError(f"The model called {some([name])}, which the harness cannot confine.")
        call["name"] = disabled(name)
        call.pop("namespace", None)


def disabled(name: str) -> str:
    """It has no separator, at which a program might take it apart and find a real tool's name."""
    return (_DISABLED + re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_"))[:64]


def _provider_features(request: ModelRequest) -> Iterator[str]:
    body = request.body
    yield from (name for name in _PROVIDER_FEATURES if body.get(name) not in (None, False, []))
    if re.search(r":online\b|-search-(preview|api)", request.model):
        yield "a model that searches the web"
    if _has_link(body):
        yield "a link for it to fetch"


def _has_link(part: Json) -> bool:
    """Whether an image or a file is given by its URL. A URL can carry data out, in its path."""
    if any(_is_link(part.get(key)) for key in _LINKS):
        return True
    # In a call to a tool, `input` has the arguments, which the provider does not act on.
    keys = () if str(part.get("type")).endswith("tool_use") else _PARTS
    return any(_has_link(inner) for key in keys for inner in objects(part.get(key)))


def _is_link(value: Any) -> bool:
    return isinstance(value, str) and not value.startswith("data:") and ":" in value
