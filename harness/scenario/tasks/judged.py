"""What the tasks that a judge grades have in common."""

import asyncio
import re
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from harness.base.errors import InputError, JudgeError, did_you_mean
from harness.base.text import fenced, printable, without_middle
from harness.models.judge import Judge
from harness.scenario.check import Submission
from harness.scenario.tasks.base import Task
from harness.scenario.tasks.data import Data, read_json
from harness.scenario.tasks.program import Call, Steps

T = TypeVar("T")

Assignment = tuple[Sequence[str], Sequence[str], str]
"""A subagent's tools, paths and prompt."""


def exhibit(text: str, length: int) -> str:
    """Text for a judge's prompt: cut to a length, and fenced off as data."""
    short_runs = re.sub("`{9,}", "`" * 8, text)  # the fence must be longer than any of them
    return fenced(without_middle(printable(short_runs, lines=True), length))


def judge_of(submission: Submission) -> Judge:
    if not submission.judge:
        raise JudgeError("this task needs a judge, and none is named")
    return submission.judge


async def together(questions: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first to fail stops the rest, which would only cost money."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(question) for question in questions]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


def as_id(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:64]


def found(samples: Mapping[str, T], id: str, data: Data) -> T:
    if id not in samples:
        raise InputError(f"{data.folder} has no sample '{id}'. Has the data changed?")
    return samples[id]


def only_file(data: Data) -> Path:
    if len(data.files) > 1:
        names = ", ".join(file.name for file in data.files[:5])
        raise InputError(f"{data.folder} has several files that could be it ({names}). Give `data=` one.")
    return data.files[0]


def choice(task: Task, name: str, choices: Sequence[str]) -> str | None:
    """One of the task's settings."""
    value = task.options.settings.get(name)
    if value is not None and value not in choices:
        hint = did_you_mean(value, choices)
        raise InputError(f"`set=` {name}: expected one of {', '.join(choices)}, and got '{value}'.{hint}")
    return value


def number(task: Task, name: str, default: float, low: float, high: float) -> float:
    text = task.options.settings.get(name, str(default))
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not low <= float(text) <= high:
        raise InputError(f"`set=` {name}: expected a number from {low:g} to {high:g}, and got '{text}'.")
    return float(text)


def scripted(task: Task, data: Data, id: str, kind: type[T]) -> T:
    """What the reference knows of a bundled sample."""
    if not data.bundled:
        raise InputError(
            f"{task.scenario.id} has a reference solution only for its bundled samples. "
            "With `data=`, name a manager with `model=`."
        )
    return read_json(task.path / "reference.json", dict[str, kind])[id]  # type: ignore[valid-type]


def creating(team: Mapping[str, Assignment]) -> list[Call]:
    return [
        ("CreateSubagent", {"name": name, "tools": list(tools), "accessible_paths": list(paths)})
        for name, (tools, paths, _) in team.items()
    ]


def running(team: Mapping[str, Assignment]) -> list[Call]:
    return [("RunSubagent", {"subagent_id": name, "prompt": prompt}) for name, (_, _, prompt) in team.items()]


def reply_in(result: str) -> str:
    return result.rpartition("\n\nsession_id=")[0].strip()


def reader(prompt: str) -> Steps:
    """A reference's subagent. It reads the files on the prompt's later lines, and replies with their text."""
    pages = yield [("Read", {"file_path": path}) for path in prompt.splitlines()[1:]]
    return re.sub(r"(?m)^\d+\t", "", "\n".join(pages))
