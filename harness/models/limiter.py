"""What all the trials of a run share: one budget, and each provider's limits."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from harness.base.deadline import deadline
from harness.base.errors import RunBudgetSpent
from harness.models.pool import is_scripted, provider_of
from harness.models.spec import ModelSpec
from harness.record import events as e
from harness.record.events import Event
from harness.record.run_folder import ProviderLimits, RunBudget


class Purse:
    def __init__(self, budget: RunBudget, usd: float = 0, tokens: int = 0) -> None:
        """`usd` and `tokens` are what earlier attempts have spent. Time counts from now."""
        self.budget, self.usd, self.tokens = budget, usd, tokens
        self.has_unpriced = False
        self._started = time.monotonic()

    def note(self, event: Event) -> None:
        if isinstance(event, e.ModelReplied | e.JudgeReplied):
            reply = event.reply
            self.usd += reply.cost_usd or 0
            self.tokens += (tokens := reply.usage.input_tokens + reply.usage.output_tokens)
            self.has_unpriced |= reply.cost_usd is None and tokens > 0

    @property
    def exhausted(self) -> str | None:
        spent = {"usd": self.usd, "tokens": self.tokens, "seconds": time.monotonic() - self._started}
        return next(
            (_spent(name, limit) for name, limit in self.budget if limit and spent[name] >= limit), None
        )

    def time_limit(self) -> AbstractAsyncContextManager[None]:
        """Cancels the work inside it when the seconds run out, and then raises `RunBudgetSpent`."""
        if not (seconds := self.budget.seconds):
            return nullcontext()
        return deadline(self._started + seconds - time.monotonic(), _spent("seconds", seconds))


def _spent(name: str, limit: float) -> str:
    return f"the run's budget of {name}={limit:,.10g} is spent"


class Admission:
    """Every model call of the run passes through it, with its retries."""

    def __init__(self, providers: Mapping[str, ProviderLimits], purse: Purse) -> None:
        self._providers, self._purse = providers, purse
        self._lanes: dict[str, _Lane] = {}
        self._by_model: dict[tuple[str, str | None], _Lane] = {}

    @asynccontextmanager
    async def __call__(self, spec: ModelSpec) -> AsyncIterator[None]:
        lane = self._lane(spec)
        async with self._purse.time_limit(), lane.slots:
            await lane.keep_pace()
            if cause := self._purse.exhausted:
                raise RunBudgetSpent(cause)
            yield

    def _lane(self, spec: ModelSpec) -> "_Lane":
        if (key := (spec.model, spec.api_base)) not in self._by_model:
            provider = provider_of(spec)
            default = ProviderLimits(concurrent=1_000_000) if is_scripted(spec) else ProviderLimits()
            self._by_model[key] = self._lanes.setdefault(
                provider, _Lane(self._providers.get(provider, default))
            )
        return self._by_model[key]


class _Lane:
    def __init__(self, limits: ProviderLimits) -> None:
        self.slots = asyncio.Semaphore(limits.concurrent)
        self._gap_sec = 60 / limits.per_minute if limits.per_minute else 0
        self._next = 0.0

    async def keep_pace(self) -> None:
        now = time.monotonic()
        wait_sec, self._next = self._next - now, max(self._next, now) + self._gap_sec
        if wait_sec > 0:
            await asyncio.sleep(wait_sec)
