"""Replays the subagents of the user's own agent. Their loop was not ours, so their calls are made again."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from harness.record import events as e
from harness.record.events import MANAGER, STOPPED, Event
from harness.run.replay.cancels import MARGIN_SEC
from harness.team.agent import FinalReply, Session
from harness.team.subagent import SubagentRun
from harness.tools.toolbox import Toolbox


class RecordedWork:
    """Takes the place of `Team.work`. A run is known by the id of the call that started it."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._calls: defaultdict[str, list[e.ToolCalled]] = defaultdict(list)
        self._results: dict[str, e.ToolReturned] = {}
        self._replies: dict[str, FinalReply] = {}
        run_of: dict[str, str] = {}
        for event in events:
            match event:
                case e.SubagentStarted():
                    run_of[event.agent] = event.call
                case e.ToolCalled() if event.agent != MANAGER:
                    self._calls[run_of[event.agent]].append(event)
                case e.ToolReturned():
                    self._results[event.call] = event
                case e.SubagentStopped():
                    self._replies[run_of[event.agent]] = FinalReply(event.reply, event.limit, event.truncated)

    async def __call__(self, session: Session, run: SubagentRun, toolbox: Toolbox, _: object) -> FinalReply:
        async with asyncio.TaskGroup() as group:
            for call in self._calls[run.call]:
                if result := self._results.get(call.call):  # or else it never reached the sandbox
                    group.create_task(_again(toolbox, call, result))
        return self._replies.get(run.call, FinalReply("", STOPPED))


async def _again(toolbox: Toolbox, call: e.ToolCalled, result: e.ToolReturned) -> None:
    """A call that was cancelled is cancelled again, once it has run for as long."""
    if toolbox.before_call:
        await toolbox.before_call(call.call)
    with suppress(TimeoutError):
        async with asyncio.timeout(result.busy_sec + MARGIN_SEC if result.cancelled else None):
            await toolbox.call(call.call, call.request)
