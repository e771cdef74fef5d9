"""Lets long-running work report its progress without printing anything."""

from harness.models.spending import Spending
from harness.record.events import Event


class Observer:
    """Receives progress reports. This one ignores them: subclass it, and override what you need."""

    def say(self, text: str) -> None:
        """A message for a person."""

    def begin(self, title: str, steps: int, jobs: int, spending: Spending) -> None:
        """A batch of steps begins, `jobs` at a time. `spending` stays up to date.

        `title` is empty when the steps are a run's trials.
        """

    def start(self, step: str) -> None:
        """A step starts. `step` is a trial's id, or is empty if the step has no name."""

    def event(self, step: str, event: Event) -> None:
        """A trial has added an event to its record."""

    def end(self, step: str, result: str = "", failed: bool = False) -> None:
        """A step has ended. If it `failed`, `result` says why."""


SILENT = Observer()
