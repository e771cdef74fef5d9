"""The user's tools that run on the host: Python functions, and the tools of MCP servers.

A trial's settings hold only what a model is told of them. The means to run them is `HostTools`, which is made
from the caller's own arguments and never stored. So no scenario, run.json or record can name code to run.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from harness.base.errors import InputError, ToolError
from harness.base.interrupts import blocking
from harness.base.text import without_middle
from harness.spec.own_tools import TIMEOUT_SEC, HostTool, McpServer, PythonFunction
from harness.spec.settings import Settings
from harness.tools.own import function_process
from harness.tools.own.connected import Connected
from harness.tools.own.functions import Function
from harness.tools.own.masking import masker
from harness.tools.tool import Run, ToolContext, ToolOutcome, simplified


@dataclass(frozen=True)
class HostTools:
    config: Path | None = None
    """The harness.yaml that names the functions and servers, as an absolute path."""
    functions: Mapping[str, PythonFunction] = field(default_factory=dict)
    servers: Mapping[str, McpServer] = field(default_factory=dict)
    given: Mapping[str, Callable[..., object]] = field(default_factory=dict)
    """The functions that a Python caller passed, which run in the caller's own process."""

    def declare(self) -> dict[str, HostTool]:
        """Starts them, to learn their names and schemas, and stops them again."""
        return blocking(self._declare)() if self.functions or self.servers or self.given else {}

    @asynccontextmanager
    async def started(self, settings: Settings) -> AsyncIterator[dict[str, Run]]:
        """Starts them for one trial, so that no state passes between trials."""
        keyed = *settings.host_keys.values(), *settings.models(), settings.web.search, settings.web.scholar
        mask = self._masker(each.api_key_env for each in keyed if each and each.api_key_env)
        async with AsyncExitStack() as stack:
            try:
                tools = await stack.enter_async_context(self._connected(mask))
            except InputError as error:  # they started before the run, so this is a fault and not bad input
                raise ToolError(str(error)) from None
            for name in (each for each in settings.host_tools if each not in tools):
                raise ToolError(f"the run has the tool {name}, which {self.config} does not give.")
            max_characters = settings.limits.output_kb << 10
            yield {name: partial(_run, name, tool, mask, max_characters) for name, tool in tools.items()}

    async def _declare(self) -> dict[str, HostTool]:
        async with self._connected(mask := self._masker()) as tools:
            return {
                name: HostTool(description=mask(tool.description), parameters=_masked(tool.parameters, mask))
                for name, tool in tools.items()
            }

    @asynccontextmanager
    async def _connected(self, mask: Callable[[str], str]) -> AsyncIterator[dict[str, Connected]]:
        tools = {name: _in_process(name, each) for name, each in self.given.items()}
        async with AsyncExitStack() as stack:
            if self.config and self.functions:
                tools |= await stack.enter_async_context(
                    function_process.started(self.functions, self.config, mask)
                )
            if self.config and self.servers:
                from harness.tools.own import mcp_client

                for name, spec in self.servers.items():
                    tools |= await stack.enter_async_context(
                        mcp_client.started(name, spec, self.config, mask)
                    )
            yield tools

    def _masker(self, key_variables: Iterable[str] = ()) -> Callable[[str], str]:
        named = {name for server in self.servers.values() for name in server.env}.union(key_variables)
        return masker(named, {name: " ".join(server.command) for name, server in self.servers.items()})


def _in_process(name: str, given: Callable[..., object]) -> Connected:
    try:
        function = Function(given)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"`tools=`: {name} cannot be a tool. {cause}") from None
    return Connected(function.description, simplified(function.schema), function.call, TIMEOUT_SEC)


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each, mask) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, mask) for each in value]
    return mask(value) if isinstance(value, str) else value


async def _run(
    name: str,
    tool: Connected,
    mask: Callable[[str], str],
    max_characters: int,
    given: dict[str, Any],
    context: ToolContext,
) -> ToolOutcome:
    required = tool.parameters.get("required", ())
    # Some models send null for every argument that they do not use.
    arguments = {key: value for key, value in given.items() if value is not None or key in required}
    if missing := [key for key in required if key not in arguments]:
        return ToolOutcome(f"Invalid arguments for {name}. It needs: {', '.join(missing)}.", "invalid")
    try:
        json.dumps(arguments, ensure_ascii=False).encode()
    except UnicodeError:  # it would break the connection to a server
        return ToolOutcome(f"Invalid arguments for {name}. They are not valid Unicode.", "invalid")
    try:
        status, text = await asyncio.wait_for(tool.call(arguments), tool.timeout_sec)
    except TimeoutError:
        return ToolOutcome(f"It timed out after {tool.timeout_sec:g} s, and may still take effect.", "error")
    text = without_middle(mask(text), max_characters) or "[no output]"
    return ToolOutcome(f"Invalid arguments for {name}. {text}" if status == "invalid" else text, status)
