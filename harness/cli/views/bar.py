"""The progress bar of a run with many trials."""

import time

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table

from harness.cli.views.console import line
from harness.models.spending import Spending


class Bar:
    def __init__(self, total: int, spending: Spending) -> None:
        self.total, self.done, self.running, self.failed = total, 0, 0, 0
        self._spending, self._started = spending, time.monotonic()

    def describe(self) -> str:
        return " | ".join([*self._progress(), *self._spent()])

    def _spent(self) -> list[str]:
        return [str(self._spending), *([f"{self.failed:,} with no scores"] if self.failed else [])]

    def _progress(self) -> list[str]:
        parts = [f"{self.done:,}/{self.total:,}"]
        if 0 < self.done < self.total:
            left_sec = (time.monotonic() - self._started) * (self.total - self.done) / self.done
            parts.append(f"about {_duration(left_sec)} left")
        return parts

    def __rich__(self) -> RenderableType:
        row = Table.grid(padding=(0, 1))
        progress = " | ".join([*self._progress(), f"{self.running} running"])
        row.add_row(ProgressBar(self.total, self.done, width=20), line(progress))
        return Group(row, line(" | ".join(self._spent())))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
