"""The subagents of a trial. Every style creates them with `Team.create` and runs them with `Team.run`."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from harness.base.errors import ProviderRefused
from harness.base.text import paragraphs
from harness.models.base import Model, ToolCall
from harness.models.prompts import render
from harness.record import events
from harness.record.events import MAIN_SESSION, MANAGER, STOPPED, AccessRequested
from harness.record.log import Log
from harness.spec.policy import Policy
from harness.spec.settings import Settings
from harness.team import access_request
from harness.team.agent import Agent, FinalReply, Session
from harness.team.amendment import Narrowing
from harness.team.background import Background
from harness.team.budget import BudgetTracker
from harness.team.ceiling import Ceiling, CreateSubagent, Refused
from harness.team.context import Context
from harness.team.hooks import Hooks
from harness.team.idle_barrier import IdleBarrier
from harness.team.proxies import proxy_factory
from harness.team.subagent import Paused, Subagent, SubagentRun
from harness.team.subagent_grant import RunGrant, SubagentGrant, refusals_recorded
from harness.tools.sandboxed import sandbox_tools
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from harness.tools.toolbox import Toolbox
from sandbox import tree
from sandbox.grant import Grant
from sandbox.holes import require_enforceable
from sandbox.running import Extras
from sandbox.sandbox import Sandbox
from sandbox.tools import REQUESTS
from sandbox.workspace import Workspace
from scoring.modality import Modality

_DEFAULT_INSTRUCTIONS = "You are a careful assistant. Do the task that your manager gives you."
_STRUCTURE_REMINDERS = 2

SubagentWork = Callable[[Session, SubagentRun, Toolbox, list[AccessRequested]], Awaitable[FinalReply]]


def derived_id(prefix: str, call: str) -> str:
    """An id for something that a call makes. It is a hash of the call's id, so a replay gets the same one."""
    return f"{prefix}_{hashlib.sha256(call.encode(errors='backslashreplace')).hexdigest()[:8]}"


