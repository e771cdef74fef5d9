"""The one way to create a subagent, and the one way to run it."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from harness.base.errors import ProviderRefused
from harness.models.base import Model
from harness.models.prompts import render
from harness.record import events
from harness.record.events import MAIN_SESSION, MANAGER, STOPPED, Mode
from harness.record.log import Log
from harness.spec.settings import Settings
from harness.team.agent import Agent, FinalReply, Session
from harness.team.background import Background
from harness.team.budget import BudgetTracker
from harness.team.ceiling import Ceiling, Refused, SubagentRequest, require_mountable
from harness.team.context import Context
from harness.team.hooks import Hooks
from harness.team.idle_barrier import IdleBarrier
from harness.tools.sandboxed import sandbox_tools
from harness.tools.structured import StructuredReply
from harness.tools.tool import ToolContext
from harness.tools.toolbox import Toolbox
from sandbox.grant import topmost
from sandbox.sandbox import Sandbox
from sandbox.tools import REQUESTS
from sandbox.workspace import Workspace
from scoring.modality import Modality

_STRUCTURE_REMINDERS = 2


def derived_id(prefix: str, call: str) -> str:
    """An id follows from the call that made it, so a replay gets the same one."""
    return f"{prefix}_{hashlib.sha256(call.encode(errors='backslashreplace')).hexdigest()[:8]}"


@dataclass
class Subagent:
    agent: Agent
    model_key: str
    sessions: dict[str, Session] = field(default_factory=dict)
    busy: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """By session."""
    listed: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Job:
    """One run of a subagent. An unknown `session` starts one."""

    call: str
    session: str
    prompt: str
    mode: Mode = "foreground"
    structure: StructuredReply | None = None


class Team:
    def __init__(
        self,
        settings: Settings,
        models: Mapping[str, Model],
        ceiling: Ceiling,
        workspace: Workspace,
        log: Log,
        hooks: Hooks,
    ) -> None:
        self.settings, self.ceiling, self.log = settings, ceiling, log
        self.tracker = BudgetTracker(settings.budget)
        self.background = Background(log, self.tracker, self._kill_processes)
        self.subagents: dict[str, Subagent] = {}
        self.round, self.idle = "", IdleBarrier()
        self.fault: Exception | None = None
        """One that a style has let the manager work past. It errors the trial when the round is submitted."""
        self.sandbox_slots = asyncio.Semaphore(settings.budget.sandboxes)
        """Subagents start no others, so a slot is always freed."""
        self._models, self._workspace = models, workspace
        self._policies = [*filter(None, [settings.policy]), *hooks.policies]
        self._hooks = hooks
        self._managers_sandbox: Sandbox | None = None
        self._lost_processes: set[tuple[str, str]] = set()
        """The agents and sessions that have yet to hear that their background processes were killed."""

    def create(self, request: SubagentRequest, call: str) -> Subagent:
        """Raises `Refused`. It never waits, so the subagent can be run in the same turn."""
        seats = self.settings.pool.workers
        request = replace(
            request, model_key=request.model_key or ("llm" if "llm" in seats else next(iter(seats)))
        )
        try:
            if len(self.subagents) >= self.settings.budget.subagents:
                raise Refused(f"The budget of {self.settings.budget.subagents} subagents is used. Reuse one.")
            grant = asked = self.ceiling.grant_for(request, seats, self._workspace.root)
            for policy in self._policies:
                grant = policy.narrow(request.name, grant)
            require_mountable(grant, self._workspace.root)
        except Refused as refusal:
            paths = (*request.accessible_paths, *(request.writable_paths or ()))
            self.log.write(
                events.GrantRefused(call=call, name=request.name, causes=refusal.causes, paths=paths)
            )
            raise
        id, key = derived_id("sub", call), request.model_key
        system_prompt = render("subagent", role=request.system_prompt.strip(), name=request.name, grant=grant)
        agent = Agent(id, request.name, self._models[key], seats[key], grant, system_prompt)
        subagent = self.subagents[id] = Subagent(agent, key)
        self.log.write(
            events.SubagentCreated(
                agent=id,
                call=call,
                name=request.name,
                model_key=key,
                grant=grant,
                asked=None if asked == grant else asked,
            )
        )
        self._list_grant(subagent, "created")
        return subagent

    def find(self, id_or_name: str) -> Subagent | None:
        """Of several with one name, the newest."""
        named = (each for each in reversed(self.subagents.values()) if each.agent.name == id_or_name)
        return self.subagents.get(id_or_name) or next(named, None)

    async def run(self, subagent: Subagent, job: Job) -> FinalReply:
        subagent.sessions.setdefault(job.session, self.new_session(subagent.agent, job.session))
        with self.idle.manager_waiting(job.mode != "background"):
            async with subagent.busy[job.session], self.sandbox_slots:
                with self.idle.working(subagent.agent.id, job.session):
                    return await self._run(subagent, job)

    async def _run(self, subagent: Subagent, job: Job) -> FinalReply:
        agent, session, final = subagent.agent, subagent.sessions[job.session], FinalReply("", STOPPED)
        async with self.open_tools(agent, job.session) as toolbox:
            who = {"agent": agent.id, "session": job.session}
            self.log.write(
                events.SubagentStarted(**who, call=job.call, mode=job.mode, structured=bool(job.structure))
            )
            self._list_grant(subagent, "started")
            try:
                final = await self._work(session, job, toolbox)
            finally:
                self._list_grant(subagent, "stopped")
                self.log.write(events.SubagentStopped(**who, **final._asdict()))
        return final

    def new_session(self, agent: Agent, id: str) -> Session:
        budget = self.settings.budget
        limit = budget.manager_context if agent.id == MANAGER else budget.subagent_context
        context = Context(limit, agent.model_role.attachments)
        return Session(
            id,
            agent,
            context,
            self.log,
            self.tracker,
            self.settings.retry,
            partial(self._hooks.admit, agent.model_role.spec),
        )

    @asynccontextmanager
    async def open_tools(
        self, agent: Agent, session_id: str, one_call: bool = False
    ) -> AsyncIterator[Toolbox]:
        """An agent's granted tools, in a sandbox of its own. After `one_call`, no process is kept."""
        own = [tool for name in agent.grant.tools if (tool := self.ceiling.host_tools.get(name))]
        used_by_own = (name for tool in own if not tool.stateless for name in tool.uses)
        async with self._sandbox(agent, {*agent.grant.tools, *used_by_own}, not one_call) as sandbox:
            who = agent.id, session_id
            sandbox.background_was_killed = who in self._lost_processes
            if who == (MANAGER, MAIN_SESSION):
                self._managers_sandbox = sandbox
            yield Toolbox(
                [
                    *sandbox_tools(
                        agent.grant, agent.model_role.perceives, agent.id == MANAGER, self._keys_that_perceive
                    ),
                    *own,
                ],
                ToolContext(agent.id, agent.name, agent.grant, sandbox, partial(self.idle.wait, *who)),
                session_id,
                self.log,
                new_sandbox=partial(self._sandbox, agent),
                before_call=self._hooks.before_call,
                recorded=self._hooks.recorded,
                news=self.background.notifications if who == (MANAGER, MAIN_SESSION) else None,
            )
        self._lost_processes.discard(who)
        if sandbox.has_background or sandbox.background_was_killed:
            self._lost_processes.add(who)
        used = {"peak_memory_bytes": sandbox.meter.peak_memory_bytes, "cpu_sec": sandbox.meter.cpu_sec}
        self.log.write(events.SandboxClosed(agent=agent.id, session=session_id, **used))

    def describe_tools(self) -> dict[str, str]:
        """Those that may be granted."""
        own = self.ceiling.host_tools
        return {
            name: own[name].description if name in own else render(f"tools/{name}")
            for name in self.ceiling.grant.tools
        }

    def _sandbox(self, agent: Agent, tools: Iterable[str], keeps_processes: bool = False) -> Sandbox:
        grant = agent.grant.model_copy(update={"tools": tuple(REQUESTS.keys() & tools)})
        return Sandbox(
            self._workspace,
            grant,
            seconds_left=lambda: self.tracker.seconds_left,
            keeps_processes=keeps_processes,
        )

    async def _kill_processes(self) -> None:
        """The manager's sandbox is the only one that lasts from round to round."""
        if self._managers_sandbox:
            await self._managers_sandbox.kill_background()

    async def _work(self, session: Session, job: Job, toolbox: Toolbox) -> FinalReply:
        structure = job.structure
        if not structure:
            return await session.work(job.prompt, toolbox, self.round)
        toolbox = replace(toolbox, tools=[*toolbox.tools, structure.tool])
        for prompt in (
            f"{job.prompt}\n\n{render('structured')}",
            *[render("structured")] * _STRUCTURE_REMINDERS,
        ):
            try:
                final = await session.work(prompt, toolbox, self.round)
            except ProviderRefused as refusal:  # the schema is the manager's, and so is the fault
                return FinalReply("", f"its provider refused the request, perhaps for the schema: {refusal}")
            if structure.given or final.limit or final.truncated:
                break
        return final

    def _keys_that_perceive(self, modality: Modality) -> list[str]:
        workers = {} if self.settings.is_alone else self.settings.pool.workers
        return [key for key, seat in workers.items() if modality in seat.perceives]

    def _list_grant(self, subagent: Subagent, when: Literal["created", "started", "stopped"]) -> None:
        before = subagent.listed
        now = subagent.listed = self._workspace.files_under(topmost(subagent.agent.grant.readable))
        added, removed = tuple(sorted(now - before)), tuple(sorted(before - now))
        self.log.write(events.GrantListed(agent=subagent.agent.id, when=when, added=added, removed=removed))
