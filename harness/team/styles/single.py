"""For baselines: one agent, which holds all that a manager could have granted, and delegates nothing."""

from collections.abc import Sequence

from harness.models.prompts import render
from harness.team.agent import Agent
from harness.team.styles.desk import Desk, Style
from harness.team.team import Team
from harness.tools.tool import Tool


def _desk(team: Team, manager: Agent, own_tools: Sequence[Tool]) -> Desk:
    return Desk(render("ensemble/single", grant=manager.grant), own_tools)


STYLE = Style(lambda source, ceiling: ceiling, _desk)
