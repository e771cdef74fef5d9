"""From values to positions between 0 and 1, with round numbers to label them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]
    """The first and the last tick are the ends of the axis."""
    logarithmic: bool = False

    def share(self, value: float) -> float:
        low, at, high = (
            math.log(x) if self.logarithmic else x for x in (self.ticks[0], value, self.ticks[-1])
        )
        return (at - low) / (high - low)


SCORES = Axis((0, 0.25, 0.5, 0.75, 1))


def round_numbers(top: float, steps: int = 5) -> list[float]:
    """Evenly spaced round numbers, from 0 to the first that is at least `top`."""
    top = top or 1
    power = 10 ** math.floor(math.log10(top / steps))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * steps >= top)
    return [round(step * index, 12) for index in range(math.ceil(top / step - 1e-9) + 1)]


def around(values: Sequence[float]) -> Axis:
    low, high = min(values, default=0), max(values, default=1)
    step = round_numbers(max(high - low, 0.5))[1]
    return Axis([round(step * n, 12) for n in range(math.floor(low / step), math.floor(high / step) + 2)])


def for_costs(values: Sequence[float]) -> Axis:
    """A logarithmic axis if costs differ widely, unless one is 0 and so has no place on it."""
    if not values or min(values) <= 0 or max(values) < 20 * min(values):
        return Axis(round_numbers(max(values, default=1)))
    low, high = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
    return Axis([10.0**power for power in range(low, high + 1)], logarithmic=True)
