"""The flags that describe a task on the user's own folder, in place of a scenario."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.base.errors import InputError

if TYPE_CHECKING:
    from harness.scenario.repo.task import OwnTask


def _flag(help: str, metavar: str | None = "PATH", *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Your own work")


Workspace = Annotated[str | None, _flag("A folder to work on a copy of, in place of a scenario.", "DIR")]
Task = Annotated[str | None, _flag("What to do there.", "TEXT")]
Check = Annotated[str | None, _flag("It fails now, and passes when the task is done.", "COMMAND")]
Read = Annotated[list[str] | None, _flag("The manager may read this.")]
Write = Annotated[
    list[str] | None, _flag("It may read and write this. With none of these four flags, everything.")
]
Delegate = Annotated[list[str] | None, _flag("It may only grant this, read-only.")]
DelegateWrite = Annotated[list[str] | None, _flag("It may only grant this, either way.")]
Include = Annotated[list[str] | None, _flag("Copy this, though it is ignored or looks like a secret.")]
Protect = Annotated[list[str] | None, _flag("Restore this before the check, as tests are.", "PATTERN")]
NoDefaultProtect = Annotated[bool, _flag("Restore only what --protect names.", None, "--no-default-protect")]
Image = Annotated[str | None, _flag("A Docker image with the project's dependencies.", "NAME")]
Setup = Annotated[str | None, _flag("Installs them, once, into a cached image.", "COMMAND")]
CheckTimeout = Annotated[float | None, _flag("600 by default.", "SECONDS")]

_LISTS = ("read", "write", "delegate", "delegate_write")
_OTHERS = ("task", "check", "include", "protect", "no_default_protect", "image", "setup", "check_timeout")


def own_task(given: dict[str, Any]) -> "OwnTask | None":
    """`given` is the command's parameters, by name."""
    from harness.scenario.repo.task import CHECK_TIMEOUT_SEC, OwnTask

    scenarios = given.get("scenarios") or given.get("scenario")
    if given["workspace"] is None:
        if stray := [name for name in (*_LISTS, *_OTHERS) if given[name]]:
            raise InputError(f"--{stray[0].replace('_', '-')} goes with --workspace DIR.")
        if not scenarios:
            raise InputError("Name a scenario, such as law_01, or give --workspace, --task and --check.")
        return None
    if not given["workspace"]:  # as a path, that would be the working directory
        raise InputError("--workspace is empty. Is a variable unset?")
    if scenarios:
        raise InputError("Give a scenario or --workspace, and not both.")
    return OwnTask(
        workspace=Path(given["workspace"]),
        task=given["task"] or "",
        check=given["check"] or "",
        paths={name: given[name] or () for name in _LISTS},
        include=given["include"] or (),
        protect=given["protect"] or (),
        default_protect=not given["no_default_protect"],
        image=given["image"],
        setup=given["setup"],
        check_timeout_sec=CHECK_TIMEOUT_SEC if given["check_timeout"] is None else given["check_timeout"],
    )
