"""The flags that describe a task on the user's own folder, in place of a scenario."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, get_args

from harness.base.errors import InputError
from harness.cli.flags import flag
from harness.cli.groups import Group

if TYPE_CHECKING:
    from harness.api import OwnTask


def _flag(help: str, metavar: str | None = "PATH", *names: str) -> Any:
    return flag(help, metavar, "Your own work", *names)


@dataclass(frozen=True)
class OwnWork(Group):
    workspace: Annotated[
        str | None, _flag("A folder to work on a copy of, in place of a scenario.", "DIR")
    ] = None
    task: Annotated[str | None, _flag("What to do there.", "TEXT")] = None
    check: Annotated[str | None, _flag("It fails now, and passes when the task is done.", "COMMAND")] = None
    read: Annotated[list[str] | None, _flag("The manager may read this.")] = None
    write: Annotated[
        list[str] | None, _flag("It may read and write this. With none of these four flags, everything.")
    ] = None
    delegate: Annotated[list[str] | None, _flag("It may only grant this, read-only.")] = None
    delegate_write: Annotated[list[str] | None, _flag("It may only grant this, either way.")] = None
    include: Annotated[list[str] | None, _flag("Copy this, though it is ignored or looks like a secret.")] = (
        None
    )
    protect: Annotated[list[str] | None, _flag("Restore this before the check, as tests are.", "PATTERN")] = (
        None
    )
    no_default_protect: Annotated[
        bool, _flag("Restore only what --protect names.", None, "--no-default-protect")
    ] = False
    image: Annotated[str | None, _flag("A Docker image with the project's dependencies.", "NAME")] = None
    setup: Annotated[str | None, _flag("Installs them, once, into a cached image.", "COMMAND")] = None
    check_timeout: Annotated[float | None, _flag("600 by default.", "SECONDS")] = None

    def own_task(self, has_scenario: bool) -> "OwnTask | None":
        from harness.scenario.repo.task import OwnTask, PathList

        if self.workspace is None:
            if stray := [name for name, value in vars(self).items() if value]:
                raise InputError(f"`{stray[0]}=` goes with --workspace DIR.")
            if not has_scenario:
                raise InputError("Name a scenario, such as law_01, or give --workspace, --task and --check.")
            return None
        if has_scenario:
            raise InputError("Give a scenario or --workspace, and not both.")
        return OwnTask(
            workspace=self.workspace,
            task=self.task or "",
            check=self.check or "",
            paths={name: getattr(self, name) or () for name in get_args(PathList)},
            include=self.include or (),
            protect=self.protect or (),
            default_protect=not self.no_default_protect,
            image=self.image,
            setup=self.setup,
            check_timeout_sec=OwnTask.check_timeout_sec if self.check_timeout is None else self.check_timeout,
        )
