"""A trial's team, for agents whose loop runs outside the harness.

An adapter says what its program does: it starts a subagent, calls a tool, or calls a model. The grants,
sandboxes, budget and record are the same as for our own loop.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from harness.base.errors import BudgetSpent, RunBudgetSpent
from harness.base.interrupts import cancel_once
from harness.base.text import paragraphs
from harness.models.base import Reply, ToolCall, ToolSchema
from harness.record import events
from harness.record.events import MAIN_SESSION, MANAGER, STOPPED
from harness.run.agents.briefing import briefing, denial_note
from harness.team.agent import FinalReply, Session
from harness.team.ceiling import Refused
from harness.team.styles.own_agent import DELEGATING
from harness.team.subagent import SubagentRun
from harness.team.team import derived_id
from harness.tools.sandboxed import sandbox_tools
from harness.tools.tool import ToolOutcome
from harness.tools.toolbox import Toolbox
from harness.trial import Trial
from sandbox.grant import Grant

T = TypeVar("T")
Work = Callable[[str], Awaitable[FinalReply]]
"""Has the program work on one round's prompt. Cancelling it stops the program."""
NoteReply = Callable[[Reply, str], None]
"""Records a model's reply, and the model's name."""


class OutsideAgent:
    """The main agent, or one subagent. It can call tools only while it is running."""

    def __init__(self, team: "OutsideTeam", session: Session, toolbox: Toolbox | None = None) -> None:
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
        if note := denial_note(request.name, outcome, self.grant, self._team.settings):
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
        fields = {"cause": cause, "wait_sec": wait_sec}
        self._session.log.write(events.ModelRetried.model_validate(self._who | fields))

    @asynccontextmanager
    async def model_call(self) -> AsyncIterator[NoteReply]:
        """Wraps one call to a model. If a budget is spent, it ends the round and raises, before the call."""
        session, started = self._session, time.monotonic()

        def note(reply: Reply, model: str) -> None:
            session.turns, self._calls_in_turn = session.turns + 1, count()
            size, seconds = reply.usage.input_tokens, time.monotonic() - started
            fields = {"turn": session.turns, "reply": reply, "duration_sec": seconds, "model": model}
            context = {"context": (size, size + reply.usage.output_tokens)}
            session.log.write(events.ModelReplied.model_validate(self._who | fields | context))
            session.tracker.spending.add(reply)

        try:
            session.tracker.take_turn()
            async with session.admit():
                yield note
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


class OutsideTeam:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.settings = trial, trial.team.settings
        ceiling, perceives = trial.team.ceiling, trial.manager.model_role.perceives
        built_in = sandbox_tools(ceiling.grant, perceives, False, lambda modality: [])
        self.tools = [tool.schema for tool in (*built_in, *ceiling.host_tools.values())]
        """Every tool that some agent may hold."""
        own = replace(trial.tools, tools=[each for each in trial.tools.tools if each.name not in DELEGATING])
        self.manager = OutsideAgent(self, trial.team.new_session(trial.manager, MAIN_SESSION), own)
        self.subagents: list[OutsideAgent] = []
        self.starting: dict[str, tuple[OutsideAgent, asyncio.Event]] = {}
        self._delegations = count(1)
        self._ended: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        trial.team.work = self._work

    async def start(
        self, type: str, prompt: str, tools: Collection[str], instructions: str = "", **paths: Sequence[str]
    ) -> OutsideAgent:
        """Creates a subagent and starts its first run, or raises `Refused`.

        It gets those of `tools` that the ceiling has, and all the paths and hosts that they can use.
        `paths` replaces these, by CreateSubagent's names. The policy's rule for its `type` narrows it all.
        """
        self.require_round()
        team, most = self.trial.team, self.trial.team.ceiling.grant
        granted = [name for name in most.tools if name in tools]
        can_write = any(name in {*team.ceiling.writing_tools, "Bash"} for name in granted)
        widest = {"accessible_paths": most.readable, "writable_paths": most.write if can_write else ()}
        widest |= {"hosts": most.hosts} if most.hosts and "Bash" in granted else {}
        wanted = {name: list(each) for name, each in (widest | paths).items()}
        call = self._next_delegation()
        arguments = {"name": type, "system_prompt": instructions, "tools": granted, **wanted}
        outcome = await self.trial.call(ToolCall(id="", name="CreateSubagent", arguments=arguments), call)
        if not (subagent := team.subagents.get(derived_id("sub", call))):
            raise Refused(outcome.text.removeprefix(str(Refused())).strip())
        session = derived_id("sess", call)
        subagent.sessions[session] = team.new_session(subagent.agent, session)
        self.subagents.append(agent := OutsideAgent(self, subagent.sessions[session]))
        await agent.run(prompt)
        return agent

    def require_round(self) -> None:
        if not self.trial.round:
            raise Refused("No round is under way.", outcome="nothing was run")

    async def delegate(self, tool: str, arguments: dict[str, Any]) -> ToolOutcome:
        return await self.trial.call(ToolCall(id="", name=tool, arguments=arguments), self._next_delegation())

    @property
    def has_ended(self) -> bool:
        return self._ended.done()

    def end(self, cause: BaseException) -> None:
        """Stops the program. `BudgetSpent` fails the round, and any other cause is raised as a fault."""
        if not self._ended.done():
            self._ended.set_result(cause)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Runs work in a task of its own, whose fault ends the trial and cannot be caught by a server."""

        def on_done(task: asyncio.Task[T]) -> None:
            if not task.cancelled() and (fault := task.exception()):
                self.end(fault)

        (task := asyncio.create_task(work)).add_done_callback(on_done)
        return task

    async def play_round(self, prompt: str, work: Work) -> FinalReply:
        """Waits for the program's work on a round, within the budget. Then it stops every subagent."""
        self.manager.prompted(prompt)
        task, tracker = asyncio.ensure_future(work(prompt)), self.trial.team.tracker
        try:
            racing: list[asyncio.Future[Any]] = [task, self._ended]
            await tracker.wait(asyncio.wait(racing, return_when="FIRST_COMPLETED"), tracker.seconds_left)
        finally:
            is_done = task.done()
            task.cancel()
            await asyncio.wait([task])
            await self.stop_all()
        fault = None if task.cancelled() else task.exception()
        if self._ended.done() and not isinstance(cause := self._ended.result(), BudgetSpent):
            raise cause
        if self._ended.done():
            return FinalReply("", str(self._ended.result()))
        if not is_done:
            return FinalReply("", f"the team has used its budget of {tracker.budget.seconds:,.10g} seconds")
        if fault:
            raise fault
        return task.result()

    async def stop_all(self) -> None:
        await asyncio.gather(self.manager.cancel_calls(), *(agent.stop() for agent in self.subagents))

    def _next_delegation(self) -> str:
        """An id for a call that the harness makes on the main agent's behalf."""
        return f"{MANAGER}/{MAIN_SESSION}/0.d{next(self._delegations)}"

    async def _work(self, session: Session, run: SubagentRun, toolbox: Toolbox, _: object) -> FinalReply:
        agent, is_ready = self.starting.pop(session.agent.id)
        agent.prompted(run.prompt)
        return await agent.work(toolbox, is_ready)
