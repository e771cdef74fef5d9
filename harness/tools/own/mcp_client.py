"""Starts an MCP server, lists its tools and passes calls to it."""

import asyncio
import hashlib
import json
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from harness.base.errors import InputError, ToolError
from harness.spec.own_tools import McpServer
from harness.tools.own.connected import Connected, logged_stderr
from harness.tools.own.functions import Result

_MAX_NAME = 64


@asynccontextmanager
async def started(
    name: str, spec: McpServer, config: Path, mask: Callable[[str], str]
) -> AsyncIterator[dict[str, Connected]]:
    where = f"{config}: mcp_servers.{name}"
    for variable in (each for each in spec.env if each not in os.environ):
        raise InputError(f"{where} needs the environment variable {variable}, which is not set.")
    program, *arguments = spec.command
    environment = {variable: os.environ[variable] for variable in spec.env}
    parameters = StdioServerParameters(command=program, args=arguments, env=environment, cwd=config.parent)
    ready, done = asyncio.Future[dict[str, Connected]](), asyncio.Event()

    # The client has a task of its own, or else a fault in it would cancel the trial's.
    async def hold() -> None:
        async with AsyncExitStack() as stack:
            client = await _connect(parameters, stack.enter_context(logged_stderr(name, mask)), stack)
            ready.set_result(await _tools(name, spec, client))
            await done.wait()

    holding = asyncio.create_task(hold())
    try:
        either: list[asyncio.Future[Any]] = [ready, holding]
        await asyncio.wait(either, timeout=spec.timeout_sec, return_when=asyncio.FIRST_COMPLETED)
        if not ready.done():
            cause = _cause(holding.exception()) if holding.done() else f"no answer in {spec.timeout_sec:g} s"
            raise InputError(mask(f"{where}: {program} did not start as an MCP server: {cause}."))
        yield ready.result()
    finally:
        done.set()
        if not ready.done():
            holding.cancel()
        await asyncio.shield(asyncio.gather(holding, return_exceptions=True))


async def _connect(parameters: StdioServerParameters, stderr: TextIO, stack: AsyncExitStack) -> Client:
    """Tries the older handshake first, since the newer one makes older servers print pages of errors."""

    def client(mode: str) -> Client:
        return Client(stdio_client(parameters, stderr), mode=mode, validate_tool_results=False)

    try:
        return await stack.enter_async_context(client("legacy"))
    except Exception as error:
        refusal = _first(error)
        if not isinstance(refusal, MCPError) or isinstance(refusal, ConnectionClosedError):
            raise
    return await stack.enter_async_context(client("auto"))


def _first(error: BaseException | None) -> BaseException | None:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _cause(error: BaseException | None) -> str:
    if isinstance(error := _first(error), ConnectionClosedError):
        return "it ended before it answered"
    return getattr(error, "strerror", None) or str(error)


async def _tools(server: str, spec: McpServer, client: Client) -> dict[str, Connected]:
    page = await client.list_tools()
    listed = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        listed += page.tools
    tools = {
        _name(server, tool.name): Connected(
            tool.description or "",
            tool.input_schema,
            partial(_call, client, server, tool.name),
            spec.timeout_sec,
        )
        for tool in listed
    }
    if not tools:
        raise ToolError("it has no tools")
    return tools


def _name(server: str, tool: str) -> str:
    """`mcp__SERVER__TOOL`. If providers would refuse that, it is mended, and a hash keeps it distinct."""
    name = f"mcp__{server}__{tool}"
    if (mended := re.sub(r"[^A-Za-z0-9_-]", "_", name)) == name and len(name) <= _MAX_NAME:
        return name
    return f"{mended[: _MAX_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


async def _call(client: Client, server: str, tool: str, arguments: dict[str, Any]) -> Result:
    try:
        result = await client.call_tool(tool, arguments)
    except ConnectionClosedError:
        raise ToolError(f"the MCP server {server} had ended when {tool} was to answer.") from None
    except MCPError as error:
        return "invalid" if error.code == types.INVALID_PARAMS else "error", error.message
    except ValidationError:  # its text would quote the result, and perhaps half a secret
        return "error", "The server gave a result that is not valid MCP."
    text = "\n".join(map(_text, result.content))
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    return "error" if result.is_error else "ok", text


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[The tool also gave {block.type} content, which is not shown.]"
