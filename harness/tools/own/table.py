"""Makes the `Tool` for each of the user's own tools in a trial's settings."""

from collections.abc import Mapping
from typing import NoReturn

from harness.spec.own_tools import HostTool, NamedCommand
from harness.tools.own.commands import command_tool
from harness.tools.tool import Run, Tool, ToolContext


def own_tools(
    commands: Mapping[str, NamedCommand],
    host_tools: Mapping[str, HostTool],
    started: Mapping[str, Run] | None = None,
) -> list[Tool]:
    """A host tool can be called only if it is among those `started`. A replay starts none."""
    on_host = (
        Tool(
            name, tool.description, tool.parameters, (started or {}).get(name, _not_started), repeatable=False
        )
        for name, tool in host_tools.items()
    )
    return [*(command_tool(name, spec) for name, spec in commands.items()), *on_host]


async def _not_started(arguments: object, context: ToolContext) -> NoReturn:
    raise AssertionError(f"{context.call} called a tool that was not started")
