"""Sorts a round that the playing manager failed: a true difficulty, or a brittle check."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from posixpath import basename

from harness.base.text import fenced, one_line, without_middle
from harness.models.judge import Judge
from harness.models.prompts import render
from harness.record.history import History
from harness.run.author.probes import Refused, shown
from harness.run.author.result import Finding
from harness.run.author.standard import Sound
from harness.run.validate.rehearsal import Rehearsal
from harness.spec.scenario import RoundSpec
from sandbox import tree
from sandbox.paths import within
from scoring.tasks.judge_replies import json_objects

_MAX_FILES, _MAX_CHARACTERS = 16, 4000


async def sort(round: RoundSpec, sound: Sound, played: Rehearsal, judge: Judge) -> tuple[Finding, Refused]:
    """The reference's answer in another spelling is right. The judge decides any other."""
    id, given = round.id, played.answers[round.id]
    if await sound.regrader.sort(round, given, sound.decoy.answers[id]) == "form":
        is_brittle, reason = True, "The check refused a right answer for its form."
    else:
        is_brittle, reason = await judge.ask(_question(round, sound, played), _read_verdict)
    output = one_line(played.verdicts[id].output, 300)
    text = f"{id}: {reason} The answer: {shown(given) or 'none'}. The check said: {output}"
    finding = Finding(kind="brittle" if is_brittle else "difficulty", text=text)
    return finding, Refused(round, given, sound.reference.answers[id], is_right=is_brittle)


def _question(round: RoundSpec, sound: Sound, played: Rehearsal) -> str:
    folder, scenario = sound.folder, sound.folder.scenario
    so_far = scenario.rounds[: scenario.rounds.index(round) + 1]
    layers = [folder.workspace, *(each.source for past in so_far for each in folder.update(past))]
    files = {path: layer for layer in layers for path in tree.files(layer, ["."])}
    needed = [path for path in files if within(path, round.needs or ())]
    evidence = dict.fromkeys([*needed, *filter(scenario.manager.grant.may_read, files)])
    checks = sorted(tree.files(folder.checks, ["."]), key=lambda path: basename(path) not in round.check)
    return render(
        "author/sort",
        prompts={each.id: fenced(each.prompt) for each in so_far},
        evidence=_read((path, files[path]) for path in evidence),
        command=fenced(round.check),
        checks=_read((path, folder.checks) for path in checks),
        right=_excerpts(sound.reference.answers[round.id]),
        given=_excerpts(played.answers[round.id]),
        reply=_excerpt(History(played.events).submissions[round.id].reply),
        output=_excerpt(played.verdicts[round.id].output),
    )


def _read(files: Iterable[tuple[str, Path]]) -> dict[str, str]:
    return _excerpts({path: tree.text(root, path) for path, root in list(files)[:_MAX_FILES]})


def _excerpts(texts: Mapping[str, str]) -> dict[str, str]:
    return {path: _excerpt(text) for path, text in list(texts.items())[:_MAX_FILES]}


def _excerpt(text: str) -> str:
    return "(not text)" if "\0" in text else fenced(without_middle(text, _MAX_CHARACTERS))


def _read_verdict(reply: str) -> tuple[bool, str]:
    for each in reversed(list(json_objects(reply))):
        kind, reason = str(each.get("kind")).strip().lower(), each.get("reason")
        if kind in ("brittle", "difficulty") and isinstance(reason, str):
            return kind == "brittle", one_line(reason, 1000)
    raise ValueError('it has no JSON object with a "kind" of brittle or difficulty, and a "reason"')
