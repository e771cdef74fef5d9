"""What each style defines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from harness.scenario.environment import Environment
from harness.spec.settings import Settings
from harness.team.agent import Agent
from harness.team.team import Team
from harness.tools.tool import Tool, ToolContext
from sandbox.grant import Grant

ManagerSetup = tuple[str, Sequence[Tool]]
"""The manager's system prompt and tools."""


@dataclass(frozen=True)
class Style:
    grant: Callable[[Environment, Grant], Grant]
    """Gives the manager's own grant, from the scenario and the ceiling."""
    set_up: Callable[[Team, Agent, Sequence[Tool]], ManagerSetup]
    """Gives the manager's system prompt and all of its tools, from the tools of its own grant."""
    more_tools: Callable[[Settings], Sequence[Tool]] = lambda settings: ()
    """Gives more tools that may be granted. A scenario's tool replaces one of the same name."""


async def unbound(arguments: object, context: ToolContext) -> NoReturn:
    """A placeholder for a tool's `run`, so that its schema can be listed before there is a team."""
    raise AssertionError(f"{context.call} called a tool that has no team")


def grantable(team: Team) -> dict[str, object]:
    """The values for prompts/grantable.md."""
    return {"pool": team.settings.pool.workers, "tools": team.describe_tools(), "ceiling": team.ceiling.grant}
