"""One agent whose loop runs outside the harness: its runs, its tool calls and its model calls."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count
from typing import Any, Protocol

from harness.base.errors import BudgetSpent, RunBudgetSpent
from harness.base.interrupts import cancel_once
from harness.base.text import paragraphs
from harness.models.base import Reply, ToolCall, ToolSchema
from harness.record import events
from harness.record.events import MANAGER, STOPPED
from harness.run.agents.briefing import briefing, denial_note
from harness.team.agent import FinalReply, Session
from harness.team.ceiling import Refused
from harness.team.styles.own_agent import DELEGATING
from harness.tools.tool import ToolOutcome
from harness.tools.toolbox import Toolbox
from harness.trial import Trial
from sandbox.grant import Grant

NoteReply = Callable[[Reply, str], None]
"""Records a model's reply, and the model's name."""


class _Team(Protocol):
    """What an agent needs of its `OutsideTeam`."""

    trial: Trial
    tools: list[ToolSchema]
    starting: dict[str, tuple["OutsideAgent", asyncio.Event]]
    has_reply: bool
    outage: str | None
    unanswered_since: float | None

    def require_round(self) -> None: ...
    async def delegate(self, tool: str, arguments: dict[str, Any]) -> ToolOutcome: ...
    def end(self, cause: BaseException) -> None: ...
    def spawn(self, work: Coroutine[Any, Any, ToolOutcome]) -> asyncio.Task[ToolOutcome]: ...


class OutsideAgent:
    """The main agent, or one subagent. It can call tools only while it is running."""

    def __init__(self, team: _Team, session: Session, toolbox: Toolbox | None = None) -> None:
        self.id, self.name = session.agent.id, session.agent.name
        self._team, self._session, self._toolbox = team, session, toolbox
        self._who = {"agent": self.id, "session": session.id}
        self._calls_in_turn = count()
        self._calls: set[asyncio.Task[ToolOutcome]] = set()
        self._offered: tuple[str, tuple[ToolSchema, ...]] | None = None
        self._final: asyncio.Future[FinalReply] | None = None
        self._run: asyncio.Task[ToolOutcome] | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._toolbox and self._team.trial.round)

    @property
    def grant(self) -> Grant:
        return self._toolbox.context.grant if self._toolbox else self._session.agent.grant

    @property
    def tools(self) -> list[ToolSchema]:
        return [tool for tool in self._team.tools if tool.name in self.grant.tools]

    @property
    def briefing(self) -> str:
        """What its model should be told of its grant. The main agent is told of each type's too."""
        return briefing(self.grant, self._team.trial.team if self.id == MANAGER else None)

    async def call(self, name: str, arguments: Mapping[str, Any], id: str = "") -> ToolOutcome:
        """Calls a tool in this agent's sandbox. `id` is the program's own for the call."""
        if not (self.is_running and self._toolbox) or name in DELEGATING:
            return ToolOutcome(f"{name} was not called: this agent cannot call it now.", "ungranted")
        request = ToolCall(id=id, name=name, arguments=dict(arguments))
        task = self._team.spawn(self._call(self._toolbox, self.next_call_id(), request))
        self._calls.add(task)
        task.add_done_callback(self._calls.remove)
        try:
            await asyncio.wait([task])
        finally:
            cancel_once(task)
        if task.cancelled() or task.exception():
            return ToolOutcome("It was stopped.", "error")
        return task.result()

    async def _call(self, toolbox: Toolbox, call: str, request: ToolCall) -> ToolOutcome:
        outcome = await toolbox.call(call, request)
        if note := denial_note(request.name, outcome, self.grant, self._team.trial.team.settings):
            self._session.log.write(events.Notified(agent=self.id, call=call, text=note))
            return replace(outcome, text=paragraphs(outcome.text, note))
        return outcome

    def next_call_id(self) -> str:
        return f"{self.id}/{self._session.id}/{self._session.turns}.{next(self._calls_in_turn)}"

    def offered(self, system_prompt: str, tools: Sequence[ToolSchema]) -> None:
        """Records the system prompt and the tools that its program gives the model, if they have changed."""
        if (now := (system_prompt, tuple(tools))) != self._offered:
            self._offered, instructions = now, self._session.agent.instructions
            fields = {"system_prompt": system_prompt, "instructions": instructions, "tools": now[1]}
            self._session.log.write(events.SessionOpened.model_validate(self._who | fields))

    def prompted(self, text: str) -> None:
        if not self._offered:  # a record opens a session before its first prompt
            self.offered("", self.tools)
        self._session.log.write(events.Prompted.model_validate(self._who | {"text": text}))

    def retried(self, cause: str, wait_sec: float) -> None:
        self._team.outage = cause
        fields = {"cause": cause, "wait_sec": wait_sec}
        self._session.log.write(events.ModelRetried.model_validate(self._who | fields))

    @asynccontextmanager
    async def model_call(self) -> AsyncIterator[NoteReply]:
        """Wraps one call to a model. If a budget is spent, it ends the round and raises, before the call."""
        session, started = self._session, time.monotonic()
        replies: list[Reply] = []

        def note(reply: Reply, model: str) -> None:
            session.turns, self._calls_in_turn = session.turns + 1, count()
            size, seconds = reply.usage.input_tokens, time.monotonic() - started
            fields = {"turn": session.turns, "reply": reply, "duration_sec": seconds, "model": model}
            context = {"context": (size, size + reply.usage.output_tokens)}
            session.log.write(events.ModelReplied.model_validate(self._who | fields | context))
            session.tracker.spending.add(reply)
            replies.append(reply)

        try:
            session.tracker.take_turn()
            async with session.admit():
                self._team.unanswered_since = self._team.unanswered_since or time.monotonic()
                yield note
            if replies:  # and it was neither cut nor cancelled
                self._team.has_reply, self._team.outage, self._team.unanswered_since = True, None, None
        except (BudgetSpent, RunBudgetSpent) as error:
            self._team.end(error)
            raise

    async def run(self, prompt: str) -> None:
        """Starts a run of this subagent in a new sandbox, and returns when it can call tools."""
        await self.stop()
        self._team.require_round()
        self._final, is_ready = asyncio.get_running_loop().create_future(), asyncio.Event()
        arguments = {"subagent_id": self.id, "session_id": self._session.id, "prompt": prompt}
        self._team.starting[self.id] = self, is_ready
        self._run = self._team.spawn(self._team.delegate("RunSubagent", arguments))
        self._run.add_done_callback(lambda _: is_ready.set())
        await is_ready.wait()
        if self._run.done():
            raise Refused((await self._run).text, outcome="nothing was run")

    async def work(self, toolbox: Toolbox, is_ready: asyncio.Event) -> FinalReply:
        """Holds this subagent's sandbox open until it is stopped."""
        assert self._final
        self._toolbox = toolbox
        is_ready.set()
        try:
            return await self._final
        finally:
            self._toolbox = None
            await self.cancel_calls()

    async def stop(self, reply: FinalReply = FinalReply("", STOPPED)) -> None:  # noqa: B008 (a tuple)
        """Ends this subagent's run, if it has one, and closes its sandbox."""
        if self._final and not self._final.done():
            self._final.set_result(reply)
        if self._run:
            await asyncio.wait([self._run])

    async def cancel_calls(self) -> None:
        for task in self._calls:
            cancel_once(task)
        if self._calls:
            await asyncio.wait(self._calls)
