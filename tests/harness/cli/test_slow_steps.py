import io
import queue

from rich.console import Console

from harness.cli.views import slow_steps
from harness.cli.views.progress import Progress
from sandbox.activity import busy


def test_a_log_gets_the_innermost_slow_step_with_its_count(monkeypatch):
    monkeypatch.setattr(slow_steps, "_IN_LOG_SEC", 100)
    monkeypatch.setattr(slow_steps, "tell", (lines := queue.Queue()).put)
    with busy("Preparing") as outer, busy("Copying", 30_000) as inner, busy("Just begun"):
        list(inner.counting(range(1200)))
        outer.started = inner.started = inner.started - 200
        with Progress(Console(file=io.StringIO())):
            assert lines.get(timeout=30).startswith("Copying... (1,200 of 30,000, 2")
    assert lines.empty()


def test_a_terminal_shows_a_slow_step_before_any_trial_has_started():
    with busy("Copying") as step:
        step.started -= 3
        with Progress(Console(file=(screen := io.StringIO()), force_terminal=True, _environ={})):
            pass
    assert "Copying... (" in screen.getvalue()
    assert slow_steps.status() is None
