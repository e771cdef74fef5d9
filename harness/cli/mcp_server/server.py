"""A trial as an MCP server: the manager's tools, and two more to get a round and to submit it."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from pydantic import Field, ValidationError

from harness.api import InputError, ManagedTrial, OutOfOrder, RunSummary, ToolSchema
from harness.base.errors import with_flags
from harness.base.frozen import Frozen
from harness.models.arguments import without_nulls
from harness.models.prompts import render
from harness.record import faults
from harness.tools.toolbox import explain

Opener = Callable[[str], AbstractAsyncContextManager[ManagedTrial]]
"""Opens a trial, given the manager's name."""


class _Submission(Frozen):
    reply: str = Field("", description="Your final reply for the round.")


_GET, _SUBMIT = "GetRound", "SubmitRound"
PROGRESS_SEC = 10.0
"""Some clients cancel a call that has been silent for a minute."""


class TrialServer:
    """Serves one trial. A task of its own holds it open, so its record ends even if the client stays."""

    def __init__(
        self, opener: Opener, tools: Sequence[ToolSchema], on_end: Callable[[RunSummary], None]
    ) -> None:
        self._opener, self._tools, self._on_end = opener, tools, on_end
        self._client: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._ready, self._ended = asyncio.Event(), asyncio.Event()
        self._final_reply = "The trial was interrupted.", True
        self.trial: ManagedTrial | None = None
        self.server: Server[Any] = Server(
            "least-privilege-harness",
            version=version("least-privilege-harness"),
            instructions=render("outside/server"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    async def hold(self) -> None:
        """Opens the trial, and waits until it ends. Cancel this to interrupt the trial."""
        try:
            async with self._opener(await self._client) as trial:
                self.trial = trial
                self._ready.set()
                await trial.wait()
            summary = trial.summary
            self._final_reply = render("outside/ended", summary=summary, trial=summary.trials[0]), False
            self._on_end(summary)
        except Exception as fault:
            error = faults.end_event(fault).error
            if self.trial:
                self._final_reply = f"The trial errored, and has no scores. {error}", True
            else:
                cause = with_flags(str(fault)) if isinstance(fault, InputError) else error
                self._final_reply = render("outside/not_started", cause=cause), True
            raise
        finally:
            self._ready.set()
            self._ended.set()

    async def _trial_for(self, context: ServerRequestContext[Any]) -> ManagedTrial | None:
        """The trial, or None if it cannot start. The first call starts it: many clients only list tools."""
        if not self._client.done():
            client = context.session.client_params
            self._client.set_result(
                f"{client.client_info.name} {client.client_info.version}" if client else ""
            )
        await self._ready.wait()
        return self.trial

    async def _list_tools(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        ours = (
            ToolSchema(name=name, description=render(f"outside/{name}"), parameters=parameters)
            for name, parameters in (
                (_GET, {"type": "object", "properties": {}}),
                (_SUBMIT, _Submission.model_json_schema() | {"title": _SUBMIT}),
            )
        )
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
                for tool in (*ours, *self._tools)
            ]
        )

    async def _call_tool(
        self, context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reporting = asyncio.create_task(_report_progress(context))
        try:
            trial = await self._trial_for(context)
            text, is_error = await self._answer(trial, request.name, request.arguments or {})
        except OutOfOrder as error:
            text, is_error = f"{error} Call {_GET}.", True
        except Exception:  # a fault, which `hold` records
            text, is_error = await self._after_end()
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            text, is_error = await self._after_end()  # another call's fault stopped this one
        finally:
            reporting.cancel()
        # A file's name need not be UTF-8, and the protocol must be.
        content = types.TextContent(text=text.encode(errors="backslashreplace").decode())
        return types.CallToolResult(content=[content], is_error=is_error)

    async def _answer(
        self, trial: ManagedTrial | None, tool: str, arguments: dict[str, Any]
    ) -> tuple[str, bool]:
        if not trial or trial.finished or self._ended.is_set():
            text, is_error = await self._after_end()
            return text, is_error or tool != _GET
        if tool == _GET:
            if round := await trial.next_round():
                return render("outside/round", trial=trial, round=round), False
            return await self._after_end()
        if tool == _SUBMIT:
            try:
                reply = _Submission(**without_nulls(arguments)).reply
            except ValidationError as invalid:
                return explain(invalid, _SUBMIT, _Submission.model_fields), True
            await trial.submit(reply)
            return await self._after_end() if trial.finished else (f"Submitted. Call {_GET}.", False)
        result = await trial.call(tool, arguments)
        return result.text, result.status != "ok"

    async def _after_end(self) -> tuple[str, bool]:
        await self._ended.wait()
        return self._final_reply


async def _report_progress(context: ServerRequestContext[Any]) -> None:
    """Reports the seconds so far. The SDK sends nothing to a client that did not ask for progress."""
    for seconds in itertools.count(PROGRESS_SEC, PROGRESS_SEC):
        await asyncio.sleep(PROGRESS_SEC)
        await context.session.report_progress(seconds, message="Still working.")
