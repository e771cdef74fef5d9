"""What the process is busy with, for whoever shows progress. Work names itself here, and prints nothing."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
_under_way: list["Activity"] = []


@dataclass(eq=False)
class Activity:
    name: str
    total: int | None = None
    done: int = 0
    started: float = field(default_factory=time.monotonic)

    def counting(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            yield item
            self.done += 1


@contextmanager
def busy(name: str, total: int | None = None) -> Iterator[Activity]:
    """Names a step that may take long. It also works as a decorator."""
    _under_way.append(activity := Activity(name, total))
    try:
        yield activity
    finally:
        _under_way.remove(activity)


def slow(seconds: float) -> Activity | None:
    """The newest step that has lasted this long. Of steps within steps, that is the most specific."""
    since = time.monotonic() - seconds
    return next((each for each in _under_way[::-1] if each.started <= since), None)
