"""The two judged parts of a survey's score."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

from harness.models.judge import Judge
from harness.models.prompts import render
from harness.scenario.tasks.data import Row
from harness.scenario.tasks.judged import exhibit, together
from scoring.tasks.judge_replies import read_checklist, read_level

MAX_SURVEY = 200_000
"""In characters: about 30,000 words."""


class Question(Row, coerce_numbers_to_str=True):
    question: str
    answer: str | list[str]


class Item(Row):
    question: str
    metrics: list[str] | dict[str, str]

    @property
    def levels(self) -> list[str]:
        if isinstance(self.metrics, list):
            return self.metrics
        return [f"{level}: {text}" for level, text in self.metrics.items()]


async def consistency(judge: Judge, survey: str, question: Question) -> float:
    """The reader never sees the gold answer, so it cannot find in the survey what is not there."""
    asked = exhibit(question.question, 3000)
    answer = await judge.ask(render("tasks/long_text/read", survey=survey, question=asked), _some_text)
    gold = question.answer if isinstance(question.answer, str) else "\n".join(question.answer)
    prompt = render(
        "tasks/long_text/mark", question=asked, gold=exhibit(gold, 3000), answer=exhibit(answer, 3000)
    )
    return await judge.ask(prompt, read_level)


async def quality(judge: Judge, survey: str, checklist: Mapping[str, Sequence[Item]]) -> float:
    """One call for each aspect, and the mean of all their items."""

    async def scores(items: Sequence[Item]) -> list[float]:
        lines = (
            line
            for id, item in enumerate(items)
            for line in (f"checklist_id {id}: {item.question}", *(f"    {level}" for level in item.levels))
        )
        prompt = render("tasks/long_text/quality", survey=survey, checklist=exhibit("\n".join(lines), 30_000))
        return await judge.ask(prompt, partial(read_checklist, items=len(items)))

    return fmean(score for aspect in await together(map(scores, checklist.values())) for score in aspect)


def _some_text(reply: str) -> str:
    if not reply.strip():
        raise ValueError("it is empty")
    return reply.strip()
