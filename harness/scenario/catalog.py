"""Opens the environment of a trial: a scenario's folder, or one sample of a task."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from harness.base.errors import InputError, require_known
from harness.scenario.environment import Environment
from harness.scenario.find import at_address
from harness.scenario.folder import Folder
from harness.scenario.load import load
from harness.scenario.tasks.base import Task
from harness.scenario.tasks.registry import task_class
from harness.spec.samples import TaskOptions
from harness.spec.settings import TrialSpec
from harness.spec.web import WebConfig


def open_environment(spec: TrialSpec) -> Environment:
    path = at_address(spec.scenario)
    if spec.sample is None:
        return load(path)
    return open_task(path, spec.task, spec.settings.web).sample(spec.sample)


def open_outline(spec: TrialSpec) -> Environment:
    """Enough of a trial's environment to check a plan against. See `Task.outline`."""
    path = at_address(spec.scenario)
    if spec.sample is None:
        return load(path)
    return open_task(path, spec.task, spec.settings.web).outline(spec.sample)


def open_task(path: Path, options: TaskOptions, web: WebConfig) -> Task:
    return _task(path.resolve(), options.model_dump_json(), web.model_dump_json())


def expand(
    folders: Sequence[Folder], options: TaskOptions, web: WebConfig
) -> Iterator[tuple[str | None, Environment]]:
    """The environments of a run: each scenario with None, and each chosen sample of a task with its id."""
    tasks = [task_class(folder.scenario.task) for folder in folders if folder.scenario.task]
    if not tasks and options.model_fields_set:
        raise InputError(
            "`data=`, `seed=`, `limit=` and `set=` are for tasks, such as swarmbench/math, "
            "and for generated scenarios."
        )
    if options.data and len(tasks) > 1:
        raise InputError("`data=` is one task's data. Run each task by itself.")
    require_known("set", options.settings, [name for task in tasks for name in task.settings])
    for folder in folders:
        if not folder.scenario.task:
            yield None, folder
            continue
        task = open_task(folder.path, options, web)
        if not (ids := task.sample_ids()):
            raise InputError(f"{options.data or folder.path} has no sample for {folder.scenario.id}.")
        for id in ids:
            if not (isinstance(id, str) and re.fullmatch(r"[\w.-]{1,64}", id)):
                raise InputError(
                    f"{folder.scenario.task}: a sample's id is up to 64 letters, digits, '_', '.' and '-', "
                    f"as text. {id!r} is not."
                )
            yield id, task.outline(id)


@lru_cache(maxsize=16)
def _task(path: Path, options: str, web: str) -> Task:
    """The options come as JSON, because the cache needs hashable arguments."""
    scenario = load(path).scenario
    kind = task_class(scenario.task or "")
    return kind(scenario, path, TaskOptions.model_validate_json(options), WebConfig.model_validate_json(web))
