"""What a style puts before its manager."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from harness.scenario.environment import Environment
from harness.spec.settings import Settings
from harness.team.agent import Agent
from harness.team.team import Team
from harness.tools.tool import Tool, ToolContext
from sandbox.grant import Grant


class ManagerSetup(NamedTuple):
    system_prompt: str
    tools: Sequence[Tool]


@dataclass(frozen=True)
class Style:
    grant: Callable[[Environment, Grant], Grant]
    """The manager's own, from the scenario and the ceiling."""
    set_up: Callable[[Team, Agent, Sequence[Tool]], ManagerSetup]
    """From the manager and the tools of its own grant."""
    more_tools: Callable[[Settings], Sequence[Tool]] = lambda settings: ()
    """That may be granted, beside the scenario's. Where a name is the same, the scenario's is used."""


async def unbound(arguments: object, context: ToolContext) -> NoReturn:
    """The `run` of a tool that is only declared, so that its schema can be had without a team."""
    raise AssertionError(f"{context.call} is to a tool that is bound to no team")


def grantable(team: Team) -> dict[str, object]:
    """The values for prompts/grantable.md."""
    return {"pool": team.settings.pool.workers, "tools": team.describe_tools(), "ceiling": team.ceiling.grant}
