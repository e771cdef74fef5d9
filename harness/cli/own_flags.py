"""The flags that describe a task on the user's own folder, in place of a scenario."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from harness.base.errors import InputError
from harness.cli.flags import flag, switch
from harness.cli.groups import Group

if TYPE_CHECKING:
    from harness.api import OwnTask

_PANEL = "Your own work"


def _flag(help: str, metavar: str = "PATH") -> Any:
    return flag(help, metavar, _PANEL)


def _current_folder() -> str:
    if Path.home().resolve().is_relative_to(here := Path.cwd()):
        raise InputError(
            f"{here} holds your whole home folder. Go to a project's folder, or name one with --workspace."
        )
    return "."


class OwnWork(Group):
    workspace: str | None = _flag("Work on a copy of this folder, instead of a scenario.", "DIR")
    task: str | None = _flag("What the agents are to do. With none, --agent opens its own interface.", "TEXT")
    check: str | None = _flag(
        "A shell command that fails now, and passes when the task is done. Optional for your own agent.",
        "COMMAND",
    )
    read: list[str] | None = _flag("The manager may read this, and grant it.")
    write: list[str] | None = _flag(
        "The manager may write this too. With no path flags at all, the whole folder."
    )
    delegate: list[str] | None = _flag("The manager may not read this, but may grant it read-only.")
    delegate_write: list[str] | None = _flag("The manager may not read this, but may grant it writable.")
    include: list[str] | None = _flag("Copy this even if git ignores it or it looks like a secret.")
    protect: list[str] | None = _flag(
        "Undo changes to this before the check, as is done for tests.", "PATTERN"
    )
    no_default_protect: bool = switch(
        "--no-default-protect", "Protect only what --protect names, and no tests.", _PANEL
    )
    image: str | None = _flag("A Docker image with the project's dependencies.", "NAME")
    setup: str | None = _flag("A command that installs dependencies. It runs once, and is cached.", "COMMAND")
    check_timeout: float | None = _flag("The check's time limit. By default, 600.", "SECONDS")

    def own_task(self, has_scenario: bool, has_agent: bool = False) -> "OwnTask | None":
        """An agent of the user's works on the current folder, unless told otherwise."""
        from harness.scenario.repo.task import OwnTask, PathList

        workspace = self.workspace
        if workspace is None and has_agent and not has_scenario:
            workspace = _current_folder()
        if workspace is None:
            if stray := [name for name, value in vars(self).items() if value]:
                raise InputError(f"`{stray[0]}=` goes with --workspace DIR.")
            if not has_scenario:
                raise InputError("Name a scenario, such as law_01, or give --workspace, --task and --check.")
            return None
        if has_scenario:
            raise InputError("Give a scenario or --workspace, and not both.")
        return OwnTask(
            workspace=workspace,
            task=self.task,
            check=self.check,
            paths={name: getattr(self, name) or () for name in get_args(PathList)},
            include=self.include or (),
            protect=self.protect or (),
            default_protect=not self.no_default_protect,
            image=self.image,
            setup=self.setup,
            check_timeout_sec=OwnTask.check_timeout_sec if self.check_timeout is None else self.check_timeout,
        )
