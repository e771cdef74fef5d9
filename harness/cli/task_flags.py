"""The flags that choose a task's samples."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.base.errors import InputError

if TYPE_CHECKING:
    from harness.spec.samples import TaskOptions


def _flag(help: str, metavar: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Tasks", **more)


Data = Annotated[
    str | None, _flag("The published data: a path, or hf:NAME. By default, the bundled samples.", "PATH")
]
Limit = Annotated[int | None, _flag("How many samples. By default, up to 50.", "N", min=1, max=100_000)]
Seed = Annotated[int | None, _flag("Chooses or generates them. By default, 0.", "N", min=0)]
Set = Annotated[list[str] | None, _flag("A task's own settings.", "NAME=VALUE,...", "--set")]


def task_options(
    data: str | None, limit: int | None, seed: int | None, texts: list[str] | None
) -> "TaskOptions":
    from harness.spec.samples import TaskOptions

    if data is not None and not data.strip():
        raise InputError("--data is empty. Is a variable unset?")
    pairs = [pair.partition("=") for text in texts or () for pair in text.split(",") if pair.strip()]
    if wrong := [name for name, equals, _ in pairs if not equals]:
        raise InputError(f"--set: expected name=value, and got '{wrong[0]}'.")
    given = {
        "data": data and (data if data.startswith("hf:") else str(Path(data).expanduser().absolute())),
        "limit": limit,
        "seed": seed,
        "settings": {name.strip(): value.strip() for name, _, value in pairs} or None,
    }
    return TaskOptions.model_validate({name: value for name, value in given.items() if value is not None})
