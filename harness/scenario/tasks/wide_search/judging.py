"""Asks the judge which cells of an answer's table match those of the gold table."""

import asyncio
import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from harness.base.text import fenced, shorten
from harness.models.judge import Judge
from harness.models.prompts import render
from scoring.tasks.wide_search import Align, Compare, Steps, Tally, advance

# So that neither a table of thousands of rows nor one vast cell is too much for the judge.
_BATCH = 100
_MAX_CELL = 2000


async def with_judge(steps: Steps, judge: Judge) -> Tally:
    reply: object = None
    while not isinstance(step := await asyncio.to_thread(advance, steps, reply), Tally):
        reply = await (_align(judge, step) if isinstance(step, Align) else _compare(judge, step))
    return step


async def _align(judge: Judge, question: Align) -> dict[str, str]:
    same: dict[str, str] = {}
    reference = _numbered(question.reference)
    for start in range(0, len(question.values), _BATCH):
        values = _numbered(question.values[start : start + _BATCH])
        prompt = render(
            "tasks/wide_search/align",
            column=question.column,
            values=_data(values),
            reference=_data(reference),
        )
        choices = await judge.ask(prompt, partial(_choices, [*values], [*reference, "0"]))
        same |= {values[number]: reference[choice] for number, choice in choices.items() if choice != "0"}
    return same


async def _compare(judge: Judge, question: Compare) -> set[tuple[str, str]]:
    accepted = set()
    for start in range(0, len(question.pairs), _BATCH):
        pairs = _numbered(question.pairs[start : start + _BATCH])
        shown = {
            number: {"given": shorten(given, _MAX_CELL + len(right)), "reference": right}
            for number, (given, right) in pairs.items()
        }
        prompt = render(
            "tasks/wide_search/compare",
            column=question.column,
            criterion=question.criterion,
            pairs=_data(shown),
        )
        marks = await judge.ask(prompt, partial(_choices, [*pairs], ["0", "1"]))
        accepted |= {pairs[number] for number, mark in marks.items() if mark == "1"}
    return accepted


def _numbered(items: Sequence[Any]) -> dict[str, Any]:
    return {str(number): item for number, item in enumerate(items, 1)}


def _data(items: dict[str, Any]) -> str:
    shown = {key: shorten(item, _MAX_CELL) if isinstance(item, str) else item for key, item in items.items()}
    return fenced(json.dumps(shown, ensure_ascii=False, indent=0))


def _choices(numbers: Sequence[str], allowed: Sequence[str], reply: str) -> dict[str, str]:
    """Reads the reply's last JSON object, since a judge may first quote cells that look like a verdict."""
    if not (objects := re.findall(r'\{\s*"[^{}]*\}', reply)):
        raise ValueError("it has no JSON object")
    given = json.loads(re.sub(r",\s*\}$", "}", objects[-1]))
    for number in numbers:
        if str(given.get(number)) not in allowed:
            raise ValueError(f'"{number}" is missing, or is not given one of the numbers that are allowed')
    return {number: str(given[number]) for number in numbers}
