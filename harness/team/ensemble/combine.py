"""Makes one answer of several: by merging them, by choosing the best, or by counting them as votes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from harness.base.text import paragraphs
from harness.models.pool import is_scripted
from harness.models.prompts import render
from harness.record.events import MAIN_SESSION
from harness.team.agent import Agent, FinalReply
from harness.team.team import Team
from harness.tools.toolbox import Toolbox

ATTEMPTS = 3

Answers = Mapping[int, str]


async def combine(team: Team, manager: Agent, tools: Toolbox, task: str, answers: Answers) -> FinalReply:
    """Asks the manager's model for one answer. If it cannot choose, the most common answer wins."""
    if not answers:
        return FinalReply("", "no member gave an answer")
    alike = _alike(answers)
    commonest = FinalReply(answers[_winner(alike)])
    if is_scripted(manager.model_role.spec):  # a script cannot read the answers
        return commonest
    session = team.new_session(manager, MAIN_SESSION)
    shown = render("ensemble/answers", task=task, answers=answers)
    if not (baseline := team.settings.baseline):
        return await session.work(paragraphs(shown, render("ensemble/merge")), tools, team.round)
    if len(alike) == 1:
        return commonest
    template, read = _QUESTIONS[baseline.name]
    question = render(template, numbers=list(answers))
    prompt = paragraphs(shown, question)
    for _ in range(ATTEMPTS):
        if (final := await session.work(prompt, tools, team.round)).limit:
            return final
        if not final.truncated and (number := read(final.reply, answers)):
            return FinalReply(answers[number])
        prompt = paragraphs("That reply could not be used.", question)
    return commonest


def _alike(answers: Answers) -> list[list[int]]:
    groups = defaultdict(list)
    for number, answer in answers.items():
        groups[" ".join(answer.split())].append(number)
    return list(groups.values())


def _winner(groups: Iterable[Sequence[int]]) -> int:
    """The number of the first answer in the largest group. A tie goes to the earlier member."""
    return min(max(groups, key=lambda group: (len(group), -min(group))))


def _best(reply: str, answers: Answers) -> int | None:
    # The colon tells the verdict from prose such as "it is the best, 3 is wrong".
    label = r"(?<!second[- ])(?<!next[- ])\bBEST(?: answer)?[*_ ]*:\W*(?:(?:answer|number)\W*)*"
    found = re.findall(rf"(?:{label}|\A\W*(?=\d+\W*\Z))(\d{{1,9}})\b", reply, re.IGNORECASE)
    return int(found[-1]) if found and int(found[-1]) in answers else None


def _most_voted(reply: str, answers: Answers) -> int | None:
    last = ["", *re.findall(r"\bGROUPS\W*?:[*\s]*(.*)", reply, re.IGNORECASE)][-1]
    # Reject other separators, as in "1; 2 3" or "1, 2 3", which would be read as a single group.
    if re.search(r"\d[^\d|]*[;/)\]}｜][^\d|]*\d", last) or any(
        re.search(r"\d, *\d", part) and re.search(r"\d +\d", part) for part in last.split("|")
    ):
        return None
    groups = [[int(number) for number in re.findall(r"\d{1,9}", part)] for part in last.split("|")]
    is_partition = sorted(number for group in groups for number in group) == sorted(answers)
    return _winner(filter(None, groups)) if is_partition else None


_QUESTIONS: dict[str, tuple[str, Callable[[str, Answers], int | None]]] = {
    "best-of-n": ("ensemble/choose", _best),
    "vote": ("ensemble/vote", _most_voted),
}
