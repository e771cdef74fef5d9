"""The manager's background tasks, and the notifications that tell it of their results."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from typing import Literal

from harness.models.prompts import render
from harness.record.events import MANAGER, Notified, TaskStarted
from harness.record.log import Log
from harness.team.budget import BudgetTracker
from harness.tools.tool import ToolOutcome

Work = Callable[[], Coroutine[None, None, ToolOutcome]]


class Background:
    def __init__(
        self, log: Log, tracker: BudgetTracker, kill_processes: Callable[[], Awaitable[None]]
    ) -> None:
        """`kill_processes` kills the processes that the manager's commands have left running."""
        self._log, self._tracker, self._kill_processes = log, tracker, kill_processes
        self._started = Counter[str]()
        self.is_finishing = False
        """Whether the manager has replied, and the round is waiting for its tasks."""
        self._running: set[asyncio.Task[ToolOutcome]] = set()
        self._finished: list[asyncio.Task[ToolOutcome]] = []

    def start(self, kind: Literal["sub", "bash", "wf"], call: str, work: Work) -> str:
        """Starts a task, and returns its id."""
        self._started[kind] += 1
        id = f"{kind}_{self._started[kind]}"
        self._log.write(TaskStarted(task=id, call=call))
        self._running.add(task := asyncio.create_task(work(), name=id))
        task.add_done_callback(self._running.remove)
        task.add_done_callback(self._finished.append)
        return id

    def notifications(self, call: str | None = None) -> str:
        """Takes the waiting notifications, to add to the result of `call` or, without one, to a prompt."""
        self._raise_faults()
        texts = []
        while self._finished:
            task = self._finished.pop(0)
            outcome = ToolOutcome("It was stopped.", "error") if task.cancelled() else task.result()
            texts.append(render("notification", task=task.get_name(), outcome=outcome))
            self._log.write(Notified(agent=MANAGER, call=call, task=task.get_name(), text=texts[-1]))
        return "\n\n".join(texts)

    async def finish(self, timeout_sec: float) -> bool:
        """Waits for every task. Returns False if any was still running at the time-out and was stopped."""
        self.is_finishing = True
        if self._running:
            all_done = asyncio.wait([*self._running], return_when=asyncio.FIRST_EXCEPTION)
            await self._tracker.wait(all_done, timeout_sec)
        in_time, self.is_finishing = not self._running, False
        await self.stop()
        self._raise_faults()
        await self._kill_processes()
        return in_time

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _raise_faults(self) -> None:
        """Re-raises a task's exception, so that an outage errors the trial as it would in the foreground."""
        for task in self._finished:
            if not task.cancelled():
                task.result()
