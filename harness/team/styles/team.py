"""The team style, as in ClawArena-Team: the manager has the six tools, and delegates as it likes."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace

from harness.base.text import paragraphs
from harness.models.base import ToolCall, ToolSchema
from harness.models.prompts import render
from harness.scenario.environment import Environment
from harness.team.agent import Agent
from harness.team.ceiling import Ceiling
from harness.team.styles import delegation, workflow
from harness.team.styles.style import ManagerSetup, Style, unbound
from harness.team.team import Team
from harness.tools.shell_job import ShellJob
from harness.tools.tool import Tool, ToolContext, ToolOutcome, built_in
from sandbox.grant import Grant
from sandbox.tools import REQUESTS, Bash

_IN_BACKGROUND = (
    "Returns once the command has started, and its output comes later as a notification. Whenever you are "
    "asked to run a command in the background, set this and leave out any & or nohup. Your later commands "
    "can query a server that it starts, which is stopped at your final reply."
)
_BASH_HINTS = {"run_in_background": {"description": _IN_BACKGROUND}}


def schemas(grant: Grant, ceiling: Ceiling, model_keys: Iterable[str]) -> list[ToolSchema]:
    """The schemas that `_set_up` would give a manager whose grant has only sandbox tools."""
    own = [
        built_in(REQUESTS[name], unbound, _BASH_HINTS if name == "Bash" else {}, hosts=grant.hosts)
        for name in grant.tools
    ]
    return [
        tool.schema for tool in (*own, *delegation.declared(ceiling, model_keys), workflow.declared(ceiling))
    ]


def _grant(environment: Environment, ceiling: Grant) -> Grant:
    manager = environment.scenario.manager
    tools = (*environment.sandbox_tools, *(tool.name for tool in environment.host_tools))
    return Grant(tools=tools, read=manager.read, write=manager.write)


def _set_up(team: Team, manager: Agent, own_tools: Sequence[Tool]) -> ManagerSetup:
    grant, ceiling, pool = manager.grant, team.ceiling.grant, team.settings.pool
    prompt = render(
        "manager",
        reads=[path for path in grant.read if not grant.may_write(path)],
        writes=grant.write,
        delegates=[path for path in ceiling.read if not grant.may_read(path) and not ceiling.may_write(path)],
        delegates_writable=[path for path in ceiling.write if not grant.may_write(path)],
        is_limited=bool(team.settings.policy and team.settings.policy.manager),
        ceiling=ceiling,
        pool=pool.workers,
        changes=team.ceiling.offers_changes,
        perceives=list(pool.manager.perceives),
    )
    tools = [_with_background(tool, team) if tool.arguments is Bash else tool for tool in own_tools]
    others = {
        name: text
        for name, text in team.describe_tools().items()
        if name in team.ceiling.host_tools and name not in grant.tools
    }
    if others:
        prompt = paragraphs(prompt, render("other_tools", tools=others))
    return prompt, [*tools, *delegation.tools(team), workflow.tool(team)]


def _with_background(bash: Tool, team: Team) -> Tool:
    """The manager's Bash, which tells it by a notification when a background command ends."""

    async def run(request: Bash, context: ToolContext) -> ToolOutcome:
        if not request.run_in_background:
            return await bash.run(request, context)
        job, call, background = ShellJob(request, context), context.call, team.background
        await job.start()
        waiting = replace(bash, run=lambda *_: job.wait(lambda: background.is_finishing))
        arguments = {"command": request.command, "timeout": request.timeout}
        inner = ToolCall(id="", name="Bash", arguments=arguments)
        task = background.start("bash", call, lambda: team.call_within(call, "task", inner, waiting))
        await asyncio.sleep(0)  # a task that is stopped before it begins would not record the job's touches
        return ToolOutcome(f"Started. task_id={task}")

    return replace(bash, run=run, hints=_BASH_HINTS)


STYLE = Style(_grant, _set_up)
