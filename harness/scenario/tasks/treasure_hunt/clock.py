"""Game time. It stands still while any agent thinks, and all orders that are under way share each step."""

from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass

from harness.tools.tool import ToolOutcome

Action = Generator[None, None, ToolOutcome]
"""Yields once for each step that it takes."""


@dataclass(eq=False)
class Order:
    """An action that an agent has asked for."""

    unit: str | None
    """None if it only waits."""
    turn: str
    """Decides who goes first when two agents command one unit. The order of arrival would be a race."""
    action: Action
    started: bool = False
    outcome: ToolOutcome | None = None


class Clock:
    def __init__(self, budget: int) -> None:
        self.budget, self.now = budget, 0
        self._new: list[Order] = []
        self._queue: list[Order] = []
        self._runs = 0

    async def perform(self, order: Order, wait_until_idle: Callable[[], Awaitable[None]]) -> ToolOutcome:
        self._new.append(order)
        try:
            while order.outcome is None:
                runs = self._runs
                await wait_until_idle()
                if runs == self._runs:  # the first to wake runs the clock for all
                    self._runs += 1
                    self._run()
            return order.outcome
        finally:
            order.action.close()
            self._new, self._queue = (
                [each for each in orders if each is not order] for orders in (self._new, self._queue)
            )

    def _run(self) -> None:
        """Advances time until some order ends, since its agent may then give another."""
        self._queue += sorted(self._new, key=lambda order: order.turn)
        self._new.clear()
        first = {order.unit: order for order in reversed(self._queue)}
        # Waits go last, so that they hear of what happens in the same step.
        current = [first[unit] for unit in sorted(filter(None, first))]
        current += [order for order in self._queue if not order.unit]
        for order in current:
            if not order.started and self.now < self.budget:
                _step(order)
        while self.now < self.budget and not any(order.outcome for order in current):
            self.now += 1
            for order in current:
                _step(order)
        for order in self._queue:
            if self.now == self.budget and not order.outcome:
                order.outcome = ToolOutcome(
                    "Time is up, and the hunt is over. This was not completed.", "error"
                )


def _step(order: Order) -> None:
    order.started = True
    try:
        next(order.action)
    except StopIteration as end:
        order.outcome = end.value
