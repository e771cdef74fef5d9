from harness.base.frozen import Frozen


class TaskOptions(Frozen):
    """Which samples a task has."""

    data: str | None = None
    """An absolute path, or a data set's name on Hugging Face. None is for the bundled samples."""
    seed: int = 0
    limit: int | None = None
    settings: dict[str, str] = {}
    """From --set. Each task says which it takes."""
