"""How far an extraction is, and what it has cost: a bar on a terminal, and a few lines anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live

from harness.cli.views.bar import Bar, Spending
from harness.cli.views.console import line, say

_LINES_IN_A_STAGE = 20


class Stages:
    def __init__(self, console: Console, spending: Spending) -> None:
        self._console, self._spending = console, spending
        self._title, self._bar = "", Bar(0, spending)

    @contextmanager
    def shown(self) -> Iterator[None]:
        live = Live(console=self._console, get_renderable=self._status, transient=True)
        if self._console.is_terminal:
            live.start()
        try:
            yield
        finally:
            live.stop()

    def begin(self, title: str, steps: int) -> None:
        self._title, self._bar = title, Bar(steps, self._spending)

    @contextmanager
    def step(self) -> Iterator[None]:
        bar = self._bar
        bar.running += 1
        yield
        bar.running, bar.done = bar.running - 1, bar.done + 1
        is_due = not self._console.is_terminal and bar.done % (bar.total // _LINES_IN_A_STAGE + 1) == 0
        if is_due or bar.done == bar.total:
            say(self._console, f"{self._title}: {bar.describe()}")

    def _status(self) -> RenderableType:
        return Group(line((self._title, "bold")), self._bar)
