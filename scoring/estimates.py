"""Means with 95% intervals. Trials of one scenario are not independent, so scenarios are resampled.

The method is the jackknife with Student's t, which needs no random numbers and covers SMS, a product.
The task score is a mean over tasks, each of which weighs the same. So tasks are its strata.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple

from scoring.scores import PUBLISHED, mean

_MANAGEMENT = ("tpp", "roc", "wpp", "mca")

Sums = list[float]
"""For each mean behind a score, its numerator and then its denominator."""


class Observation(NamedTuple):
    """One scored trial."""

    cluster: str
    epoch: int
    rounds_passed: int
    rounds: int
    values: Mapping[str, float | None]
    task: str = ""


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval, and its standard deviation between epochs."""

    value: float | None
    low: float | None
    high: float | None
    """None with fewer than two clusters, in all or in any stratum."""
    epoch_deviation: float | None
    trials: int
    clusters: int


class _Stratum(NamedTuple):
    value: float
    variance: float
    degrees: int


def estimate(
    observations: Sequence[Observation], name: str, bounds: tuple[float, float] = (0, 1)
) -> Estimate:
    strata = [list(_by_cluster(each, name).values()) for each in _strata(observations, name)]
    value, low, high = _with_interval(strata, _score, bounds)
    deviation, trials = _epoch_deviation(observations, name), _covered(observations, name)
    return Estimate(value, low, high, deviation, trials, sum(map(len, strata)))


def difference(first: Sequence[Observation], second: Sequence[Observation], name: str) -> Estimate:
    """The paired difference on the clusters that both have. Each counts once, however many epochs it has."""
    ours, theirs = _by_cluster(first, name, averaged=True), _by_cluster(second, name, averaged=True)
    shared = ours.keys() & theirs.keys()

    def gap(sums: Sums) -> float | None:
        one, other = _score(sums[: len(sums) // 2]), _score(sums[len(sums) // 2 :])
        return None if one is None or other is None else one - other

    both = [each for each in (*first, *second) if each.cluster in shared]
    strata = [
        [ours[cluster] + theirs[cluster] for cluster in sorted({each.cluster for each in stratum})]
        for stratum in _strata(both, name)
    ]
    return Estimate(*_with_interval(strata, gap, (-1, 1)), None, _covered(both, name), len(shared))


def _strata(observations: Iterable[Observation], name: str) -> list[list[Observation]]:
    groups: defaultdict[str, list[Observation]] = defaultdict(list)
    for each in observations:
        groups[each.task if name == "task_score" else ""].append(each)
    return list(groups.values())


def _sums(observation: Observation, name: str) -> Sums:
    score = name.removeprefix(PUBLISHED)
    if score == "sms":
        parts = (name.removesuffix(score) + part for part in ("tcr", *_MANAGEMENT))
        return [number for part in parts for number in _sums(observation, part)]
    if score == "tcr":
        return [observation.rounds_passed, observation.rounds]
    value = observation.values.get(name)
    return [0, 0] if value is None else [value, 1]


def _score(sums: Sums) -> float | None:
    first, *management = (
        top / bottom if bottom > 1e-9 else None for top, bottom in zip(sums[::2], sums[1::2], strict=True)
    )
    if not management or first is None:
        return first
    return None if (quality := mean(management)) is None else first * quality


def _total(parts: Iterable[Sums]) -> Sums:
    return [math.fsum(column) for column in zip(*parts, strict=True)]


def _covered(observations: Iterable[Observation], name: str) -> int:
    return sum(_score(_sums(each, name)) is not None for each in observations)


def _by_cluster(observations: Iterable[Observation], name: str, averaged: bool = False) -> dict[str, Sums]:
    groups: defaultdict[str, list[Sums]] = defaultdict(list)
    for each in observations:
        groups[each.cluster].append(_sums(each, name))
    totals = {
        key: [x / (len(group) if averaged else 1) for x in _total(group)] for key, group in groups.items()
    }
    return {key: sums for key, sums in totals.items() if sums[1]}


def _with_interval(
    strata: Sequence[Sequence[Sums]], figure: Callable[[Sums], float | None], bounds: tuple[float, float]
) -> tuple[float | None, float | None, float | None]:
    """The mean of the strata's figures. Its degrees of freedom are Welch's."""
    parts = [part for clusters in strata if (part := _jackknife(clusters, figure))]
    if not parts:
        return None, None, None
    value = fmean(part.value for part in parts)
    if not all(part.degrees for part in parts):
        return value, None, None
    variance = math.fsum(part.variance for part in parts)
    if not variance:
        return value, value, value
    degrees = 1 / math.fsum((part.variance / variance) ** 2 / part.degrees for part in parts)
    margin = t_975(int(degrees + 1e-6)) * math.sqrt(variance) / len(parts)
    return value, max(value - margin, bounds[0]), min(value + margin, bounds[1])


def _jackknife(clusters: Sequence[Sums], figure: Callable[[Sums], float | None]) -> _Stratum | None:
    if not clusters or (value := figure(whole := _total(clusters))) is None:
        return None
    without = (figure([x - y for x, y in zip(whole, each, strict=True)]) for each in clusters)
    if len(values := [each for each in without if each is not None]) < 2:
        return _Stratum(value, 0, 0)
    centre, degrees = fmean(values), len(values) - 1
    return _Stratum(value, degrees * fmean((each - centre) ** 2 for each in values), degrees)


def _epoch_deviation(observations: Sequence[Observation], name: str) -> float | None:
    """Uses only the clusters that every epoch has, so that a missing trial does not look like variation."""
    epochs: defaultdict[int, list[Observation]] = defaultdict(list)
    for each in observations:
        epochs[each.epoch].append(each)
    if len(epochs) < 2 or not (
        shared := set.intersection(*({o.cluster for o in group} for group in epochs.values()))
    ):
        return None
    strata = (_strata((o for o in group if o.cluster in shared), name) for group in epochs.values())
    scores = (mean(_score(_total(_sums(o, name) for o in each)) for each in epoch) for epoch in strata)
    return stdev(known) if len(known := [each for each in scores if each is not None]) > 1 else None


@cache
def t_975(degrees: int) -> float:
    """The 97.5th percentile of Student's t, by bisection. scipy is too large a dependency for this."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _central_mass(middle, degrees) < 0.95 else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def _central_mass(angle: float, degrees: int) -> float:
    """P(|T| < sqrt(degrees) tan(angle)), which for whole degrees of freedom is a finite series."""
    odd, cosine = degrees % 2, math.cos(angle)
    term, series = cosine if odd else 1.0, 0.0
    for k in range(odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (k + 1) / (k + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series
