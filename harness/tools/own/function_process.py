"""Starts `function_worker.py`, and passes calls to it.

In a process of their own, functions cannot print into our output, block our event loop or outlast the trial.
"""

import asyncio
import itertools
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from harness.base.errors import InputError, ToolError
from harness.spec.own_tools import PythonFunction
from harness.tools.own.connected import Connected, logged_stderr
from harness.tools.own.functions import Result
from harness.tools.tool import simplified

_PYTHON = (sys.executable, "-P", "-B", "-u", "-X", "utf8", "-m", "harness.tools.own.function_worker")
_IMPORT_SEC, _EXIT_SEC = 120, 2


@asynccontextmanager
async def started(
    specs: Mapping[str, PythonFunction], config: Path, mask: Callable[[str], str]
) -> AsyncIterator[dict[str, Connected]]:
    names = json.dumps({tool: spec.python for tool, spec in specs.items()})
    folders = [str(config.parent), *map(os.path.abspath, sys.path)]
    with logged_stderr("python", mask) as stderr:
        process = await asyncio.create_subprocess_exec(
            *(*_PYTHON, names, *folders),
            stdin=PIPE,
            stdout=PIPE,
            stderr=stderr,
            cwd=config.parent,
            start_new_session=True,
            limit=sys.maxsize,
        )
        worker = _Worker(process)
        try:
            if isinstance(loaded := await worker.load(), str):
                raise InputError(f"{config}: {mask(loaded)}")
            yield {
                tool: Connected(
                    specs[tool].description or docstring,
                    simplified(schema),
                    partial(worker.call, tool),
                    specs[tool].timeout_sec,
                )
                for tool, (docstring, schema) in loaded.items()
            }
        finally:
            await worker.stop()


class _Worker:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._requests, self._replies = process, process.stdin, process.stdout
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Result]] = {}

    async def load(self) -> Any:
        """Each tool's docstring and schema, or else the text of an error."""
        try:
            line = await asyncio.wait_for(self._replies.readline(), _IMPORT_SEC)
        except TimeoutError:
            return f"tools: importing the functions took more than {_IMPORT_SEC} s."
        self._listening = asyncio.create_task(self._listen())
        return json.loads(line) if line else "tools: Python ended while it imported the functions."

    async def call(self, tool: str, arguments: dict[str, Any]) -> Result:
        id = next(self._ids)
        reply = self._waiting[id] = asyncio.Future[Result]()
        self._send(id, tool, arguments)
        try:
            either: list[asyncio.Future[Any]] = [reply, self._listening]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if self._waiting.pop(id, None):
                self._send(id)
        if not reply.done():
            raise ToolError(f"the Python process had ended when {tool} was to answer.")
        return reply.result()

    async def stop(self) -> None:
        self._requests.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _EXIT_SEC)
        finally:
            with suppress(ProcessLookupError, PermissionError):  # with whatever the functions have started
                os.killpg(self._process.pid, signal.SIGKILL)
            await self._process.wait()

    def _send(self, *message: object) -> None:
        if not self._listening.done():
            self._requests.write(json.dumps(message).encode() + b"\n")

    async def _listen(self) -> None:
        while (line := await self._replies.readline()).endswith(b"\n"):
            id, status, text = json.loads(line)
            if reply := self._waiting.pop(id, None):
                reply.set_result((status, text))
