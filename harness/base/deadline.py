"""Cancels work when a run's time is up."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

from harness.base.errors import RunBudgetSpent

_current = ContextVar[tuple[asyncio.Timeout, str] | None]("deadline", default=None)


@asynccontextmanager
async def deadline(seconds: float, cause: str) -> AsyncIterator[None]:
    """Cancels the block after so many seconds, and then raises `RunBudgetSpent`.

    Inside another one it does nothing, since a second cancellation would cut the clean-up short.
    """
    if _current.get():
        yield
        return
    token = _current.set((timeout := asyncio.timeout(seconds), cause))
    try:
        async with timeout:
            yield
    except (TimeoutError, asyncio.CancelledError):  # asyncio lets a subclass of the second through
        task = asyncio.current_task()
        if timeout.expired() and not (task and task.cancelling()):
            raise RunBudgetSpent(cause) from None
        raise
    finally:
        _current.reset(token)


def missed() -> RunBudgetSpent | None:
    """For work that is being cancelled: the error to report, if its deadline is the reason."""
    match _current.get():
        case (timeout, cause) if timeout.expired():
            return RunBudgetSpent(cause)
    return None
