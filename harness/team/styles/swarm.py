"""The swarm style, as in SwarmBench: the manager can only delegate."""

from collections.abc import Sequence

from harness.models.prompts import render
from harness.team.agent import Agent
from harness.team.styles.delegation import Delegation
from harness.team.styles.desk import Desk, Style, grantable
from harness.team.team import Team
from harness.tools.tool import Tool
from sandbox.grant import Grant


def _desk(team: Team, manager: Agent, own_tools: Sequence[Tool]) -> Desk:
    prompt = render("swarm", own=manager.grant.tools, **grantable(team))
    return Desk(prompt, [*own_tools, *Delegation(team).tools()])


STYLE = Style(lambda source, ceiling: Grant(tools=source.manager_tools), _desk)
