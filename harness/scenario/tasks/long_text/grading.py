"""The two judged parts of a survey's score."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

from harness.base.rows import Row
from harness.models.judge import Judge
from harness.models.prompts import render
from harness.scenario.tasks.judged import gather, quoted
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
    """The judge answers from the survey, and then marks that. Only the second call sees the gold answer."""
    asked = quoted(question.question, 3000)
    answer = await judge.ask(render("tasks/long_text/read", survey=survey, question=asked), str.strip)
    gold = question.answer if isinstance(question.answer, str) else "\n".join(question.answer)
    prompt = render(
        "tasks/long_text/mark", question=asked, gold=quoted(gold, 3000), answer=quoted(answer, 3000)
    )
    return await judge.ask(prompt, read_level)


async def quality(judge: Judge, survey: str, checklist: Mapping[str, Sequence[Item]]) -> float:
    """The mean score of the checklist's items. The judge is asked once for each aspect."""

    async def scores(items: Sequence[Item]) -> list[float]:
        lines = (
            line
            for id, item in enumerate(items)
            for line in (f"checklist_id {id}: {item.question}", *(f"    {level}" for level in item.levels))
        )
        prompt = render("tasks/long_text/quality", survey=survey, checklist=quoted("\n".join(lines), 30_000))
        return await judge.ask(prompt, partial(read_checklist, items=len(items)))

    return fmean(score for aspect in await gather(map(scores, checklist.values())) for score in aspect)
