"""A lull is a moment at which every agent is waiting.

A tool that keeps its own time, such as a game's, moves it on only then. So how fast a model replies changes
nothing.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from harness.record.events import MAIN_SESSION, MANAGER

_HANDOVER_TURNS = 6
"""Of the event loop. Work that is ready, such as a subagent just started, takes a few to show itself."""


class IdleBarrier:
    def __init__(self) -> None:
        self._working = Counter({(MANAGER, MAIN_SESSION): 1})
        self._awaited_by_manager = 0
        self._waiters: dict[asyncio.Future[None], tuple[str, str]] = {}
        self._next_look: asyncio.Handle | None = None

    @contextmanager
    def working(self, agent: str, session: str) -> Iterator[None]:
        """Around a subagent's run. The manager is always at work."""
        self._working[agent, session] += 1
        try:
            yield
        finally:
            self._working -= Counter([(agent, session)])
            self._look()

    @contextmanager
    def manager_waiting(self, is_waiting: bool = True) -> Iterator[None]:
        self._awaited_by_manager += is_waiting
        self._look()
        try:
            yield
        finally:
            self._awaited_by_manager -= is_waiting

    async def wait(self, agent: str, session: str) -> None:
        """Until the next lull, which wakes all who wait for it."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters[waiter] = agent, MAIN_SESSION if agent == MANAGER else session
        self._look()
        try:
            await waiter
        finally:
            self._waiters.pop(waiter, None)

    def _look(self, turns: int = _HANDOVER_TURNS) -> None:
        if self._next_look:
            self._next_look.cancel()
        waiting = {*self._waiters.values(), *[(MANAGER, MAIN_SESSION)] * bool(self._awaited_by_manager)}
        if not self._waiters or self._working.keys() - waiting:
            return
        if turns:
            self._next_look = asyncio.get_running_loop().call_soon(self._look, turns - 1)
            return
        for waiter in self._waiters:
            if not waiter.cancelled():
                waiter.set_result(None)
        self._waiters.clear()
