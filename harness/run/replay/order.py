"""Keeps a replay in the record's order: a call waits for those that had returned before it began."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeGuard

from harness.record import events as e
from harness.record.events import Event

_PATIENCE_SEC = 15


class Order:
    def __init__(self, events: Sequence[Event], grantable_tools: Iterable[str]) -> None:
        self._returns: list[str] = []
        self._earlier: dict[str, int] = {}
        self._has_amendments = any(isinstance(event, e.GrantAmended) for event in events)
        for event in events:
            if isinstance(event, e.ToolCalled) or self._races_amendments(event):
                self._earlier[event.call] = len(self._returns)
            if step := self._step(event):
                self._returns.append(step)
        self._tools = set(grantable_tools)
        self._returned: set[str] = set()
        self._working: set[str] = set()
        self._reached = 0
        self._milestones: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)

    async def wait_for_turn(self, call: str) -> None:
        earlier = self._earlier.get(call, 0)
        while earlier > self._reached:
            progress = len(self._returned)
            try:
                async with asyncio.timeout(_PATIENCE_SEC):
                    await self._milestones[earlier].wait()
            except TimeoutError:
                if not self._working and progress == len(self._returned):  # a call will never be made
                    self._reach(len(self._returns))

    def note(self, event: Event) -> None:
        if isinstance(event, e.ToolCalled) and event.request.name in self._tools:
            self._working.add(event.call)
        elif step := self._step(event):
            self.finish(step)

    def finish(self, step: str) -> None:
        self._working.discard(step)
        self._returned.add(step)
        while self._reached < len(self._returns) and self._returns[self._reached] in self._returned:
            self._reach(self._reached + 1)

    def _races_amendments(self, event: Event) -> TypeGuard[e.SubagentStarted]:
        """A workflow's run holds the grant as it then is, so it too must keep its place in the order."""
        return self._has_amendments and isinstance(event, e.SubagentStarted) and event.mode == "workflow"

    def _step(self, event: Event) -> str | None:
        """An id for the event, if later calls wait for it."""
        if isinstance(event, e.GrantAmended):
            return f"{event.call} amended"
        return event.call if isinstance(event, e.ToolReturned) or self._races_amendments(event) else None

    def _reach(self, count: int) -> None:
        for milestone in range(self._reached + 1, count + 1):
            if milestone in self._milestones:
                self._milestones.pop(milestone).set()
        self._reached = count
