import asyncio
from types import SimpleNamespace

import pytest

from harness.base.errors import ContextOverflow, ProviderError, ProviderUnavailable
from harness.models import retry
from harness.models.base import Reply
from harness.models.retry import RateLimited, RetryPolicy, TimedOut, with_retries


class Flaky:
    """Raises each of its errors in turn, and then replies."""

    def __init__(self, *errors: Exception) -> None:
        self.errors = list(errors)
        self.waits: list[float] = []

    async def attempt(self) -> Reply:
        if self.errors:
            raise self.errors.pop(0)
        return Reply(text="at last")

    async def run(self, **policy: float) -> Reply:
        return await with_retries(
            self.attempt, lambda _, wait_sec: self.waits.append(wait_sec), RetryPolicy.model_validate(policy)
        )


@pytest.fixture(autouse=True)
def slept(monkeypatch: pytest.MonkeyPatch) -> list[float]:
    waits: list[float] = []

    async def sleep(wait_sec: float) -> None:
        waits.append(wait_sec)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    return waits


async def test_waits_double_with_jitter_up_to_the_cap(slept: list[float]) -> None:
    flaky = Flaky(*[ProviderUnavailable("down.")] * 5)
    assert (await flaky.run(attempts=6, first_wait_sec=1, max_wait_sec=4)).text == "at last"
    assert slept == flaky.waits
    assert all(most / 2 <= wait <= most for wait, most in zip(slept, [1, 2, 4, 4, 4], strict=True))
    assert len(set(slept)) == 5


async def test_retry_after_is_honoured(slept: list[float]) -> None:
    await Flaky(RateLimited("busy.", 42)).run()
    assert slept == [42]


async def test_a_retry_after_beyond_reason_fails_at_once(slept: list[float]) -> None:
    with pytest.raises(ProviderError, match=r"busy\. It asks for a wait of 3600 s"):
        await Flaky(RateLimited("busy.", 3600)).run()
    assert slept == []


async def test_by_default_an_absent_server_is_soon_given_up_on(slept: list[float]) -> None:
    with pytest.raises(ProviderError, match=r"down\. Gave up after 7 attempts") as failed:
        await Flaky(*[ProviderUnavailable("down.")] * 7).run()
    assert not isinstance(failed.value, ProviderUnavailable)
    assert len(slept) == 6
    assert sum(slept) <= 32


async def test_by_default_a_rate_limit_is_outlasted(slept: list[float]) -> None:
    await Flaky(*[RateLimited("busy.", 1)] * 6).run()
    assert sum(slept) > 120


@pytest.mark.parametrize("error", [ProviderError("bad key"), ContextOverflow("too long")])
async def test_what_cannot_pass_is_not_retried(error: Exception, slept: list[float]) -> None:
    with pytest.raises(type(error)):
        await Flaky(error).run()
    assert slept == []


async def test_by_default_a_hang_is_given_up_on_at_the_second_time_out() -> None:
    assert (await Flaky(TimedOut("silent."), *[ProviderUnavailable("down.")] * 3).run()).text == "at last"
    with pytest.raises(ProviderError, match=r"silent\. Gave up after 3 attempts"):
        await Flaky(TimedOut("silent."), ProviderUnavailable("down."), TimedOut("silent.")).run()


async def test_failures_that_are_slow_to_come_are_not_waited_for_seven_times(monkeypatch) -> None:
    flaky = Flaky(*[ProviderUnavailable("HTTP 504.")] * 7)
    clock = SimpleNamespace(monotonic=lambda: -590 * len(flaky.errors))
    monkeypatch.setattr(retry, "time", clock)
    with pytest.raises(ProviderError, match="Gave up after 5 attempts"):
        await flaky.run()
