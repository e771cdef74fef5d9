"""Retries a failed call to a provider. litellm's own retries differ by provider, so they are turned off."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import Field

from harness.base.errors import ProviderError, ProviderUnavailable
from harness.base.frozen import Frozen
from harness.base.text import count

T = TypeVar("T")


class RateLimited(ProviderUnavailable):
    """The server is busy. It is known to be up, so it gets longer waits than one that may be down."""


class TimedOut(ProviderUnavailable):
    """No complete reply came in time. Such attempts are slow and may be billed, so fewer are allowed."""


class RetryPolicy(Frozen):
    """How a failed call to a provider is retried.

    By default the waits add up to at most 32 seconds, or under a rate limit to over two minutes.
    """

    attempts: int = Field(default=7, ge=1)
    """The most attempts at one call, including the first."""
    first_wait_sec: float = Field(default=0.5, ge=0)
    """The wait before the first retry. It doubles each time, or quadruples under a rate limit."""
    max_wait_sec: float = Field(default=120, ge=0)
    """The longest single wait. If the provider asks for a longer one, the call fails at once."""
    timeouts: int = Field(default=2, ge=1)
    """A call fails once this many of its attempts have timed out."""
    max_lost_sec: float = Field(default=2400, gt=0)
    """The most time that failed attempts may take in total. It applies to each call and to each trial."""


async def with_retries(
    attempt: Callable[[], Awaitable[T]],
    on_retry: Callable[[ProviderUnavailable, float], None],
    policy: RetryPolicy,
) -> T:
    """Calls `attempt` until it succeeds. `on_retry` gets each failure, and the wait that follows it."""
    backoff_sec, lost_sec = policy.first_wait_sec, 0.0
    attempts = timeouts = 0
    while True:
        started = time.monotonic()
        try:
            return await attempt()
        except ProviderUnavailable as error:
            attempts += 1
            timeouts += isinstance(error, TimedOut)
            lost_sec += time.monotonic() - started
            if attempts == policy.attempts or timeouts == policy.timeouts or lost_sec > policy.max_lost_sec:
                raise ProviderError(f"{error} Gave up after {count(attempts, 'attempt')}.") from error
            wait_sec = _wait_sec(error, backoff_sec, policy)
            backoff_sec *= 4 if isinstance(error, RateLimited) else 2
            on_retry(error, wait_sec)
        await asyncio.sleep(wait_sec)


def _wait_sec(error: ProviderUnavailable, backoff_sec: float, policy: RetryPolicy) -> float:
    asked_sec = error.retry_after_sec or 0
    if asked_sec > policy.max_wait_sec:
        raise ProviderError(
            f"{error} It asks for a wait of {asked_sec:g} s, and max_wait_sec is {policy.max_wait_sec:g}."
        ) from error
    # Retry-After is a floor: agents that all came back at that very moment would be refused again.
    return max(asked_sec, min(backoff_sec, policy.max_wait_sec) * random.uniform(0.5, 1))
