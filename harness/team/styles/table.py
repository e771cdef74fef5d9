"""Chooses a trial's style, and gathers every tool that can be granted in it."""

from dataclasses import replace

from harness.models.prompts import render
from harness.scenario.environment import Environment
from harness.scenario.folder import Folder
from harness.spec.settings import Settings
from harness.team.ceiling import Ceiling
from harness.team.styles import single, swarm, team, uniswarm
from harness.team.styles.style import ManagerSetup, Style
from harness.tools.web import tools as web
from sandbox.grant import Grant

STYLES = {"team": team.STYLE, "swarm": swarm.STYLE, "uniswarm": uniswarm.STYLE, "single": single.STYLE}


def style_of(environment: Environment, settings: Settings) -> Style:
    style = STYLES["single" if settings.is_alone else settings.style or environment.style]
    if not settings.members:
        return style
    # A manager that merges its members' answers holds nothing. It keeps their style for its ceiling.
    return replace(
        style,
        grant=lambda environment, ceiling: Grant(),
        set_up=lambda *_: ManagerSetup(render("ensemble/combiner"), ()),
    )


def ceiling_of(environment: Environment, settings: Settings) -> Ceiling:
    """The one place where tools enter a trial, so that policies, scores and the audit cover them all."""
    # A task has the tools of its benchmark, and no others.
    of_web = web.configured(settings.web) if isinstance(environment, Folder) else []
    tools = *of_web, *style_of(environment, settings).more_tools(settings), *environment.host_tools
    own = {tool.name: tool for tool in tools}
    paths = environment.scenario.manager.ceiling
    grant = Grant(tools=(*environment.sandbox_tools, *own), read=paths.read, write=paths.write)
    writing = {*environment.writing_tools, *(name for name, tool in own.items() if tool.writes)}
    return Ceiling(grant, frozenset(writing.intersection(grant.tools)), own, environment.unpacks_to)
