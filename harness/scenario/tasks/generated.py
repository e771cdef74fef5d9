"""Tasks whose samples are made from a seed."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

from harness.base.errors import InputError
from harness.scenario.tasks.base import SAMPLES, Task

T = TypeVar("T")


class Rng:
    """Seeded random choices. All are built on `random()`, the only method that is stable across Pythons."""

    def __init__(self, seed: str) -> None:
        self._next = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self._next() * (high - low + 1))

    def chance(self, probability: float) -> bool:
        return self._next() < probability

    def pick(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._next())


class GeneratedTask(Task):
    def sample_ids(self) -> Sequence[str]:
        if self.options.data:
            raise InputError(
                f"{self.scenario.id} is generated, and takes no `data=`. Use `seed=` or `limit=`."
            )
        return [f"{number:03}" for number in range(1, (self.options.limit or SAMPLES) + 1)]

    def rng(self, id: str) -> Rng:
        if not id.isdecimal():
            raise InputError(f"{self.scenario.id} has no sample '{id}'. Its samples are numbered from 001.")
        return Rng(f"{self.scenario.task}/{self.options.seed}/{int(id)}")
