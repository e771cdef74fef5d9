"""Serves one MCP client on standard input and output, and works out the exit code."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

from harness.api import ManagedTrial, OwnTask, manage
from harness.base.interrupts import interruptibly
from harness.cli.mcp_server.server import TrialServer
from harness.cli.outputs import Exit
from harness.cli.views import tables
from harness.cli.views.console import console
from harness.cli.views.progress import Progress
from harness.record import faults
from harness.record.events import Event, RoundGraded
from harness.run.external.listing import manager_tools
from harness.run.options import RunOptions


def serve(work: OwnTask | str, name: str | None, options: dict[str, Any]) -> Exit:
    """`options` are keywords of `manage`. With no `name`, the manager goes by its client's."""
    tools = manager_tools(work, RunOptions.of(options))
    terminal = console(stderr=True)
    progress = Progress(terminal)

    def show(event: Event) -> None:
        if not isinstance(event, RoundGraded):  # the client can read standard error too
            progress.show(event)

    def opener(client: str) -> AbstractAsyncContextManager[ManagedTrial]:
        return manage(work, name=name or client, say=progress.say, on_event=show, **options)

    async def main() -> Exit:
        trial_server = TrialServer(opener, tools, lambda summary: tables.show(terminal, summary, []))
        return await _until_client_leaves(trial_server, progress.say)

    return interruptibly(main())


async def _until_client_leaves(trial_server: TrialServer, say: Callable[[str], None]) -> Exit:
    holding = asyncio.create_task(trial_server.hold())
    serving = asyncio.create_task(_serve_stdio(trial_server.server))
    try:
        await asyncio.wait([serving])  # if the trial ends first, the client is still to be told how
    finally:
        trial = trial_server.trial
        if not (trial and trial.finished):
            holding.cancel()
        serving.cancel()
        await asyncio.wait([holding, serving])
        if holding.cancelled() and trial and trial.started:
            say(f"Interrupted. The record so far is in {trial.run}.")
    if not serving.cancelled():
        serving.result()
    if holding.cancelled():
        return Exit.INTERRUPTED if trial and trial.started else Exit.OK
    if trial and (fault := holding.exception()):
        say(f"The trial errored. {faults.end_event(fault).error}\nRecord: {trial.run}")
        return Exit.ERRORED
    holding.result()
    return Exit.OK


class _Input(anyio.AsyncFile[str]):
    """Standard input that can be cancelled. The SDK's own waits for one more line, even after a signal."""

    async def readline(self, size: int = -1) -> str:
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)


async def _serve_stdio(server: Server[Any]) -> None:
    # Never closed, as that would wait for the thread that is reading it.
    lines = _Input(open(0, encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
    try:
        async with stdio_server(lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except* (ConnectionError, anyio.BrokenResourceError):
        pass  # the client has gone
