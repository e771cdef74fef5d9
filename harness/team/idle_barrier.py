"""A barrier that opens when every agent is waiting.

A tool with a clock of its own, such as a game, advances it only then, so a model's speed changes nothing.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from harness.record.events import MAIN_SESSION, MANAGER

_HANDOVER_TURNS = 6
"""Event loop turns to wait before opening, since a subagent that has just started takes a few to appear."""


class IdleBarrier:
    def __init__(self) -> None:
        self._working = Counter({(MANAGER, MAIN_SESSION): 1})
        self._awaited_by_manager = 0
        self._waiters: dict[asyncio.Future[None], tuple[str, str]] = {}
        self._next_check: asyncio.Handle | None = None

    @contextmanager
    def working(self, agent: str, session: str) -> Iterator[None]:
        """Marks a subagent's session as running. The manager always counts as running."""
        self._working[agent, session] += 1
        try:
            yield
        finally:
            self._working -= Counter([(agent, session)])
            self._open_if_idle()

    @contextmanager
    def manager_waiting(self, is_waiting: bool = True) -> Iterator[None]:
        self._awaited_by_manager += is_waiting
        self._open_if_idle()
        try:
            yield
        finally:
            self._awaited_by_manager -= is_waiting

    async def wait(self, agent: str, session: str) -> None:
        """Returns when every agent is waiting. All callers wake together."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters[waiter] = agent, MAIN_SESSION if agent == MANAGER else session
        self._open_if_idle()
        try:
            await waiter
        finally:
            self._waiters.pop(waiter, None)

    def _open_if_idle(self, turns: int = _HANDOVER_TURNS) -> None:
        if self._next_check:
            self._next_check.cancel()
        waiting = set(self._waiters.values())
        if self._awaited_by_manager:
            waiting.add((MANAGER, MAIN_SESSION))
        if not self._waiters or self._working.keys() - waiting:
            return
        if turns:
            self._next_check = asyncio.get_running_loop().call_soon(self._open_if_idle, turns - 1)
            return
        for waiter in self._waiters:
            if not waiter.cancelled():
                waiter.set_result(None)
        self._waiters.clear()
