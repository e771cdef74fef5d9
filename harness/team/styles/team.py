"""The team style, as in ClawArena-Team: the manager has the six tools, and delegates as it likes."""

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
from harness.tools.tool import Tool, ToolContext, ToolOutcome, built_in
from sandbox.grant import Grant
from sandbox.tools import REQUESTS, Bash

_IN_BACKGROUND = (
    "Returns at once, and the output comes later as a notification. Whenever you are asked to run a command "
    "in the background, set this and leave out any & or nohup. It runs in a sandbox of its own, so for a "
    "server that you will query, use & and not this."
)
_BASH_HINTS = {"run_in_background": {"description": _IN_BACKGROUND}}


def schemas(grant: Grant, ceiling: Ceiling, model_keys: Iterable[str]) -> list[ToolSchema]:
    """The schemas that `_set_up` would give a manager whose grant has only sandbox tools."""
    own = [built_in(REQUESTS[name], unbound, _BASH_HINTS if name == "Bash" else {}) for name in grant.tools]
    return [tool.schema for tool in (*own, *delegation.declared(ceiling, model_keys), workflow.DECLARED)]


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
        pool=pool.workers,
        perceives=list(pool.manager.perceives),
    )
    tools = [_with_background(tool, team, manager) if tool.arguments is Bash else tool for tool in own_tools]
    others = {
        name: text
        for name, text in team.describe_tools().items()
        if name in team.ceiling.host_tools and name not in grant.tools
    }
    if others:
        prompt = paragraphs(prompt, render("other_tools", tools=others))
    return ManagerSetup(
        prompt, [*tools, *delegation.Delegation(team).tools(), workflow.Workflows(team, manager).tool()]
    )


def _with_background(bash: Tool, team: Team, manager: Agent) -> Tool:
    """The manager's Bash. A sandbox runs one call at a time, so a background command gets its own."""

    async def run(request: Bash, context: ToolContext) -> ToolOutcome:
        if not request.run_in_background:
            return await bash.run(request, context)
        call, arguments = context.call, {"command": request.command, "timeout": request.timeout}
        inner = ToolCall(id="", name="Bash", arguments=arguments)

        async def work() -> ToolOutcome:
            async with team.sandbox_slots:
                return await team.call_alone(manager, f"{call}/task", inner, within=call)

        return ToolOutcome(f"Started. task_id={team.background.start('bash', call, work)}")

    return replace(bash, run=run, hints=_BASH_HINTS)


STYLE = Style(_grant, _set_up)
