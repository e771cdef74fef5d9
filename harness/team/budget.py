"""What the whole team has spent, against its budget."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Literal

from harness.base.errors import BudgetSpent, ProviderError, ProviderRefused, RunBudgetSpent
from harness.models.spending import Spending
from harness.spec.settings import Budget

_SHORTEST_WAIT_SEC = 0.05


class BudgetTracker:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.spending, self._turns = Spending(), 0
        self._deadline = time.monotonic() + budget.seconds
        self._excused_until = self._lost_until = 0.0
        self.lost_sec = 0.0
        """How long the provider's failed attempts have taken. Spans that overlap count once."""
        self._calls: set[asyncio.Future[Exception | None]] = set()
        """The model calls under way. Each ends with the fault that stops the trial, if it met one."""

    @property
    def seconds_left(self) -> float:
        """It stands still during a wait that has been excused."""
        return self._deadline - max(time.monotonic(), self._excused_until)

    async def wait(self, waiting: Awaitable[object], seconds: float) -> None:
        """Gives up after so much of the team's own time, so that a slow provider stops no work."""
        until, task = self.seconds_left - seconds, asyncio.ensure_future(waiting)
        try:
            while not task.done() and (left := self.seconds_left - until) > 0:
                await asyncio.wait([task], timeout=max(left, _SHORTEST_WAIT_SEC))
                if not task.done() and self.seconds_left <= until:
                    await self.await_calls()
        finally:
            task.cancel()

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Around a model call, with its wait in the queue and its retries."""
        self._calls.add(call := asyncio.get_running_loop().create_future())
        fault = None
        try:
            yield
        except (ProviderError, RunBudgetSpent) as error:
            fault = None if isinstance(error, ProviderRefused) else error
            raise
        finally:
            self._calls.remove(call)
            call.set_result(fault)

    async def await_calls(self) -> None:
        """For when time seems to be up. A call under way may prove to be a hang, whose time is given back."""
        for call in asyncio.as_completed([*self._calls]):
            if fault := await call:
                raise fault

    def spent(self, unit: Literal["usd", "tokens"]) -> float:
        return self.spending.known_usd if unit == "usd" else self.spending.tokens

    def take_turn(self) -> None:
        """Before a model call. None is cut once under way, since a provider that hangs must fail no round."""
        budget = self.budget
        for spent, limit, unit in (
            (self.spending.known_usd, budget.usd, "dollars"),
            (self.spending.tokens, budget.tokens, "tokens"),
            (self._turns, budget.turns, "turns"),
            (budget.seconds - self.seconds_left, budget.seconds, "seconds"),
        ):
            if spent >= limit:
                raise BudgetSpent(f"the team has used its budget of {limit:,.10g} {unit}")
        self._turns += 1

    def lose(self, start: float, end: float) -> None:
        """Notes an attempt at a model call that failed."""
        self.lost_sec += max(0, end - max(start, self._lost_until))
        self._lost_until = max(self._lost_until, end)

    def refund_time(self, start: float, end: float) -> None:
        """Gives back time that a provider or the harness took. Spans that overlap count once."""
        self._deadline += max(0, end - max(start, self._excused_until))
        self._excused_until = max(self._excused_until, end)
