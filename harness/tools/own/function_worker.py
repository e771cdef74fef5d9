"""The process that imports and calls the functions of harness.yaml. It speaks JSON lines, and ends at EOF.

Usage: python -m harness.tools.own.function_worker '{"TOOL": "MODULE:FUNCTION"}' FOLDER...
"""

import asyncio
import json
import os
import pkgutil
import sys
from typing import Any, TextIO

from harness.tools.own.functions import Function


def _take_streams() -> tuple[TextIO, TextIO]:
    """Keeps the channel from the functions and their children: they read nothing, and print to stderr."""
    requests, replies = open(os.dup(0), encoding="utf-8"), open(os.dup(1), "w", encoding="utf-8")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _send(replies: TextIO, message: object) -> None:
    replies.write(json.dumps(message) + "\n")
    replies.flush()


async def _serve(functions: dict[str, Function], requests: TextIO, replies: TextIO) -> None:
    calls: dict[int, asyncio.Task[None]] = {}

    async def answer(id: int, tool: str, arguments: dict[str, Any]) -> None:
        _send(replies, [id, *await functions[tool].call(arguments)])
        del calls[id]

    while line := await asyncio.to_thread(requests.readline):
        id, *call = json.loads(line)
        if call:
            calls[id] = asyncio.create_task(answer(id, *call))
        elif task := calls.pop(id, None):  # an id alone cancels its call
            task.cancel()


def main(names: dict[str, str], folders: list[str]) -> None:
    requests, replies = _take_streams()
    sys.path[:] = dict.fromkeys([*folders, *sys.path])
    functions = {}
    for tool, name in names.items():
        try:
            functions[tool] = Function(pkgutil.resolve_name(name))
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            return _send(replies, f"tools.{tool}: {name} cannot be loaded. {cause}")
    _send(replies, {tool: [each.description, each.schema] for tool, each in functions.items()})
    return asyncio.run(_serve(functions, requests, replies))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), sys.argv[2:])
