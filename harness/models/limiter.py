"""The limits that all model calls of a run share: the run's budget, and each provider's rate limits."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from pydantic import PositiveFloat, PositiveInt

from harness.base.deadline import deadline
from harness.base.errors import RunBudgetSpent
from harness.base.frozen import Frozen
from harness.models.pool import is_scripted, provider_of
from harness.models.spec import ModelSpec
from harness.models.spending import Spending


class RunBudget(Frozen):
    """The most that a whole run may spend, over all of its trials, attempts and judges."""

    usd: PositiveFloat | None = None
    """US dollars."""
    tokens: PositiveInt | None = None
    """Input and output tokens together."""
    seconds: PositiveFloat | None = None
    """Wall-clock time. A resumed run starts counting again."""


class ProviderLimits(Frozen):
    """The rate limits of one provider, shared by all trials of a run."""

    concurrent: PositiveInt = 128
    """The most model calls in progress at once."""
    per_minute: PositiveFloat | None = None
    """The most model calls that start in a minute. They are spaced evenly."""


class RateLimiter:
    """Lets a model call start when its provider's limits and the run's budget allow it."""

    def __init__(
        self, budget: RunBudget, providers: Mapping[str, ProviderLimits], spent: Spending | None = None
    ) -> None:
        """`spent` is what earlier attempts have cost. Time counts from now."""
        self.budget, self.spending = budget, spent or Spending()
        self._providers, self._started = providers, time.monotonic()
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._next_start: dict[str, float] = {}

    @property
    def exhausted(self) -> str | None:
        """Says which part of the budget is used up, if one is."""
        seconds = time.monotonic() - self._started
        spent = {"usd": self.spending.known_usd, "tokens": self.spending.tokens, "seconds": seconds}
        return next(
            (_spent(name, limit) for name, limit in self.budget if limit and spent[name] >= limit), None
        )

    def time_limit(self) -> AbstractAsyncContextManager[None]:
        """Cancels the work inside it when the seconds run out, and then raises `RunBudgetSpent`."""
        if not (seconds := self.budget.seconds):
            return nullcontext()
        return deadline(self._started + seconds - time.monotonic(), _spent("seconds", seconds))

    @asynccontextmanager
    async def admit(self, spec: ModelSpec) -> AsyncIterator[None]:
        """Wraps one model call and its retries. It waits for the provider's limits, and checks the budget."""
        provider = provider_of(spec)
        default = ProviderLimits(concurrent=1_000_000) if is_scripted(spec) else ProviderLimits()
        limits = self._providers.get(provider, default)
        async with self.time_limit(), self._slots.setdefault(provider, asyncio.Semaphore(limits.concurrent)):
            if limits.per_minute:
                start = max(now := time.monotonic(), self._next_start.get(provider, 0))
                self._next_start[provider] = start + 60 / limits.per_minute
                await asyncio.sleep(start - now)
            if cause := self.exhausted:
                raise RunBudgetSpent(cause)
            yield


def _spent(name: str, limit: float) -> str:
    return f"the run's budget of {name}={limit:,.10g} is spent"