class Team:
    """What a trial's agents share: the workspace, the budget, the record and the background tasks."""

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
        self.runs_left: int | None = None
        """How many more subagent runs the round allows, if it has a limit."""
        self.fault: Exception | None = None
        """A fault that the manager was allowed to work past. It errors the trial at the end of the round."""
        self.takes_requests = False
        """Whether subagents get RequestAccess. A style sets it if its manager can answer."""
        self.work: SubagentWork = self._work_in_our_loop
        """Does one run's work. For the user's own agent, it is replaced."""
        self._sandbox_slots = asyncio.Semaphore(settings.budget.sandboxes)
        """Waiting for a slot cannot deadlock, because subagents start no subagents."""
        self._models, self.workspace, self._hooks = models, workspace, hooks
        self._policies = [*filter(None, [settings.policy]), *hooks.policies]
        self.gateway_url = ""
        """Where an agent command's model calls go, while it runs."""
        self._new_proxy = proxy_factory(
            settings, ceiling.grant, log.path.parent, hooks, lambda: self.gateway_url
        )
        self._managers_tools: Toolbox | None = None
        self._lost_processes: set[tuple[str, str]] = set()
        """The (agent, session) pairs that have not yet been told that their processes were killed."""

    def create(self, request: CreateSubagent, call: str) -> Subagent:
        """Creates a subagent, or raises `Refused`. It never waits, so the same turn can run the subagent."""
        workers, name, root = self.settings.pool.workers, request.name, self.workspace.root
        key = request.model_key or ("llm" if "llm" in workers else next(iter(workers)))
        id, paths = derived_id("sub", call), (*request.accessible_paths, *(request.writable_paths or ()))
        with refusals_recorded(self.log, call, name, paths, None, "nothing was created"):
            if len(self.subagents) >= self.settings.budget.subagents:
                raise Refused(f"The budget of {self.settings.budget.subagents} subagents is used. Reuse one.")
            asked = self.ceiling.grant_for(request, key, workers, root)
            roles = [(policy, self._role(policy, id, request, asked)) for policy in self._policies]
            under_policies = partial(self._under_policies, name, roles)
            require_enforceable(self.workspace, grant := under_policies(asked))
        role = next(filter(None, (role for _, role in roles)), None)
        instructions = request.system_prompt.strip() or _DEFAULT_INSTRUCTIONS
        agent = Agent(id, name, self._models[key], workers[key], grant, "", instructions)
        own = SubagentGrant(id, name, asked, grant, under_policies, self.ceiling, self.workspace, self.log)
        subagent = self.subagents[id] = Subagent(agent, key, role, own)
        wider = None if asked == grant else asked
        self.log.write(
            events.SubagentCreated(
                agent=id, call=call, name=name, model_key=key, grant=grant, asked=wider, role=role
            )
        )
        own.record_files(grant, "created")
        return subagent

    def _role(self, policy: Policy, agent: str, request: CreateSubagent, asked: Grant) -> str | None:
        """A new subagent's role under a policy. It keeps the role when its grant changes."""
        if not policy.roles:
            return None
        role = request.role if policy is self.settings.policy else self._hooks.role_under(policy, agent)
        if role:
            return role
        files = self._files() if policy.has_patterns else self.workspace.listed
        return (
            policy.role_of_type(request.name, files) if self.settings.agent else policy.role_for(asked, files)
        )

    def _under_policies(self, name: str, roles: Iterable[tuple[Policy, str | None]], grant: Grant) -> Grant:
        for policy, role in roles:
            needs_files = any(rule.needs_files for rule in policy.rules_for(name, role))
            grant = policy.narrow(grant, name, role, self._files() if needs_files else ())
        return grant

    def _files(self) -> set[str]:
        """Patterns are tried on all that is there now, with what agents made and what the set-up built."""
        return set(self.workspace.witness.keeping_up(tree.files(self.workspace.root, ["."])))

    async def wait_for_turn(self, step: str) -> None:
        """In a replay, waits for all that came before this step in the record."""
        if self._hooks.before_call:
            await self._hooks.before_call(step)

    def find(self, id_or_name: str) -> Subagent | None:
        """Looks up a subagent. If several have the same name, it returns the newest."""
        named = (each for each in reversed(self.subagents.values()) if each.agent.name == id_or_name)
        return self.subagents.get(id_or_name) or next(named, None)

    def admit_run(self, subagent: Subagent, narrowing: Narrowing | None, call: str) -> RunGrant:
        """Fixes what a run will hold, or raises `Refused`. A refused run does not count against the round."""
        if self.runs_left == 0:
            agent = subagent.agent
            with refusals_recorded(self.log, call, agent.name, (), agent.id, "nothing was run"):
                raise Refused("This round allows no more subagent runs. Finish it with what you know.")
        held = subagent.grant.for_run(narrowing, call)
        if self.runs_left:
            self.runs_left -= 1
        return held

    async def run(self, subagent: Subagent, run: SubagentRun) -> FinalReply:
        """Runs a subagent on one prompt, in a new sandbox, as soon as its session and a slot are free."""
        held = run.held or self.admit_run(subagent, None, run.call)
        values = {"instructions": subagent.agent.instructions, "name": subagent.agent.name}
        system_prompt = render("subagent", **values, grant=held.grant, may_ask=self.takes_requests)
        agent = replace(subagent.agent, grant=held.grant, system_prompt=system_prompt)
        subagent.sessions.setdefault(run.session, self.new_session(agent, run.session))
        subagent.told.setdefault(run.session, held.grant)
        paused = subagent.paused.pop(run.session, None)
        if paused and not run.structure:
            run = replace(run, structure=paused.structure)
        try:
            with self.idle.manager_waiting(run.mode != "background"):
                async with subagent.busy[run.session], self._sandbox_slots:
                    with self.idle.working(agent.id, run.session):
                        return await self._run(subagent, agent, run, held, paused.requests if paused else [])
        finally:
            subagent.grant.release(held)

    async def _run(
        self,
        subagent: Subagent,
        agent: Agent,
        run: SubagentRun,
        held: RunGrant,
        answered: list[AccessRequested],
    ) -> FinalReply:
        who, grant = {"agent": agent.id, "session": run.session}, agent.grant
        requests: list[AccessRequested] = []
        async with self.open_tools(agent, run.session) as toolbox:
            subagent.grant.start(grant)
            self.log.write(
                events.SubagentStarted(
                    **who,
                    call=run.call,
                    mode=run.mode,
                    structured=bool(run.structure),
                    grant=None if grant == subagent.agent.grant else grant,
                    narrowed=held.is_narrowed,
                )
            )
            subagent.grant.record_files(grant, "started")
            before, subagent.told[run.session] = subagent.told[run.session], grant
            news = access_request.answer(answered, before, grant, self.log)
            tools = toolbox
            if self.takes_requests:
                asks = access_request.tool(self.ceiling, self.log, run.session, requests)
                tools = replace(toolbox, tools=[*toolbox.tools, asks])
            final = FinalReply("", STOPPED)  # what is recorded if the work is cancelled
            try:
                run = replace(run, prompt=paragraphs(news, run.prompt))
                final = await self.work(subagent.sessions[run.session], run, tools, requests)
            finally:
                subagent.grant.record_files(grant, "stopped")
                ending = {"reply": final.reply, "limit": final.limit, "truncated": final.truncated}
                self.log.write(events.SubagentStopped.model_validate(who | ending))
        if not requests:
            return final
        subagent.paused[run.session] = Paused(requests, run.structure)
        return FinalReply(access_request.for_manager(requests, agent.name, held.is_narrowed))

    async def _work_in_our_loop(
        self, session: Session, run: SubagentRun, toolbox: Toolbox, requests: list[AccessRequested]
    ) -> FinalReply:
        """Runs the agent loop. If the run has a schema and the reply is plain text, it asks again."""
        if not run.structure:
            return await session.work(run.prompt, toolbox, self.round)
        toolbox, reminder = replace(toolbox, tools=[*toolbox.tools, run.structure.tool]), render("structured")
        run.structure.given = False
        for prompt in (f"{run.prompt}\n\n{reminder}", *[reminder] * _STRUCTURE_REMINDERS):
            try:
                final = await session.work(prompt, toolbox, self.round)
            except ProviderRefused as refusal:  # the manager wrote the schema, so this counts against it
                return FinalReply("", f"its provider refused the request, perhaps for the schema: {refusal}")
            if run.structure.given or final.limit or final.truncated or requests:
                break
        return final

    def new_session(self, agent: Agent, id: str) -> Session:
        budget, role = self.settings.budget, agent.model_role
        limit = budget.manager_context if agent.id == MANAGER else budget.subagent_context
        context, admit = Context(limit, role.attachments), partial(self._hooks.admit, role.spec)
        return Session(id, agent, context, self.log, self.tracker, self.settings.retry, admit)

    @asynccontextmanager
    async def open_tools(self, agent: Agent, session_id: str) -> AsyncIterator[Toolbox]:
        """Starts a sandbox that holds only the agent's grant, and yields the tools that it was granted."""
        grant, who = agent.grant, (agent.id, session_id)
        is_main = who == (MANAGER, MAIN_SESSION)
        built_in = sandbox_tools(grant, agent.model_role.perceives, agent.id == MANAGER, self._perceivers)
        on_host = [tool for name in grant.tools if (tool := self.ceiling.host_tools.get(name))]
        used_by_host = (name for tool in on_host if not tool.stateless for name in tool.uses)
        async with self._sandbox(agent, {*grant.tools, *used_by_host}, keeps_processes=True) as sandbox:
            sandbox.background_was_killed = who in self._lost_processes
            toolbox = Toolbox(
                [*built_in, *on_host],
                ToolContext(agent.id, agent.name, grant, sandbox, partial(self.idle.wait, *who)),
                session_id,
                self.log,
                new_sandbox=partial(self._sandbox, agent),
                before_call=self._hooks.before_call,
                recorded=self._hooks.recorded,
                notifications=self.background.notifications if is_main else lambda call: "",
            )
            if is_main:
                self._managers_tools = toolbox
            yield toolbox
        self._lost_processes.discard(who)
        if sandbox.has_background or sandbox.background_was_killed:
            self._lost_processes.add(who)
        used = {"peak_memory_bytes": sandbox.meter.peak_memory_bytes, "cpu_sec": sandbox.meter.cpu_sec}
        self.log.write(events.SandboxClosed(agent=agent.id, session=session_id, **used))

    async def call_within(
        self, call: str, part: str, request: ToolCall, tool: Tool | None = None
    ) -> ToolOutcome:
        """Makes a part of the manager's `call`, with `tool` or else with one that it was granted."""
        own = self._managers_tools
        assert own, "the manager's tools are not open"
        tools, session = [tool] if tool else own.tools, derived_id("sess", call)
        toolbox = replace(own, tools=tools, session=session, notifications=lambda call: "")
        return await toolbox.call(f"{call}/{part}", request, within=call)

    def describe_tools(self) -> dict[str, str]:
        """The description of each tool that may be granted, by name."""
        own = self.ceiling.host_tools
        return {
            name: own[name].description
            if name in own
            else render(f"tools/{name}", hosts=self.ceiling.grant.hosts)
            for name in self.ceiling.grant.tools
        }

    def _sandbox(self, agent: Agent, tools: Iterable[str], keeps_processes: bool = False) -> Sandbox:
        grant = agent.grant.with_fields(tools=REQUESTS.keys() & tools)
        return Sandbox(
            self.workspace,
            grant,
            Extras(proxy=self._new_proxy(grant)),
            seconds_left=lambda: self.tracker.seconds_left,
            keeps_processes=keeps_processes,
        )

    async def _kill_processes(self) -> None:
        """Kills the manager's background processes. No other sandbox outlasts a round."""
        if self._managers_tools:
            await self._managers_tools.context.sandbox.kill_background()

    def _perceivers(self, modality: Modality) -> list[str]:
        """The model keys that can perceive this kind of media."""
        workers = {} if self.settings.is_alone else self.settings.pool.workers
        return [key for key, role in workers.items() if modality in role.perceives]
