"""The swarm style, as in SwarmBench: the manager can only delegate."""

from collections.abc import Sequence

from harness.models.prompts import render
from harness.team.agent import Agent
from harness.team.styles import delegation
from harness.team.styles.style import ManagerSetup, Style, grantable
from harness.team.team import Team
from harness.tools.tool import Tool
from sandbox.grant import Grant


def _set_up(team: Team, manager: Agent, own_tools: Sequence[Tool]) -> ManagerSetup:
    prompt = render("swarm", own=manager.grant.tools, **grantable(team))
    return prompt, [*own_tools, *delegation.tools(team)]


STYLE = Style(lambda environment, ceiling: Grant(tools=environment.manager_tools), _set_up)
