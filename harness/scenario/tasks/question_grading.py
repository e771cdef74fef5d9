"""The judge grades a response against a reference answer, a rubric in prose, or a list of criteria."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from harness.base.text import fenced, paragraphs
from harness.models.judge import Judge
from harness.models.prompts import render
from harness.scenario.tasks.base import graded
from harness.scenario.tasks.judged import quoted
from harness.scenario.tasks.question_file import Criterion, Layout, Question
from harness.spec.verdict import Verdict

CRITERIA_PER_CALL = 25
_MAX_RESPONSE = 200_000
"""In characters: about 30,000 words."""


async def grade(question: Question, response: str, judge: Judge, layout: Layout) -> Verdict:
    is_given = bool(response.strip())

    def prompt(template: str, **values: object) -> str:
        shown = {"question": fenced(question.text), "response": quoted(response, _MAX_RESPONSE)}
        head = render("tasks/questions/head", **shown, answer=question.answer and fenced(question.answer))
        return paragraphs(head, render(f"tasks/questions/{template}", **values))

    rubric, figures = question.rubric, dict[str, float | None]()
    if not rubric:
        score = float(is_given and await judge.ask(prompt("answer"), _is_correct))
        output = f"The judge found that it {'matches' if score else 'does not match'} the reference answer."
    elif isinstance(rubric, str):
        asked = prompt("points", rubric=fenced(rubric), points=f"{layout.points:g}")
        points = await judge.ask(asked, partial(_points, layout.points)) if is_given else 0.0
        score, output = points / layout.points, f"The judge gave it {points:g} of {layout.points:g} points."
    else:
        met: list[bool] = []
        for start in range(0, len(rubric), CRITERIA_PER_CALL):
            some = rubric[start : start + CRITERIA_PER_CALL]
            asked = prompt("criteria", criteria=some)
            met += await judge.ask(asked, partial(_are_met, len(some))) if is_given else [False] * len(some)
        score, output, figures = _weigh(list(zip(rubric, met, strict=True)))
    if layout.threshold:
        figures["success"] = float(score >= layout.threshold - 1e-9)
    return graded(score, output if is_given else "There is no answer.", figures)


def _weigh(found: Sequence[tuple[Criterion, bool]]) -> tuple[float, str, dict[str, float | None]]:
    score = _share(found) or 0.0
    figures = {
        group: _share([each for each in found if each[0].group == group])
        for group in dict.fromkeys(criterion.group for criterion, _ in found if criterion.group)
    }
    merits = [met for criterion, met in found if criterion.weight > 0]
    output = f"It meets {sum(merits)} of {len(merits)} criteria"
    if faults := [met for criterion, met in found if criterion.weight < 0]:
        output += f", and has {sum(faults)} of {len(faults)} faults"
    return max(score, 0), f"{output}.", figures | {"unclipped": score}


def _share(found: Sequence[tuple[Criterion, bool]]) -> float | None:
    """The share of the possible points that was earned. Faults can take it below 0."""
    possible = sum(criterion.weight for criterion, _ in found if criterion.weight > 0)
    return sum(criterion.weight for criterion, met in found if met) / possible if possible else None


def _last(pattern: str, reply: str, form: str) -> str:
    """The last match, since an earlier one may be quoted from the response."""
    if not (found := re.findall(pattern, reply.replace("*", ""))):
        raise ValueError(f"it has no line {form}")
    return str(found[-1])


def _is_correct(reply: str) -> bool:
    pattern = r'(?i)\bVERDICT[" \r]*[-:\n][\W_]*(correct|incorrect)(?![a-z]| ?(?:/|or) ?(?:in)?correct)'
    word = _last(pattern, reply, "'VERDICT: correct' or 'VERDICT: incorrect'")
    return word.lower() == "correct"


def _points(most: float, reply: str) -> float:
    # A rubric's items have points too, so a label in small letters counts only on the last line.
    label = r"\bPOINTS|(?mi:^[^\w\n]*(?:total )?points(?=.*\W*\Z))"
    said = _last(rf"(?:{label}) ?:\s*(.*)", reply, "'POINTS: <number>'")
    number = r"(\d+(?:\.\d+)?)"
    if not (
        found := re.fullmatch(rf"[<\[`$]*{number}(?: ?(?:/|out of) ?{number})?(?: points)?[>\]`$.\s]*", said)
    ):
        raise ValueError("its line 'POINTS:' does not hold one number alone")
    if (points := float(found[1])) > most or float(found[2] or most) != most:
        raise ValueError(f"the points are not from 0 to {most:g}")
    return points


def _are_met(criteria: int, reply: str) -> list[bool]:
    # In "1. No errors of fact: yes", the first word is the criterion's and not the verdict.
    verdict = r"(yes|no)\b(?! \w.*:[* ]*yes\b)"
    lines = re.findall(rf"^[^\w\n]*(\d{{1,9}})[^\w\n]+{verdict}", reply, re.IGNORECASE | re.MULTILINE)
    said: Mapping[int, bool] = {int(number): word.lower() == "yes" for number, word in lines}
    if missing := [number for number in range(1, criteria + 1) if number not in said]:
        raise ValueError(f"it has no line such as '{missing[0]}: yes' or '{missing[0]}: no'")
    return [said[number] for number in range(1, criteria + 1)]
