"""What the tasks that a judge grades have in common."""

import asyncio
import re
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from harness.base.errors import JudgeError
from harness.base.text import fenced, printable, without_middle
from harness.models.judge import Judge
from harness.scenario.check import Submission

T = TypeVar("T")


def quoted(text: str, length: int) -> str:
    """Text for a judge's prompt: cut to a length, and fenced off as data."""
    short_runs = re.sub("`{9,}", "`" * 8, text)  # the fence must be longer than any of them
    return fenced(without_middle(printable(short_runs, lines=True), length))


def judge_of(submission: Submission) -> Judge:
    if not submission.judge:
        raise JudgeError("this task needs a judge, and none is named")
    return submission.judge


async def gather(questions: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Asks the questions concurrently. The first failure cancels the rest, which would only cost money."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(question) for question in questions]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
