"""Tries answers on a draft's checks, so that no repair can pass by making a check accept anything."""

import asyncio
import json
import random
import string
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.base.text import one_line
from harness.run.validate import forms
from harness.run.validate.forms import Answer
from harness.run.validate.rehearsal import Rehearsal
from harness.scenario.check import Submission
from harness.scenario.folder import Folder
from harness.spec.scenario import RoundSpec
from sandbox import tree
from sandbox.host import Host
from sandbox.workspace import open_workspace

_MAX_SPOILT = 12
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)


@dataclass(frozen=True)
class Refused:
    """An answer that an earlier draft's check refused."""

    round: RoundSpec
    answer: Answer
    is_right: bool


async def faults(
    folder: Folder, reference: Rehearsal, kept: Path, earlier: list[Refused], host: Host
) -> list[str]:
    """`kept` holds the workspace as the reference left it after each round."""
    found = []
    for round in folder.scenario.rounds:
        if not (right := forms.asked_for(reference.answers[round.id], round.prompt)):
            found.append(f"{round.id}: the reference writes no file that the prompt names")
            continue
        for answer, should_pass, fault in _probes(round, right, earlier):
            if await _passes(folder, round, answer, kept, reference, host) != should_pass:
                found.append(f"{round.id}: {fault}: {shown(answer)}")
                break
    return found


def shown(answer: Answer) -> str:
    return "; ".join(f"{path} holds {one_line(text, 400)}" for path, text in list(answer.items())[:3])


def _probes(round: RoundSpec, right: Answer, earlier: list[Refused]) -> Iterator[tuple[Answer, bool, str]]:
    """Each answer to try, whether it should pass, and the fault if it does otherwise."""
    for each in earlier:
        if each.round.id != round.id or not right.keys() <= each.answer.keys():
            continue
        # A repair may have changed the right answer, and then the earlier verdict says nothing.
        holds_the_values = forms.sort(each.answer, right, {}, round.prompt) == "form"
        if not each.is_right and not forms.is_same(each.answer, right):
            yield each.answer, False, "the check now accepts a wrong answer that it used to refuse"
        elif each.is_right and holds_the_values and each.round.prompt == round.prompt:
            yield each.answer, True, "the prompt is unchanged, and the check still refuses this right answer"
    for path, text in right.items():
        for spoilt in _spoilt_texts(path, text)[:_MAX_SPOILT]:
            yield {path: spoilt}, False, "the check accepts this wrong answer, and has to test every value"


def _spoilt_texts(path: str, text: str) -> list[str]:
    """Wrong answers in the right form. For a JSON object, there is one for each key."""
    try:
        value = json.loads(text)
        if isinstance(value, dict) and value:
            return [json.dumps(value | {key: _spoilt(item)}) for key, item in value.items()]
        return [json.dumps(_spoilt(value))]
    except (ValueError, RecursionError):
        header = "".join(text.splitlines(keepends=True)[:1]) if path.endswith((".csv", ".tsv")) else ""
        return [header + _spoilt(text.removeprefix(header))]


def _spoilt(value: Any) -> Any:
    """The value is random, so that a repair cannot list the ones that it has been shown."""
    match value:
        case bool():
            return not value
        case int() | float():
            return abs(value) * 2 + random.randint(17, 999)
        case str() if (shifted := _shifted(value, random.randint(1, 9))) != value:
            return shifted
        case list():
            return [_spoilt(item) for item in value] or ["other"]
        case dict() if value:
            return {key: _spoilt(item) for key, item in value.items()}
    return "other"


def _shifted(text: str, by: int) -> str:
    moved = "".join(each[by:] + each[:by] for each in _ALPHABETS)
    return text.translate(str.maketrans("".join(_ALPHABETS), moved))


async def _passes(
    folder: Folder, round: RoundSpec, answer: Answer, kept: Path, reference: Rehearsal, host: Host
) -> bool:
    async with open_workspace(host) as workspace:
        await asyncio.to_thread(tree.overlay, kept / round.id, workspace.root)
        # The reference may have left links, which `overlay` replaces and a plain write would follow.
        with tempfile.TemporaryDirectory(dir=host.scratch) as staged:
            for path, text in answer.items():
                Path(staged, path).parent.mkdir(parents=True, exist_ok=True)
                Path(staged, path).write_text(text, "utf-8", "replace")
            tree.overlay(Path(staged), workspace.root)
        by_agents = {*reference.by_agents[round.id], *answer}
        return (await folder.grade(round, Submission("", workspace, Path(), by_agents=by_agents))).passed
