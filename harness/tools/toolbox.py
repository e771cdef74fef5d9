"""The one way in which any agent calls a tool: check the arguments, run it, and record the call."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pydantic import ValidationError

from harness.base.errors import did_you_mean
from harness.base.text import paragraphs, shorten
from harness.models.arguments import converted, without_nulls
from harness.models.base import ToolCall, ToolSchema
from harness.record.events import ToolCalled, ToolReturned
from harness.record.log import Log
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from sandbox.sandbox import CallCancelled, Sandbox
from sandbox.tools import REQUESTS


@dataclass(frozen=True)
class Toolbox:
    """The tools of one session of one agent."""

    tools: Sequence[Tool]
    context: ToolContext
    session: str
    log: Log
    new_sandbox: Callable[[Iterable[str]], Sandbox]
    """Makes another sandbox with the agent's paths and these tools."""
    before_call: Callable[[str], Awaitable[None]] | None
    recorded: Callable[[str], ToolOutcome] | None
    """In a replay, the recorded result of a call."""
    news: Callable[[str], str] | None
    """Gives the notifications that go out with a call's result."""
    _one_fresh_sandbox: asyncio.Lock = field(default_factory=asyncio.Lock)

    @cached_property
    def schemas(self) -> tuple[ToolSchema, ...]:
        return tuple(tool.schema for tool in self.tools)

    async def call(self, id: str, request: ToolCall, within: str | None = None) -> ToolOutcome:
        if self.before_call:
            await self.before_call(id)
        self.log.write(
            ToolCalled(
                agent=self.context.agent, session=self.session, call=id, request=request, within=within
            )
        )
        try:
            outcome = await self._run(id, request)
        except CallCancelled as cancelled:
            result = cancelled.result
            outcome = ToolOutcome(result.text, result.status, result.touches, None, result.duration_sec)
            self._note(id, request, outcome, cancelled=request.name == "Bash" and result.exit_code is None)
            raise asyncio.CancelledError from None
        self._note(id, request, outcome)
        return (
            replace(outcome, text=paragraphs(outcome.text, news))
            if (news := self.news and self.news(id))
            else outcome
        )

    def _note(self, id: str, request: ToolCall, outcome: ToolOutcome, cancelled: bool = False) -> None:
        self.log.write(
            ToolReturned(
                agent=self.context.agent,
                call=id,
                tool=request.name,
                status=outcome.status,
                text=outcome.text,
                touches=outcome.touches,
                busy_sec=round(outcome.busy_sec, 6),
                cancelled=cancelled,
            )
        )

    async def _run(self, id: str, request: ToolCall) -> ToolOutcome:
        name, tools = shorten(request.name, 80), {tool.name: tool for tool in self.tools}
        if not (tool := tools.get(name)):
            cause = (
                f"You were not granted {name}" if name in REQUESTS else f"You have no tool called '{name}'"
            )
            return ToolOutcome(f"{cause}. Your tools are: {', '.join(tools) or 'none'}.", "ungranted")
        if request.malformed is not None:
            return ToolOutcome(
                "The arguments were not a JSON object, or were cut short. Try again.", "invalid"
            )
        given = converted(request.arguments, tool.schema.parameters)
        try:
            arguments = (
                given
                if isinstance(tool.arguments, dict)
                else tool.arguments.model_validate(without_nulls(given))
            )
        except ValidationError as invalid:
            return ToolOutcome(explain(invalid, name, tool.schema.parameters["properties"]), "invalid")
        if self.recorded and not tool.repeatable:
            return self.recorded(id)
        context = replace(self.context, call=id)
        if not tool.stateless:
            return await _timed(tool, arguments, context)
        async with self._one_fresh_sandbox, self.new_sandbox(tool.uses) as fresh:
            outcome = await _timed(tool, arguments, replace(context, sandbox=fresh))
        context.sandbox.meter.add(fresh.meter)
        return outcome


async def _timed(tool: Tool, arguments: object, context: ToolContext) -> ToolOutcome:
    """Adds the time that a granted tool took. Time spent waiting for other agents is counted as theirs."""
    started = time.monotonic()

    async def wait_until_idle() -> None:
        nonlocal started
        since = time.monotonic()
        await context.wait_until_idle()
        started += time.monotonic() - since

    outcome = await tool.run(arguments, replace(context, wait_until_idle=wait_until_idle))
    if outcome.busy_sec or tool.name not in context.grant.tools:
        return outcome
    return replace(outcome, busy_sec=time.monotonic() - started)


def explain(invalid: ValidationError, tool: str, arguments: Iterable[str]) -> str:
    causes = []
    for error in invalid.errors()[:10]:
        name = shorten(".".join(map(str, error["loc"])), 80)
        if error["type"] == "extra_forbidden":
            causes.append(f"{name}: no such argument.{did_you_mean(name, arguments)}")
        else:
            causes.append(f"{name}: {error['msg'].removeprefix('Value error, ')}.")
    return f"Invalid arguments for {tool}. {' '.join(causes)}"
