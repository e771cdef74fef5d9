"""The result of grading a round."""

from typing import Literal

from harness.base.frozen import Frozen

Grading = Literal["check", "binary", "partial"]
"""How rounds are graded: by a shell check, by a score of 0 or 1, or by a score from 0 to 1."""


class Verdict(Frozen):
    """The grade of one round. A task's `Sample.grade` returns one, as in `Verdict(passed=True, score=1)`."""

    passed: bool
    """Whether the round counts as completed. The built-in tasks pass only with a score of 1."""
    score: float
    """From 0 to 1. A task's score is reported as `task_score`."""
    output: str = ""
    """The reason for the grade, for people. For a shell check, all that it printed."""
    exit_code: int | None = None
    """A shell check's exit code. A task leaves this, `stdout` and `stderr` out."""
    stdout: str = ""
    stderr: str = ""
    figures: dict[str, float | None] = {}
    """Other measurements, by name. Each is averaged over the samples where it is not None."""
