"""The single-agent style, for baselines: one agent holds the whole ceiling, and cannot delegate."""

from collections.abc import Sequence

from harness.models.prompts import render
from harness.team.agent import Agent
from harness.team.styles.style import ManagerSetup, Style
from harness.team.team import Team
from harness.tools.tool import Tool


def _set_up(team: Team, manager: Agent, own_tools: Sequence[Tool]) -> ManagerSetup:
    return render("ensemble/single", grant=manager.grant), own_tools


STYLE = Style(lambda environment, ceiling: ceiling, _set_up)
