"""What the gateway must know of a wire format."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from harness.models.base import Reply, ToolCall, ToolSchema
from harness.models.wire import Json, encodable, read_json


class Offer(NamedTuple):
    """A tool in a request."""

    schema: ToolSchema
    is_providers: bool
    """Whether the provider runs it, outside any sandbox."""
    declaration: Json
    siblings: list[Any]
    """The list in the request that holds the declaration."""


class Api(Protocol):
    heartbeat: Json | None
    """An event that clients ignore. With None, a comment is sent."""

    def offers(self, request: Json) -> Iterator[Offer]: ...

    def prepare(self, request: Json) -> bool:
        """Makes the changes that the gateway needs in a request. Returns whether there were any."""

    def calls(self, data: Json) -> Iterator[tuple[str, Json | None]]:
        """The tool calls in an event or a whole response: each one's name, and the object that holds it.

        There is no such object if the call is to a tool that is built into the API.
        """

    def is_last(self, event: Json) -> bool:
        """Whether an event tells a client that the reply is complete."""

    def assemble(self, events: Sequence[Json]) -> Json:
        """The response that a stream amounts to, even one that was cut."""

    def read(self, response: Json) -> Reply:
        """A response's text and calls."""

    def usage(self, response: Json) -> Json:
        """A response's usage, in the chat API's format."""

    def error(self, message: str) -> Json:
        """An event that fails a stream."""


def objects(value: Any) -> list[Json]:
    """The objects in a list, or one object as a list. Servers send null for much that is absent."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def text_in(content: Any, key: str = "text") -> str:
    """The text of a message's content, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part[key] for part in objects(content) if isinstance(part.get(key), str))


def tool_schema(name: str, fields: Json) -> ToolSchema:
    parameters = fields.get("input_schema") or fields.get("parameters") or {}
    given = {"name": name, "description": fields.get("description") or "", "parameters": parameters}
    return ToolSchema.model_validate(encodable(given))


def tool_call(id: Any, name: str, arguments: Any) -> ToolCall:
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    with suppress(ValueError):
        if isinstance(parsed := read_json(written.strip() or "{}"), dict):
            return ToolCall(id=str(id or ""), name=name, arguments=parsed)
    return ToolCall(id=str(id or ""), name=name, malformed=written)
