"""The MCP server that gives an agent program our tools. Each call goes to its own agent's sandbox."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from harness.models.base import ToolSchema
from harness.run.agents.loopback import serving
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.outside_team import OutsideTeam
from harness.tools.tool import ToolOutcome

NAME = "harness"
"""The server's name. The programs make it a part of each tool's."""
_META = {"anthropic/maxResultSizeChars": 500_000}
"""Or Claude Code would put a long result in a file on the host, which its model cannot read."""
_READS = types.ToolAnnotations(read_only_hint=True)
"""A program makes such calls side by side, and allows them while it plans."""

Identify = Callable[[Mapping[str, Any]], Awaitable[tuple[OutsideAgent, str] | None]]
"""Gives the agent that made a call and the call's id, from its `_meta`. None if that is in any doubt."""
Call = Callable[[OutsideAgent, str, Mapping[str, Any], str], Awaitable[ToolOutcome]]


@asynccontextmanager
async def serving_tools(
    team: OutsideTeam,
    identify: Identify,
    schema: Callable[[ToolSchema], ToolSchema] = lambda tool: tool,
    call: Call = OutsideAgent.call,
) -> AsyncIterator[str]:
    """Yields the server's URL, which is a secret. `schema` and `call` can fit the tools to a program."""

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.parameters,
                    annotations=_READS if tool.name in ("Read", "Grep", "Glob") else None,
                    _meta=_META,
                )
                for tool in map(schema, team.tools)
            ]
        )

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (caller := await identify(request.meta or {})):
            return _result(
                ToolOutcome("Refused: the harness cannot tell which agent made this call.", "error")
            )
        agent, id = caller
        return _result(await call(agent, request.name, request.arguments or {}, id))

    server: Server[Any] = Server(
        NAME, version=version("least-privilege-harness"), on_list_tools=list_tools, on_call_tool=call_tool
    )
    app = server.streamable_http_app(session_idle_timeout=None, max_request_body_size=64 << 20)
    async with server.session_manager.run(), serving(app) as url:
        yield f"{url}/mcp"


def _result(outcome: ToolOutcome) -> types.CallToolResult:
    # A file's name need not be UTF-8, and the protocol must be.
    text = outcome.text.encode(errors="backslashreplace").decode()
    content: list[types.ContentBlock] = [types.TextContent(text=text)]
    if media := outcome.media:
        content.append(types.ImageContent(data=media.base64, mime_type=media.mime_type))
    return types.CallToolResult(content=content, is_error=outcome.status != "ok")
