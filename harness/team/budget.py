"""Tracks what a trial's team has spent, and enforces its budget.

The team's clock leaves out time that a provider or the harness takes, so an outage cannot fail a round.
"""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Literal

from harness.base.errors import BudgetSpent, ProviderError, ProviderRefused, RunBudgetSpent
from harness.models.spending import Spending
from harness.spec.settings import Budget

_SHORTEST_WAIT_SEC = 0.05


class _Spans:
    """The total length of some spans of time. Where they overlap, the time counts once."""

    seconds = end = 0.0

    def add(self, start: float, end: float) -> None:
        self.seconds += max(0, end - max(start, self.end))
        self.end = max(self.end, end)


class BudgetTracker:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.spending, self._turns = Spending(), 0
        self._deadline, self._refunded = time.monotonic() + budget.seconds, _Spans()
        self.lost = _Spans()
        """The time taken by failed attempts at model calls."""
        self._calls: set[asyncio.Future[Exception | None]] = set()
        """The model calls in progress. Each one's result is the fault that stops the trial, or None."""

    @property
    def seconds_left(self) -> float:
        """The team's remaining time. It does not fall during a wait that was refunded in advance."""
        return self._deadline + self._refunded.seconds - max(time.monotonic(), self._refunded.end)

    async def wait(self, waiting: Awaitable[object], seconds: float) -> None:
        """Waits for at most `seconds` by the team's clock, so that a slow provider cuts no work short."""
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
        """Marks a model call as in progress, including its wait in the queue and its retries."""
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
        """Waits for the calls in progress before time is declared up, since one that hangs is refunded."""
        for call in asyncio.as_completed([*self._calls]):
            if fault := await call:
                raise fault

    def spent(self, unit: Literal["usd", "tokens"]) -> float:
        return self.spending.known_usd if unit == "usd" else self.spending.tokens

    def take_turn(self) -> None:
        """Counts a model call that is about to start, or raises `BudgetSpent`.

        A call is never cut off once it has started, since a provider that hangs must not fail a round.
        """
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

    def refund_time(self, start: float, end: float) -> None:
        """Gives back time that a provider or the harness took."""
        self._refunded.add(start, end)
