"""The options that choose a task's samples."""

from pydantic import JsonValue

from harness.base.frozen import Frozen

Knobs = dict[str, JsonValue]
"""The values that a generated scenario is made with, by name."""


class TaskOptions(Frozen):
    data: str | None = None
    """An absolute path, or a data set's name on Hugging Face. None means the bundled samples."""
    seed: int = 0
    """Decides which samples are chosen or generated."""
    limit: int | None = None
    """The most samples to run. None means 50, or 3 seeds of a generated scenario."""
    settings: dict[str, str] = {}
    """The values of `--set`, by name. Each task lists the names that it takes."""
