"""A trial's team, for agents whose loop runs outside the harness.

An adapter says what its program does: it starts a subagent, calls a tool, or calls a model. The grants,
sandboxes, budget and record are the same as for our own loop.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from harness.base.errors import AgentError, BudgetSpent, ProviderError
from harness.models.base import ToolCall
from harness.record.events import MAIN_SESSION, ON_BEHALF
from harness.run.agents.outside_agent import OutsideAgent
from harness.team.agent import FinalReply, Session
from harness.team.ceiling import Refused
from harness.team.styles.own_agent import DELEGATING
from harness.team.subagent import SubagentRun
from harness.team.team import derived_id
from harness.tools.sandboxed import sandbox_tools
from harness.tools.tool import ToolOutcome
from harness.tools.toolbox import Toolbox
from harness.trial import Trial

HUNG_AFTER_SEC = 300

T = TypeVar("T")
Work = Callable[[str], Awaitable[FinalReply]]
"""Has the program work on one round's prompt. Cancelling it stops the program."""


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
        self.has_reply = False
        """Whether any model has replied in this trial."""
        self.outage: str | None = None
        """How the provider last failed, until a model replies again."""
        self.unanswered_since: float | None = None
        """When the first model call began, of those since the last reply."""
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
            return self._out_of_budget(str(self._ended.result()))
        if not is_done:
            return self.out_of_time()
        if fault:
            raise fault
        return task.result()

    def out_of_time(self) -> FinalReply:
        seconds = f"{self.settings.budget.seconds:,.10g} seconds"
        if self.settings.uses_gateway and not (self.has_reply or self.outage or self.settings.is_interactive):
            raise AgentError(f"No model had replied to it when its budget of {seconds} ran out.")
        if (since := self.unanswered_since) and time.monotonic() - since > HUNG_AFTER_SEC:
            self.outage = self.outage or f"no reply in {HUNG_AFTER_SEC} s"
        return self._out_of_budget(f"the team has used its budget of {seconds}")

    def _out_of_budget(self, cause: str) -> FinalReply:
        """Fails the round, unless the budget went on retries, for which the model is not to blame."""
        if self.outage:
            raise ProviderError(f"the agent's last call got {self.outage}, and then {cause}")
        return FinalReply("", cause)

    async def stop_all(self) -> None:
        await asyncio.gather(self.manager.cancel_calls(), *(agent.stop() for agent in self.subagents))

    def _next_delegation(self) -> str:
        """An id for a call that the harness makes on the main agent's behalf."""
        return f"{ON_BEHALF}{next(self._delegations)}"

    async def _work(self, session: Session, run: SubagentRun, toolbox: Toolbox, _: object) -> FinalReply:
        agent, is_ready = self.starting.pop(session.agent.id)
        agent.prompted(run.prompt)
        return await agent.work(toolbox, is_ready)
