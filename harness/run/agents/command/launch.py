"""Runs the agent command in its sandbox, and takes its model calls. A replay does the same.

The command is one call of the agent's Bash tool, which has no time limit but the budget's.
"""

import asyncio
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.responses import Response as HttpResponse
from starlette.routing import request_response

from harness.base.errors import AgentError
from harness.base.interrupts import cancel_once
from harness.base.text import one_line
from harness.models.wire import Json
from harness.record import events
from harness.run.agents.command.responses import Response
from harness.run.agents.command.screening import NotAllowed, screened, told_in
from harness.run.agents.command.upstream import Model
from harness.run.agents.gateway.request import MAX_BYTES
from harness.run.agents.loopback import serving
from harness.team.agent import FinalReply, Session
from harness.team.subagent import SubagentRun
from harness.team.team import Team
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from harness.tools.toolbox import Toolbox
from sandbox.sandbox import CallCancelled
from sandbox.tools import Bash, Exec, SandboxResult

_MAX_TASK_BYTES = 131_000  # the kernel's limit on one variable
_CALLS_AT_ONCE = 8
"""Each is counted when it ends, so this many can go past a budget."""
_MAX_REFUSALS_SHOWN = 5


class Source(Protocol):
    """Where the model's replies come from."""

    async def answer(
        self, call: str, path: str, headers: Mapping[str, str], body: Json, news: str
    ) -> Response | None:
        """None stops the program."""

    @property
    def is_spent(self) -> bool:
        """Whether it has had to refuse a call, for want of budget or of recorded replies."""


def run_command_in(team: Team, source: Source) -> list[SandboxResult]:
    """Makes the Bash tool of the team's subagent launch a program. The list gets each launch's result."""
    work, results = team.work, list[SandboxResult]()

    async def with_launch(
        session: Session, run: SubagentRun, toolbox: Toolbox, requests: list[events.AccessRequested]
    ) -> FinalReply:
        async def launch(request: Bash, context: ToolContext) -> ToolOutcome:
            results.append(
                result := await _Launch(team, source, context, session.id).run(request, run.prompt)
            )
            if result.timed_out:  # how far it got was chance, as for any call that is cancelled
                raise CallCancelled(result)
            return ToolOutcome(result.text, result.status, result.touches, busy_sec=result.duration_sec)

        tools: list[Tool] = [replace(each, run=launch) for each in toolbox.tools if each.name == "Bash"]
        return await work(session, run, replace(toolbox, tools=tools), requests)

    team.work = with_launch
    return results


class _Launch:
    def __init__(self, team: Team, source: Source, context: ToolContext, session: str) -> None:
        self._team, self._source, self._context, self._session = team, source, context, session
        program = team.settings.agent
        self._model = Model(program.model) if program and program.model else None
        self._task = asyncio.current_task()
        self._slots, self._calls = asyncio.Semaphore(_CALLS_AT_ONCE), set[asyncio.Task[Response | None]]()
        self._refusals: dict[str, None] = {}
        self._told: set[str] = set()
        self._last_news, self._is_over = "", False

    async def run(self, request: Bash, task: str) -> SandboxResult:
        if "\0" in task or len(task.encode(errors="replace")) > _MAX_TASK_BYTES:
            raise AgentError("The task does not fit in $HARNESS_TASK: it is over 128 KB, or has a NUL.")
        variables = {"HARNESS_TASK": task, **(self._model.variables if self._model else {})}
        argv = ("env", *map("=".join, variables.items()), "bash", "-c", "--", request.command)
        async with serving(request_response(self._serve)) as self._team.gateway_url:
            try:
                context = self._context
                result = await context.sandbox.call(Exec(argv=argv, timeout_sec=math.inf), label=context.call)
                self._is_over = True
                if self._calls and not result.timed_out:  # so that leaving early saves no tokens
                    await asyncio.wait(self._calls)
            except asyncio.CancelledError as cancelled:
                if isinstance(cancelled, CallCancelled):
                    result = cancelled.result
                elif not self._is_over:
                    raise
                # A replay stops it at the same model call, so such a result can be compared.
                if not self._source.is_spent:
                    raise CallCancelled(result) from None
            finally:
                self._is_over = True
                for call in self._calls:
                    call.cancel()
        notes = [f"[{each}]" for each in self._refusals][:_MAX_REFUSALS_SHOWN]
        return result.model_copy(update={"text": "\n".join([result.text, *notes])})

    async def _serve(self, request: Request) -> HttpResponse:
        """A reply is passed on once it is whole, so a program cannot hang up before its usage is known."""
        try:
            path, body = await self._read(request)
        except NotAllowed as why:
            self._refusals[message := f"The harness's proxy refused a request: {why}."] = None
            error = {"type": "permission_error", "message": message}
            return JSONResponse({"type": "error", "error": error}, 403)
        self._calls.add(call := asyncio.create_task(self._ask(path, request.headers, body)))
        call.add_done_callback(self._calls.remove)
        if response := await call:
            return HttpResponse(response.body, response.status, media_type=response.content_type)
        if self._task and not self._is_over:
            cancel_once(self._task)
        await request.receive()  # it is given no error to act on, and hangs up when it is killed
        return HttpResponse(status_code=503)

    async def _read(self, request: Request) -> tuple[str, Json]:
        path = request.scope["path"].removeprefix(request.scope["root_path"])
        if not self._model:
            raise NotAllowed("the run has no model")
        endpoint, allowed = path.removeprefix("/v1"), self._model.endpoints
        if request.method != "POST" or endpoint not in allowed:
            only = " or ".join(f"/v1{each}" for each in allowed)
            raise NotAllowed(f"it is for {one_line(path, 80)}, and this model takes only POST {only}")
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_BYTES:
                raise NotAllowed(f"it is over {MAX_BYTES >> 20} MiB")
        return endpoint, screened(bytes(content), self._model.name)

    async def _ask(self, path: str, headers: Mapping[str, str], body: Json) -> Response | None:
        async with self._slots:
            if self._is_over:
                return None
            earlier, latest = told_in(body)
            if unseen := [text for text in earlier if text not in self._told]:
                self._record("\n".join(unseen))
            self._told.update(earlier, latest)
            if (news := "\n".join(latest)) != self._last_news:  # else it is a retry
                self._record(news)
                self._last_news = news
            return await self._source.answer(self._context.call, path, headers, body, news)

    def _record(self, text: str) -> None:
        """A replay compares these texts."""
        self._team.log.write(events.Prompted(agent=self._context.agent, session=self._session, text=text))
