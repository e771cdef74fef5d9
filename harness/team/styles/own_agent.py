"""The style of the user's own agent. Its program has its own prompts, and its own way to start subagents.

The harness calls CreateSubagent and RunSubagent on its behalf, so the record is the same as for our loop.
"""

from collections.abc import Sequence

from harness.team.agent import Agent
from harness.team.styles import delegation, team
from harness.team.styles.style import ManagerSetup, Style
from harness.team.team import Team
from harness.tools.tool import Tool
from sandbox.grant import Grant

DELEGATING = ("CreateSubagent", "RunSubagent")


def _set_up(team: Team, manager: Agent, own_tools: Sequence[Tool]) -> ManagerSetup:
    return "", [*own_tools, *(tool for tool in delegation.tools(team) if tool.name in DELEGATING)]


STYLE = Style(team.STYLE.grant, _set_up)
NO_MAIN_AGENT = Style(lambda environment, ceiling: Grant(), _set_up)
"""An agent command, or each agent of a framework, is a subagent. Their manager holds nothing."""
