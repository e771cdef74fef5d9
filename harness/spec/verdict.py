from typing import Literal

from harness.base.frozen import Frozen

Grading = Literal["check", "binary", "partial"]
"""A scenario's shell checks, or a task's score, which is either 0 or 1 or anything between."""


class Verdict(Frozen):
    """What a grader says of a round."""

    passed: bool
    score: float
    output: str = ""
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    figures: dict[str, float | None] = {}
    """What a task reports beside its score."""
