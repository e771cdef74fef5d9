"""The one retry loop. litellm's own retries differ from provider to provider, so they are off."""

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
    """The server is there but busy, so it is worth a longer wait than one that may be gone."""


class TimedOut(ProviderUnavailable):
    """No whole reply came in time. It is slow to find out, and the provider may bill for the attempt."""


class RetryPolicy(Frozen):
    """By default the waits add up to at most 32 seconds, or under a rate limit to over two minutes."""

    attempts: int = Field(default=7, ge=1)
    """The first one included."""
    first_wait_sec: float = Field(default=0.5, ge=0)
    max_wait_sec: float = Field(default=120, ge=0)
    """The longest single wait. A provider that asks for more is given up on at once."""
    timeouts: int = Field(default=2, ge=1)
    """How many of a call's attempts may time out."""
    max_lost_sec: float = Field(default=2400, gt=0)
    """The most time that failed attempts may take: those of one call, and those of a whole trial."""


async def with_retries(
    attempt: Callable[[], Awaitable[T]],
    on_retry: Callable[[ProviderUnavailable, float], None],
    policy: RetryPolicy,
) -> T:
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
