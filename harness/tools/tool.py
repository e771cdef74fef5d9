"""What a tool is, and the one way in which any agent calls one."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from pydantic import BaseModel, ValidationError

from harness.base.errors import did_you_mean
from harness.base.text import paragraphs, shorten
from harness.models.arguments import converted, without_nulls
from harness.models.base import Media, ToolCall, ToolSchema
from harness.models.prompts import render
from harness.record.events import ToolCalled, ToolReturned
from harness.record.log import Log
from sandbox.sandbox import CallCancelled
from sandbox.tools import REQUESTS, Status, Touches


@dataclass(frozen=True)
class Outcome:
    text: str
    status: Status = "ok"
    touches: Touches = Touches()  # noqa: RUF009 (it is frozen)
    media: Media | None = None
    busy_sec: float = 0
    final: str | None = None
    """The agent's reply, if this call ends its work."""


@dataclass(frozen=True)
class Tool:
    arguments: type[BaseModel] | ToolSchema
    """A class names the tool, whose description is then `prompts/tools/<name>.md`. With a bare schema, `run`
    gets the arguments unchecked."""
    run: Callable[[Any, str], Awaitable[Outcome]]
    """Takes the validated arguments and the call's id. It is already bound to its agent's grant."""
    hints: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Additions to the schemas of arguments, by name."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """For the description's template."""
    name: str = ""
    description: str = ""
    """These two take the place of the class's name and of the template."""

    @cached_property
    def schema(self) -> ToolSchema:
        if isinstance(self.arguments, ToolSchema):
            return self.arguments
        name, whole = self.name or self.arguments.__name__, _json_schema(self.arguments)
        parameters = _plain(whole, whole.get("$defs", {}), self.hints)
        return ToolSchema(
            name=name,
            description=self.description or render(f"tools/{name}", **self.facts),
            parameters=parameters,
        )


class Toolbox:
    def __init__(
        self,
        agent: str,
        session: str,
        tools: Sequence[Tool],
        log: Log,
        before_call: Callable[[str], Awaitable[None]] | None,
        news: Callable[[str], str] | None,
    ) -> None:
        """`news` gives the notifications that go out with a call's result."""
        self._agent, self._session, self._log = agent, session, log
        self._before_call, self._news = before_call, news
        self._tools = {tool.schema.name: tool for tool in tools}
        self.schemas = tuple(tool.schema for tool in tools)

    async def call(self, id: str, request: ToolCall, within: str | None = None) -> Outcome:
        if self._before_call:
            await self._before_call(id)
        self._log.write(
            ToolCalled(agent=self._agent, session=self._session, call=id, request=request, within=within)
        )
        try:
            outcome = await self._run(id, request)
        except CallCancelled as cancelled:
            result = cancelled.result
            outcome = Outcome(result.text, result.status, result.touches, None, result.duration_sec)
            self._note(id, request, outcome, cancelled=request.name == "Bash" and result.exit_code is None)
            raise asyncio.CancelledError from None
        self._note(id, request, outcome)
        return (
            replace(outcome, text=paragraphs(outcome.text, news))
            if (news := self._news and self._news(id))
            else outcome
        )

    def _note(self, id: str, request: ToolCall, outcome: Outcome, cancelled: bool = False) -> None:
        self._log.write(
            ToolReturned(
                agent=self._agent,
                call=id,
                tool=request.name,
                status=outcome.status,
                text=outcome.text,
                touches=outcome.touches,
                busy_sec=round(outcome.busy_sec, 6),
                cancelled=cancelled,
            )
        )

    async def _run(self, id: str, request: ToolCall) -> Outcome:
        name = shorten(request.name, 80)
        if not (tool := self._tools.get(name)):
            cause = (
                f"You were not granted {name}" if name in REQUESTS else f"You have no tool called '{name}'"
            )
            return Outcome(f"{cause}. Your tools are: {', '.join(self._tools) or 'none'}.", "ungranted")
        if request.malformed is not None:
            return Outcome("The arguments were not a JSON object, or were cut short. Try again.", "invalid")
        given = converted(request.arguments, tool.schema.parameters)
        if isinstance(tool.arguments, ToolSchema):
            return await tool.run(given, id)
        try:
            arguments = tool.arguments.model_validate(without_nulls(given))
        except ValidationError as invalid:
            return Outcome(explain(invalid, name, tool.schema.parameters["properties"]), "invalid")
        return await tool.run(arguments, id)


def explain(invalid: ValidationError, tool: str, arguments: Iterable[str]) -> str:
    causes = []
    for error in invalid.errors()[:10]:
        name = shorten(".".join(map(str, error["loc"])), 80)
        if error["type"] == "extra_forbidden":
            causes.append(f"{name}: no such argument.{did_you_mean(name, arguments)}")
        else:
            causes.append(f"{name}: {error['msg'].removeprefix('Value error, ')}.")
    return f"Invalid arguments for {tool}. {' '.join(causes)}"


@cache
def _json_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema()


def _plain(
    schema: dict[str, Any], definitions: dict[str, Any], hints: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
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
