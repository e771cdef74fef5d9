"""What a tool is. `toolbox.py` calls one."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from pydantic import BaseModel

from harness.models.base import Media, ToolSchema
from harness.models.prompts import render
from sandbox.grant import Grant
from sandbox.sandbox import Sandbox
from sandbox.tools import Status, Touches

Hints = Mapping[str, Mapping[str, Any]]
"""Additions to the JSON schemas of a tool's arguments, by argument."""


@dataclass(frozen=True)
class ToolOutcome:
    """What a call gives back. The agent is shown `text`."""

    text: str
    status: Status = "ok"
    touches: Touches = Touches()  # noqa: RUF009 (it is frozen)
    media: Media | None = None
    busy_sec: float = 0
    final: str | None = None
    """The agent's reply, if this call ends its work."""


@dataclass(frozen=True)
class ToolContext:
    """Who makes a call, and what the call may use."""

    agent: str
    name: str
    """The agent's id, and its name."""
    grant: Grant
    sandbox: Sandbox
    """The way to the workspace, within the grant. Pass `label=call`, and return the touches."""
    wait_until_idle: Callable[[], Awaitable[None]]
    """Returns when every agent is waiting, either for this or for a subagent."""
    call: str = ""
    """The call's id."""


Run = Callable[[Any, ToolContext], Awaitable[ToolOutcome]]


@dataclass(frozen=True)
class Tool:
    """Something that an agent can call. `run` is on the host, so it must take a model's text as data."""

    name: str
    description: str
    arguments: type[BaseModel] | dict[str, Any]
    """A model, of which `run` gets a valid instance, or a JSON schema, whose arguments come unchecked."""
    run: Run
    hints: Hints = field(default_factory=dict)
    uses: tuple[str, ...] = ()
    """The sandbox tools that it calls. Its caller need not hold them, and is not offered them."""
    writes: bool = False
    """Like Write, it makes a grant writable by default."""
    stateless: bool = False
    """Each call gets a fresh sandbox with its caller's grant, so that not even /tmp carries over."""
    repeatable: bool = True
    """If not, as with the live web, a replay takes its result from the record."""

    @cached_property
    def schema(self) -> ToolSchema:
        parameters = (
            self.arguments if isinstance(self.arguments, dict) else parameters_of(self.arguments, self.hints)
        )
        return ToolSchema(name=self.name, description=self.description, parameters=parameters)


def built_in(arguments: type[BaseModel], run: Run, hints: Hints | None = None, **facts: object) -> Tool:
    """A tool that is named after its arguments' class, and described by `prompts/tools/<name>.md`."""
    name = arguments.__name__
    return Tool(name, render(f"tools/{name}", **facts), arguments, run, hints or {})


def parameters_of(arguments: type[BaseModel], hints: Hints) -> dict[str, Any]:
    whole = _json_schema(arguments)
    return _plain(whole, whole.get("$defs", {}), hints)


@cache
def _json_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema()


def _plain(schema: dict[str, Any], definitions: dict[str, Any], hints: Hints) -> dict[str, Any]:
    """Some providers and local servers take no `anyOf` or `$ref`. The rest of what goes would cost tokens."""
    merged = next(iter(schema.get("anyOf", [])), {}) | schema
    merged = definitions.get(merged.get("$ref", "").rpartition("/")[2], {}) | merged
    plain = {
        key: merged[key]
        for key in ("type", "enum", "description", "default")
        if merged.get(key) not in (None, "")
    }
    if "items" in merged:
        plain["items"] = _plain(merged["items"], definitions, hints)
    if "properties" in merged:
        plain["properties"] = {
            name: _plain(each, definitions, hints) | dict(hints.get(name, {}))
            for name, each in merged["properties"].items()
        }
        plain["required"] = merged.get("required", [])
    return plain
