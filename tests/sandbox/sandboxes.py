"""A workspace with real sandboxes on it, and the witness watching."""

import asyncio
from contextlib import AsyncExitStack

from sandbox import tree
from sandbox.grant import Grant, Limits
from sandbox.proxy.proxy import Proxy
from sandbox.running import Extras
from sandbox.sandbox import Sandbox
from sandbox.tools import REQUESTS, Bash
from sandbox.workspace import open_workspace
from tests.files import lay_out


class Sandboxes:
    def __init__(self, host, tmp_path, stack):
        self.host, self._tmp_path, self._stack = host, tmp_path, stack
        self.unexplained = []

    async def fill(self, files, **limits):
        self.workspace = await self._stack.enter_async_context(open_workspace(self.host, Limits(**limits)))
        self.root = self.workspace.root
        tree.overlay(lay_out(self._tmp_path / "template", files), self.root)
        watch = await self._stack.enter_async_context(AsyncExitStack())
        await watch.enter_async_context(self.workspace.witness.watching(self.unexplained.append))
        self.close_watch = watch.aclose

    async def sandbox(self, read=(), write=(), tools=tuple(REQUESTS), names=(), network=None, **more):
        grant = Grant(tools=tools, read=read, write=write, names=names, **more)
        extras = Extras(proxy=network and Proxy(network, grant))
        return await self._stack.enter_async_context(
            Sandbox(self.workspace, grant, extras, keeps_processes=True)
        )


async def sh(sandbox, command, timeout_sec=30):
    return await sandbox.call(Bash(command=command), timeout_sec=timeout_sec)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)
