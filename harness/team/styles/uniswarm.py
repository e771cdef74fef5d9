"""The UniSwarm style: the manager's only tool is `swarm_run`, which runs a batch of subagents."""

import asyncio
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import Field

from harness.base.frozen import Frozen
from harness.base.text import paragraphs
from harness.models.prompts import render
from harness.record import faults
from harness.team.agent import Agent
from harness.team.ceiling import CreateSubagent, Refused
from harness.team.offered import without
from harness.team.styles.batch import Entry, Slot, resolve
from harness.team.styles.delegation import grant_hints
from harness.team.styles.style import ManagerSetup, Style, grantable
from harness.team.subagent import SubagentRun
from harness.team.team import Team, derived_id
from harness.tools import research
from harness.tools.tool import Tool, ToolContext, ToolOutcome, parameters_of
from sandbox.grant import Grant

NAME = "swarm_run"
_READERS, _WRITERS = ("Read", "Grep", "Glob"), ("Write", "Edit")


class SwarmRun(Frozen):
    shared_context: str = Field("", description="Sent to every subagent of this batch, before its task.")
    agents: list[Any] = Field(min_length=1)
    """Each entry is validated separately, so that a malformed one does not fail the others."""


class EntryResult(NamedTuple):
    status: Literal["completed", "failed", "rejected"]
    """A rejected entry never ran."""
    text: str
    received: Sequence[str] = ()
    grant: str = ""
    fault: Exception | None = None


class Swarm:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._runs: dict[str, asyncio.Task[EntryResult]] = {}
        """The run of each entry in the whole trial, by agent_id."""

    def tool(self) -> Tool:
        choices = grant_hints(self._team.ceiling, self._team.settings.pool.workers)
        hints = {
            "agents": {"items": parameters_of(without(Entry, self._team.ceiling.hidden_arguments), choices)}
        }
        return Tool(NAME, render(f"uniswarm/{NAME}"), SwarmRun, self._run_batch, hints)

    async def _run_batch(self, batch: SwarmRun, context: ToolContext) -> ToolOutcome:
        team, earlier_fault = self._team, self._team.fault
        taken = {id for id, run in self._runs.items() if not run.done() or run.result().status != "rejected"}
        slots, tasks = resolve(batch.agents, list(self._runs), taken, team.ceiling.hidden_arguments), []
        # A copy, so a later batch that reuses an id cannot change it. It is complete before any task starts.
        runs = dict(self._runs)
        try:
            async with asyncio.TaskGroup() as group:
                for index, slot in enumerate(slots):
                    work = self._run(slot, runs, batch.shared_context, f"{context.call}/{index}")
                    tasks.append(group.create_task(work))
                    if slot.id:
                        runs[slot.id] = self._runs[slot.id] = tasks[-1]
        except BaseException:  # a stopped entry has no result to be read later
            self._runs = {id: run for id, run in self._runs.items() if run not in tasks}
            raise
        results = [task.result() for task in tasks]
        if fault := next(filter(None, (result.fault for result in results)), None):
            if earlier_fault:  # a second fault is unlikely to be transient, so the trial ends as errored
                raise fault
            team.fault = fault
        text = render("uniswarm/results", results=list(zip(slots, results, strict=True)))
        return ToolOutcome(text, "ok" if any(each.status == "completed" for each in results) else "error")

    async def _run(
        self, slot: Slot, runs: dict[str, asyncio.Task[EntryResult]], context: str, call: str
    ) -> EntryResult:
        if not (entry := slot.entry):
            return EntryResult("rejected", slot.problem)
        reports = {}
        for id in slot.waits_for:
            if (result := await asyncio.shield(runs[id])).status == "completed":
                reports[id] = result.text
            elif id in entry.depends_on:
                fate = "failed" if result.status == "failed" else "was rejected"
                return EntryResult("rejected", f"It depends on '{id}', which {fate} and so has no report.")
        try:
            subagent = self._team.create(self._request(entry), call)
            held = self._team.admit_run(subagent, None, call)
        except Refused as refusal:
            return EntryResult("rejected", str(refusal))
        prompt = render("uniswarm/task", context=context, reports=reports, task=entry.task)
        ran = EntryResult("failed", "", tuple(reports), subagent.describe())
        try:
            run = SubagentRun(call, derived_id("sess", call), prompt, held=held)
            final = await self._team.run(subagent, run)
        except Exception as fault:
            if faults.end_event(fault).status != "errored":
                raise
            return ran._replace(text="It crashed, because its provider or its sandbox failed.", fault=fault)
        if final.limit:
            return ran._replace(text=f"It was cut off: {final.limit}.")
        if final.truncated:
            return ran._replace(text=paragraphs("It gave no whole report.", final.reply))
        return ran._replace(status="completed", text=final.reply)

    def _request(self, entry: Entry) -> CreateSubagent:
        instructions = entry.system_prompt.strip() or render("uniswarm/role")
        tools = self._default_tools(entry) if entry.tools is None else entry.tools
        given = entry.model_dump(exclude={"agent_id", "task", "system_prompt", "depends_on", "tools"})
        return CreateSubagent(name=entry.agent_id, system_prompt=instructions, tools=tools, **given)

    def _default_tools(self, entry: Entry) -> list[str]:
        """File tools for an entry with paths, or else research tools. By default none has files and web."""
        wanted = _READERS + _WRITERS if entry.writable_paths else _READERS if entry.accessible_paths else ()
        return self._grantable(wanted) or self._grantable(research.NAMES)

    def _grantable(self, tools: Sequence[str]) -> list[str]:
        return [tool for tool in tools if tool in self._team.ceiling.grant.tools]


def _set_up(team: Team, manager: Agent, own_tools: Sequence[Tool]) -> ManagerSetup:
    defaults = [tool for tool in research.NAMES if tool in team.ceiling.grant.tools]
    return render("uniswarm/manager", research=defaults, **grantable(team)), [Swarm(team).tool()]


STYLE = Style(
    lambda environment, ceiling: Grant(), _set_up, lambda settings: research.research_tools(settings.web)
)
