"""Finds the class behind a scenario's `task`: one of ours, or a third party's that the user has allowed."""

import os
import pkgutil
from importlib.metadata import entry_points

from harness.base.errors import InputError, did_you_mean
from harness.scenario.tasks.base import Task

ENTRY_POINTS = "harness.tasks"
VARIABLE = "HARNESS_ALLOW_TASK"
_BUILT_IN = {
    "batch_download": "batch_download:BatchDownload",
    "long_text": "long_text:LongText",
    "math": "math:Math",
    "multi_perspective": "multi_perspective:MultiPerspective",
    "multi_text": "multi_text:MultiText",
    "questions": "questions:Questions",
    "root_cause": "root_cause.task:RootCause",
    "treasure_hunt": "treasure_hunt:TreasureHunt",
    "wide_search": "wide_search.task:WideSearch",
}
FAMILIES = {
    "discovery": "discovery:Discovery",
    "incident": "incident:Incident",
    "study": "study:Study",
}
_allowed: set[str] = set()


def allow_task(*names: str) -> None:
    """Lets scenarios name these tasks, each a `package.module:Class` or an entry point, from now on.

    A task is code that runs on your machine, outside any sandbox. So no file can allow one, a run's included.
    """
    _allowed.update(names)


def task_class(name: str) -> type[Task]:
    if name in FAMILIES:
        path = f"harness.scenario.generated.{FAMILIES[name]}"
    else:
        path = f"{__package__}.{_BUILT_IN[name]}" if name in _BUILT_IN else _third_party(name)
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The task {name} cannot be imported: {error}. Install it, or set PYTHONPATH."
        ) from None
    if not (isinstance(found, type) and issubclass(found, Task)):
        raise InputError(f"The task {name} is not a subclass of harness.api.Task.")
    return found


def _third_party(name: str) -> str:
    installed = {each.name: each.value for each in entry_points(group=ENTRY_POINTS)}
    if ":" not in name and name not in installed:
        raise InputError(
            f"There is no task '{name}'.{did_you_mean(name, [*_BUILT_IN, *FAMILIES, *installed])}"
        )
    if name not in _allowed and name not in os.environ.get(VARIABLE, "").replace(",", " ").split():
        raise InputError(
            f"The task {name} would run its code on this machine, outside any sandbox. If you trust it, "
            f"allow it by name: with --allow-task, in {VARIABLE}, or with api.allow_task()."
        )
    return installed.get(name, name)
