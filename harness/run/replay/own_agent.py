"""Replays the subagents of the user's own agent. Their loop was not ours, so their calls are made again."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from harness.record import events as e
from harness.record.events import MANAGER, STOPPED, Event
from harness.run.replay.cancels import MARGIN_SEC
from harness.run.replay.order import Order
from harness.team.agent import FinalReply, Session
from harness.team.subagent import SubagentRun
from harness.tools.toolbox import Toolbox


class RecordedWork:
    """Takes the place of `Team.work`. A run is known by the id of the call that started it."""

    def __init__(self, events: Iterable[Event], order: Order) -> None:
        self._order = order
        self._calls: defaultdict[str, list[tuple[e.ToolCalled, e.ToolReturned]]] = defaultdict(list)
        """Each run's calls, in the order in which they returned. Any other never reached the sandbox."""
        self._replies: dict[str, FinalReply] = {}
        run_of: dict[str, str] = {}
        asked: dict[str, e.ToolCalled] = {}
        for event in events:
            match event:
                case e.SubagentStarted():
                    run_of[event.agent] = event.call
                case e.ToolCalled():
                    asked[event.call] = event
                case e.ToolReturned() if event.agent != MANAGER:
                    self._calls[run_of[event.agent]].append((asked[event.call], event))
                case e.SubagentStopped():
                    self._replies[run_of[event.agent]] = FinalReply(event.reply, event.limit, event.truncated)

    async def __call__(self, session: Session, run: SubagentRun, toolbox: Toolbox, _: object) -> FinalReply:
        """A sandbox takes one call at a time. One that was cancelled is so again, after as long a run."""
        for call, result in self._calls[run.call]:
            await self._order.wait_for_turn(call.call)
            with suppress(TimeoutError):
                async with asyncio.timeout(result.busy_sec + MARGIN_SEC if result.cancelled else None):
                    await toolbox.call(call.call, call.request)
            self._order.finish(call.call)  # even if it was cancelled before it could start
        return self._replies.get(run.call, FinalReply("", STOPPED))
