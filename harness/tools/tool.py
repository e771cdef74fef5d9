"""The types that define a tool. `toolbox.py` validates, runs and records its calls."""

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
    """The result of a tool call. The agent is shown `text`."""

    text: str
    status: Status = "ok"
    """Use "error" for a failure that the agent should see and work past."""
    touches: Touches = Touches()  # noqa: RUF009 (it is frozen)
    """The workspace paths that the call touched, as `context.sandbox.call` reports them."""
    media: Media | None = None
    busy_sec: float = 0
    final: str | None = None
    """The agent's reply, if this call ends its work."""


@dataclass(frozen=True)
class ToolContext:
    """Who makes a call, and what the call may use."""

    agent: str
    """The agent's id."""
    name: str
    """The agent's name."""
    grant: Grant
    sandbox: Sandbox
    """Reaches the workspace within the grant. Call it with `label=call`, and return its touches."""
    wait_until_idle: Callable[[], Awaitable[None]]
    """Returns when every agent is waiting, either for this or for a subagent."""
    call: str = ""
    """The call's id."""


Run = Callable[[Any, ToolContext], Awaitable[ToolOutcome]]


@dataclass(frozen=True)
class Tool:
    """Something that an agent can call."""

    name: str
    description: str
    arguments: type[BaseModel] | dict[str, Any]
    """A pydantic model, and `run` gets a valid instance; or a JSON schema, and it gets an unchecked dict."""
    run: Run
    """An async function of the arguments and a `ToolContext`. If it raises, the trial ends as errored.
    It runs on the host, outside any sandbox, so it must never execute text that a model wrote."""
    hints: Hints = field(default_factory=dict)
    uses: tuple[str, ...] = ()
    """The sandbox tools that it calls, such as "Write". The agent does not need them, or get them."""
    writes: bool = False
    """Whether granting it makes a grant's paths writable by default, as Write does."""
    stateless: bool = False
    """Whether each call gets a new sandbox with the agent's grant, so that not even /tmp carries over."""
    repeatable: bool = True
    """Whether a replay runs it again. If not, as for the live web, the recorded result is used."""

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
    """The JSON schema that a model is shown for these arguments."""
    return simplified(_json_schema(arguments), hints)


def simplified(schema: dict[str, Any], hints: Hints | None = None) -> dict[str, Any]:
    """A schema from pydantic, in the form that every provider takes."""
    return _plain(schema, schema.get("$defs", {}), hints or {})


@cache
def _json_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema()


def _plain(schema: dict[str, Any], definitions: dict[str, Any], hints: Hints) -> dict[str, Any]:
    """Simplifies a schema. Some servers reject `anyOf` and `$ref`, and other keywords only cost tokens."""
    merged = next(iter(schema.get("anyOf", [])), {}) | schema
    defined = merged.get("$ref", "").rpartition("/")[2]
    merged = definitions.get(defined, {}) | merged
    if defined:  # a definition may refer to itself, so inside it, it stands for any object
        definitions = definitions | {defined: {"type": "object"}}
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
