"""Chooses a trial's style, and gathers every tool that can be granted in it."""

import re
from collections.abc import Mapping, Sequence

from harness.base.errors import InputError
from harness.models.prompts import render
from harness.scenario.environment import Environment
from harness.scenario.folder import Folder
from harness.scenario.generated.sample import GeneratedSample
from harness.spec.settings import Settings
from harness.team.ceiling import Ceiling
from harness.team.styles import own_agent, single, swarm, team, uniswarm
from harness.team.styles.style import Style
from harness.tools import structured
from harness.tools.own.table import own_tools
from harness.tools.tool import Run, Tool
from harness.tools.web import tools as web
from sandbox.grant import Grant
from sandbox.tools import REQUESTS

STYLES = {"team": team.STYLE, "swarm": swarm.STYLE, "uniswarm": uniswarm.STYLE, "single": single.STYLE}
_BUILT_IN = {*REQUESTS, "CreateSubagent", "RunSubagent", "ListSubagents", "InspectSubagent", "Workflow"}
_BUILT_IN |= {"AmendGrant", "ListPaths", "RequestAccess"}
_BUILT_IN |= {uniswarm.NAME, structured.NAME}


def style_of(environment: Environment, settings: Settings) -> Style:
    if settings.agent:
        return own_agent.NO_MAIN_AGENT if settings.agent.kind in ("command", "framework") else own_agent.STYLE
    style = STYLES["single" if settings.is_alone else settings.style or environment.style]
    if not settings.members:
        return style
    # A manager that only merges its members' answers gets no tools. Their style still gives its ceiling.
    return Style(lambda *_: Grant(), lambda *_: (render("ensemble/combiner"), ()), style.more_tools)


def takes_own_tools(environment: Environment) -> bool:
    """A graded task has the tools of its benchmark, and no others."""
    return isinstance(environment, Folder | GeneratedSample) or not environment.is_graded


def ceiling_of(
    environment: Environment, settings: Settings, started: Mapping[str, Run] | None = None
) -> Ceiling:
    """Builds the ceiling. Every tool enters a trial here, so policies, scores and the audit cover it.

    `started` runs the user's host tools. Without it, they can be granted but not called.
    """
    _check_names(environment, environment.host_tools, "the task's")
    # A task has the tools of its benchmark, and no others.
    of_web = web.configured(settings.web) if isinstance(environment, Folder | GeneratedSample) else []
    tools = *of_web, *style_of(environment, settings).more_tools(settings), *environment.host_tools
    own = {tool.name: tool for tool in tools}
    of_user = (
        own_tools(settings.commands, settings.host_tools, started) if takes_own_tools(environment) else []
    )
    _check_names(environment, [*own.values(), *of_user], "your")
    own |= {tool.name: tool for tool in of_user}
    paths = environment.scenario.manager.ceiling
    hosts = (*paths.hosts, *settings.allowed_hosts)
    grant = Grant(tools=(*environment.sandbox_tools, *own), read=paths.read, write=paths.write, hosts=hosts)
    writing = {*environment.writing_tools, *(name for name, tool in own.items() if tool.writes)}
    writers, unpacks_to = frozenset(writing.intersection(grant.tools)), environment.unpacks_to
    is_amendable = (settings.grants or environment.grants) == "amendable" and not settings.agent
    return Ceiling(grant, writers, own, unpacks_to, settings.policy, is_amendable)


def name_problem(name: str) -> str | None:
    """Why a tool cannot have this name. Under a built-in tool's, it would replace that tool unnoticed."""
    if name in _BUILT_IN:
        return "a built-in tool has that name"
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        return "providers take only letters, digits, _ and -, and at most 64 of them"
    return None


def _check_names(environment: Environment, tools: Sequence[Tool], whose: str) -> None:
    names = [tool.name for tool in tools]
    for name in names:
        if problem := name_problem(name) or (names.count(name) > 1 and "two tools have that name"):
            raise InputError(f"{environment.scenario.id}: rename {whose} tool '{name}': {problem}.")
