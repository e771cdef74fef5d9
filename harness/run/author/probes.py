"""Tries answers on a draft's checks, so that no repair can pass by making a check accept anything."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.base.text import one_line
from harness.run.author.wrong_answers import wrong_answers
from harness.run.validate import forms
from harness.run.validate.forms import Answer
from harness.run.validate.regrade import Regrader
from harness.spec.scenario import RoundSpec


@dataclass(frozen=True)
class Refused:
    """An answer that an earlier draft's check refused."""

    round: RoundSpec
    answer: Answer
    expected: Answer
    """The reference's answer in that draft."""
    is_right: bool


async def faults(regrader: Regrader, earlier: list[Refused]) -> list[str]:
    found = []
    for round in regrader.folder.scenario.rounds:
        if not (right := forms.asked_for(regrader.reference.answers[round.id], round.prompt)):
            found.append(f"{round.id}: the reference writes no file that the prompt names")
            continue
        for answer, should_pass, fault in _probes(round, right, earlier):
            if await regrader.passes(round, answer) != should_pass:
                found.append(f"{round.id}: {fault}: {shown(answer)}")
                break
    return found


def shown(answer: Answer) -> str:
    return "; ".join(f"{path} holds {one_line(text, 400)}" for path, text in list(answer.items())[:3])


def _probes(round: RoundSpec, right: Answer, earlier: list[Refused]) -> Iterator[tuple[Answer, bool, str]]:
    """Each answer to try, whether it should pass, and the fault if it does otherwise."""
    # Unless this one passes, refusing the others proves nothing.
    yield right, True, "the answer must be text of under 64 KB that passes by itself, and this does not"
    for each in earlier:
        if each.round.id != round.id or not right.keys() <= each.answer.keys():
            continue
        # A repair may have changed the right answer, and then the earlier verdict says nothing.
        kind = forms.sort(each.answer, right, {}, round.prompt)
        is_unchanged = forms.sort(each.expected, right, {}, round.prompt) == "form"
        if not each.is_right and (kind == "wrong" or (kind == "unclear" and is_unchanged)):
            yield each.answer, False, "the check now accepts a wrong answer that it used to refuse"
        elif each.is_right and kind == "form" and each.round.prompt == round.prompt:
            answer = {path: each.answer[path] for path in right}
            yield answer, True, "the prompt is unchanged, and the check still refuses this right answer"
    for path, text in right.items():
        for wrong in wrong_answers(path, text):
            yield {path: wrong}, False, "the check accepts this wrong answer, and has to test every value"
