"""Makes every agent's tool calls: validates the arguments, runs the tool, and records the call."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pydantic import ValidationError

from harness.base.errors import HarnessError, did_you_mean
from harness.base.text import paragraphs, shorten
from harness.models.arguments import converted, without_nulls
from harness.models.base import ToolCall, ToolSchema
from harness.record.events import ToolCalled, ToolReturned, TrialEnded
from harness.record.faults import Reported
from harness.record.log import Log
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from sandbox.errors import SandboxError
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
    notifications: Callable[[str], str]
    """Gives the notifications to add to a call's result."""
    _one_fresh_sandbox: asyncio.Lock = field(default_factory=asyncio.Lock)

    @cached_property
    def schemas(self) -> tuple[ToolSchema, ...]:
        return tuple(tool.schema for tool in self.tools)

    async def call(self, id: str, request: ToolCall, within: str | None = None) -> ToolOutcome:
        """`within` is the id of the call that this one is a part of, if any."""
        if self.before_call:
            await self.before_call(id)
        agent = self.context.agent
        self.log.write(ToolCalled(agent=agent, session=self.session, call=id, request=request, within=within))
        try:
            outcome = await self._run(id, request)
        except CallCancelled as cancelled:
            result = cancelled.result
            outcome = ToolOutcome(result.text, result.status, result.touches, None, result.duration_sec)
            is_command = any("Bash" in (t.name, *t.uses) for t in self.tools if t.name == request.name)
            self._record(id, request, outcome, cancelled=is_command and result.exit_code is None)
            raise asyncio.CancelledError from None
        self._record(id, request, outcome)
        return replace(outcome, text=paragraphs(outcome.text, self.notifications(id)))

    def _record(self, id: str, request: ToolCall, outcome: ToolOutcome, cancelled: bool = False) -> None:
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
            is_known = name.partition("(")[0] in REQUESTS  # a refused call may be named as in Bash(rm:*)
            cause = f"You were not granted {name}" if is_known else f"You have no tool called '{name}'"
            return ToolOutcome(f"{cause}. Your tools are: {', '.join(tools) or 'none'}.", "ungranted")
        if request.malformed is not None:
            return ToolOutcome(
                "The arguments were not a JSON object, or were cut short. Try again.", "invalid"
            )
        arguments = converted(request.arguments, tool.schema.parameters)
        try:
            if not isinstance(tool.arguments, dict):
                arguments = tool.arguments.model_validate(without_nulls(arguments))
        except ValidationError as invalid:
            return ToolOutcome(explain(invalid, name, tool.schema.parameters["properties"]), "invalid")
        if self.recorded and not tool.repeatable:
            return self.recorded(id)
        context = replace(self.context, call=id)
        if name in REQUESTS or name not in context.grant.tools:  # a sandbox tool, or one for delegating
            return await tool.run(arguments, context)
        if not tool.stateless:
            return await _run_on_host(tool, arguments, context)
        async with self._one_fresh_sandbox, self.new_sandbox(tool.uses) as fresh:
            outcome = await _run_on_host(tool, arguments, replace(context, sandbox=fresh))
        context.sandbox.meter.add(fresh.meter)
        return outcome


async def _run_on_host(tool: Tool, arguments: object, context: ToolContext) -> ToolOutcome:
    """Runs a granted host tool, and measures its time. Waiting for other agents is left out of that."""
    started = time.monotonic()

    async def wait_until_idle() -> None:
        nonlocal started
        since = time.monotonic()
        await context.wait_until_idle()
        started += time.monotonic() - since

    try:
        outcome = await tool.run(arguments, replace(context, wait_until_idle=wait_until_idle))
        if not (isinstance(outcome, ToolOutcome) and isinstance(outcome.text, str)):
            raise TypeError(f"expected a ToolOutcome with text, but it returned {outcome!r:.200}")
    except (HarnessError, SandboxError):
        raise
    except (Exception, SystemExit) as bug:  # it may be a third party's, so say which tool it is
        cause = "".join(traceback.format_exception(bug))
        raise Reported(TrialEnded(status="errored", error=f"The tool {tool.name} failed: {cause}")) from bug
    return replace(outcome, busy_sec=outcome.busy_sec or time.monotonic() - started)


def explain(invalid: ValidationError, tool: str, arguments: Iterable[str]) -> str:
    """Tells a model what is wrong with its arguments."""
    causes = []
    for error in invalid.errors()[:10]:
        name = shorten(".".join(map(str, error["loc"])), 80)
        if error["type"] == "extra_forbidden":
            causes.append(f"{name}: no such argument.{did_you_mean(name, arguments)}")
        else:
            causes.append(f"{name}: {error['msg'].removeprefix('Value error, ')}.")
    return f"Invalid arguments for {tool}. {' '.join(causes)}"
