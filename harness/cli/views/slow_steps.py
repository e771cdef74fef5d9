"""Shows a step that is taking long: as a live status on a terminal, and otherwise as a line now and then."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from harness.cli.views.console import console, line, tell
from sandbox import activity

_ON_TERMINAL_SEC, _IN_LOG_SEC, _REPEAT_SEC, _POLL_SEC = 0.5, 2, 30, 0.2
_spinner = Spinner("dots")


def status() -> RenderableType | None:
    if not (step := activity.slow(_ON_TERMINAL_SEC)):
        return None
    _spinner.update(text=line(_describe(step)))
    return _spinner


@contextmanager
def logged() -> Iterator[None]:
    """Tells of each slow step on standard error, so that a job's log is never silent for long."""
    is_over = threading.Event()

    def watch() -> None:
        told: dict[str, float] = {}
        while not is_over.wait(_POLL_SEC):
            step, now = activity.slow(_IN_LOG_SEC), time.monotonic()
            if step and now - told.get(step.name, -_REPEAT_SEC) >= _REPEAT_SEC:
                told[step.name] = now
                tell(_describe(step))

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()


@contextmanager
def waiting(name: str) -> Iterator[None]:
    """For a command that is one step, and has no other progress to show."""
    to = console(stderr=True)
    live = Live(console=to, get_renderable=lambda: status() or Text(), transient=True, redirect_stdout=False)
    with activity.busy(name), live if to.is_terminal else logged():
        yield


def _describe(step: activity.Activity) -> str:
    done = f"{step.done:,} of {step.total:,}, " if step.total else ""
    return f"{step.name}... ({done}{time.monotonic() - step.started:.0f} s)"
