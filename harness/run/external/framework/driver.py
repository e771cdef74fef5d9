"""Keeps a trial's one round open while the user's code works, and starts the agents that it asks for."""

import asyncio
import os
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

from harness.base.errors import InputError, did_you_mean, require_known
from harness.base.interrupts import cancel_once
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.outside_team import OutsideTeam
from harness.run.external.managed import OutOfOrder
from harness.spec.policy import ANY_TYPE
from harness.spec.verdict import Verdict
from harness.team.agent import FinalReply
from harness.team.ceiling import GrantChecker, Refused
from harness.trial import Trial
from sandbox import tree
from sandbox.paths import child, parent

T = TypeVar("T")


class FrameworkDriver:
    def __init__(self, trial: Trial, run: Path, notes: tuple[str, ...]) -> None:
        self.run, self.notes, self.is_closed = run, notes, False
        self._trial, self._team, self._loop = trial, OutsideTeam(trial), asyncio.get_running_loop()
        self._reply: asyncio.Future[FinalReply] = self._loop.create_future()
        self._playing: asyncio.Task[Verdict] | None = None
        self._prompt = ""
        self._starting = asyncio.Lock()

    @property
    def started(self) -> bool:
        return bool(self._team.subagents)

    @property
    def finished(self) -> bool:
        return bool(self._playing and self._playing.done() and not self._playing.cancelled())

    async def begin(self) -> None:
        async def play() -> Verdict:
            return await self._trial.submit(*await self._team.play_round(self._prompt, lambda _: self._reply))

        self._prompt = await self._trial.next_round() or ""
        self._playing = asyncio.create_task(play())
        await asyncio.sleep(0)  # so that the round's prompt is recorded before any agent

    async def finish(self) -> None:
        """Stops every agent, and has the work checked."""
        assert self._playing
        async with self._starting:
            await asyncio.gather(*(agent.stop(FinalReply("")) for agent in self._team.subagents))
            if not self._reply.done():
                self._reply.set_result(FinalReply(""))
        await asyncio.wait([self._playing])

    async def close(self) -> None:
        self.is_closed = True
        if self._playing:
            cancel_once(self._playing)
            await asyncio.wait([self._playing])
            await self._team.stop_all()
            if not self._playing.cancelled():
                self._playing.result()

    async def perform(self, work: Coroutine[Any, Any, T]) -> T:
        """Awaits work on the trial's event loop. A framework may call a tool from another loop or thread."""
        # A spent budget or a fault cancels the reply.
        if self.is_closed or self._reply.done():
            work.close()
            raise OutOfOrder("The team has stopped: its block was left, its time is up, or a sandbox failed.")
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    async def start(
        self,
        name: str,
        tools: Sequence[str] | None,
        read: Sequence[str] | None,
        write: Sequence[str],
        create: Sequence[str],
        hosts: Sequence[str],
    ) -> OutsideAgent:
        ceiling, most = self._trial.team.ceiling, self._team.settings.budget.sandboxes
        if not name.strip():
            raise InputError("An agent's name is empty.")
        if name == ANY_TYPE:
            raise InputError(
                f"An agent cannot be called {ANY_TYPE}, which in a policy means any other agent."
            )
        if tools is None:
            tools = [t for t in ceiling.grant.tools if write or create or t not in ceiling.writing_tools]
        require_known("tools", tools, ceiling.grant.tools)
        if hosts and not ceiling.grant.hosts:
            raise InputError("`hosts=` takes only those that `confine` was given as `allow_host=`.")
        paths: dict[str, Sequence[str]] = {"writable_paths": [*write, *create]}
        paths |= {"hosts": hosts} if ceiling.grant.hosts else {}
        paths |= {} if read is None else {"accessible_paths": read}
        async with self._starting:
            if sum(agent.is_running for agent in self._team.subagents) >= most:  # it would wait for ever
                raise InputError(f"{most} agents are running. Stop one, or raise `budget=` sandboxes.")
            self._require_present(read or (), write)
            try:
                return await self._team.start(name, self._prompt, tools, "", **paths)
            except Refused as refusal:
                raise InputError(f"{name}: {refusal}") from None

    def _require_present(self, read: Sequence[str], write: Sequence[str]) -> None:
        """A mistyped path would otherwise be granted, and hold nothing."""
        root = self._trial.workspace.root
        checker = GrantChecker(self._trial.team.ceiling, root)  # what it refuses, so does the grant
        for option, paths in (("read", read), ("write", write)):
            for path in (each for each in checker.paths(paths, write=False) if not tree.mode(root, each)):
                folder = root / parent(path)
                beside = [child(parent(path), name) for name in os.listdir(folder)] if folder.is_dir() else []
                hint = did_you_mean(path, beside)
                hint += " If the agent is to make it, name it in `create=`." if option == "write" else ""
                raise InputError(f"`{option}=`: {path} is not among the files that were copied.{hint}")
