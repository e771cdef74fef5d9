"""Repeats an outside manager's cancellations: a call is cancelled once it gets as far as it had."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from harness.record import events as e
from harness.record.events import MANAGER, Event

MARGIN_SEC = 1


class _Steps:
    """Counts the steps that each of the manager's calls has led to, in subagents too."""

    def __init__(self) -> None:
        self.taken = Counter[str]()
        self.cut_short_sec: defaultdict[str, float] = defaultdict(float)
        self._root_of_session = defaultdict[tuple[str, str], str](str)
        self._root_of_call: dict[str, str] = {}

    def add(self, event: Event) -> str | None:
        """Returns the manager's call that the event is a step of."""
        match event:
            case e.ToolCalled() if event.agent == MANAGER:
                root = self._root_of_call[event.call] = event.within or event.call
            case e.ToolCalled():
                root = self._root_of_call[event.call] = self._root_of_session[event.agent, event.session]
            case e.SubagentStarted():  # a workflow's calls have ids under its own
                root = event.call if event.call in self._root_of_call else event.call.rpartition("/")[0]
                self._root_of_session[event.agent, event.session] = root
            case e.ModelReplied() if event.agent != MANAGER:
                root = self._root_of_session[event.agent, event.session]
            case e.ToolReturned():
                root = self._root_of_call[event.call]
                if event.cancelled:
                    self.cut_short_sec[root] = max(self.cut_short_sec[root], event.busy_sec + MARGIN_SEC)
                    return None
            case _:
                return None
        self.taken[root] += 1
        return root


class Cancels:
    def __init__(self, events: Sequence[Event], sandbox_tools: Collection[str]) -> None:
        self._recorded, self._replayed = _Steps(), _Steps()
        for event in events:
            self._recorded.add(event)
        results = {event.call: event for event in events if isinstance(event, e.ToolReturned)}
        asked = [each for each in events if isinstance(each, e.ToolCalled) and each.agent == MANAGER]
        self.never_ran = {
            each.call for each in asked if each.call not in results and each.request.name in sandbox_tools
        }
        """The calls that were cancelled while they waited for the sandbox."""
        self._due = {
            each.call: asyncio.Event()
            for each in asked
            if each.call not in results or results[each.call].cancelled
        }

    def note(self, event: Event) -> None:
        root = self._replayed.add(event)
        if root in self._due and self._replayed.taken[root] >= self._recorded.taken[root]:
            self._due[root].set()

    def watch(self, call: str, task: asyncio.Task[object]) -> None:
        async def cancel_when_due() -> None:
            await self._due[call].wait()
            await asyncio.sleep(self._recorded.cut_short_sec[call])
            task.cancel()

        if call in self._due:
            watcher = asyncio.create_task(cancel_when_due())
            task.add_done_callback(lambda _: watcher.cancel())
