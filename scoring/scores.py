"""The six scores, and how a run's follow from its trials'."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

PUBLISHED = "published_"
"""The prefix that names a score under the published rule."""


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


@dataclass(frozen=True)
class Scores:
    rounds_passed: int
    rounds: int
    tpp: float | None
    roc: float | None
    wpp: float | None
    mca: float | None

    @property
    def tcr(self) -> float | None:
        return self.rounds_passed / self.rounds if self.rounds else None

    @property
    def sms(self) -> float | None:
        management = mean((self.tpp, self.roc, self.wpp, self.mca))
        return None if self.tcr is None or management is None else self.tcr * management

    def by_name(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in ("tcr", "tpp", "roc", "wpp", "mca", "sms")}


def combine(trials: Sequence[Scores]) -> Scores:
    """TCR pools all rounds, the other four are means over trials, and SMS follows from those."""
    return Scores(
        rounds_passed=sum(trial.rounds_passed for trial in trials),
        rounds=sum(trial.rounds for trial in trials),
        tpp=mean(trial.tpp for trial in trials),
        roc=mean(trial.roc for trial in trials),
        wpp=mean(trial.wpp for trial in trials),
        mca=mean(trial.mca for trial in trials),
    )
