"""Finds a round's answer in the files and prompts that agents are given.

Evidence may well hold an answer's values, so those alone give it away only where no evidence should be.
"""

import html
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from posixpath import basename

from harness.run.validate import forms
from harness.run.validate.rehearsal import Rehearsal
from harness.scenario.check import PUBLIC
from harness.scenario.folder import Folder
from harness.spec.scenario import RoundSpec
from sandbox import tree
from sandbox.paths import within

_MAX_UNPACKED_BYTES, _MIN_COPY_CHARACTERS = 1 << 20, 40
_ODDS = 20
"""A number is no coincidence if a text with so many others would hold it less than once in this many."""


@dataclass
class _Given:
    """A file or a prompt."""

    name: str
    path: str | None
    """Its path in the workspace. None for a prompt."""
    text: str

    @cached_property
    def words(self) -> str:
        return _phrase(self.text)

    @cached_property
    def numbers(self) -> int:
        return len({word for word in self.words.split() if word[-1].isdigit()})


def faults(folder: Folder, reference: Rehearsal, decoy: Rehearsal) -> list[str]:
    given, needs, found = list(_files(folder, folder.workspace)), set[str](), []
    for round in folder.scenario.rounds:  # what comes later is too late to help
        given += [file for each in folder.update(round) for file in _files(folder, each.source)]
        given.append(_Given(f"the prompt of {round.id}", None, round.prompt))
        needs.update(round.needs or ())
        right = forms.asked_for(reference.answers[round.id], round.prompt)
        names = dict.fromkeys(
            name
            for path, text in right.items()
            for name in _holders(
                folder, round, path, text, decoy.answers[round.id].get(path, ""), given, needs
            )
        )
        found += [f"{round.id}: {name} gives the answer away. Take it out of there." for name in names]
    return [*_copies(folder, given), *found]


def _copies(folder: Folder, given: list[_Given]) -> Iterator[str]:
    checks = (path for path in tree.files(folder.path, ["checks"]) if not within(path, [f"checks/{PUBLIC}"]))
    for path in ("scenario.yaml", "reference.yaml", *(path for path in checks if path.endswith(".py"))):
        if len(text := tree.text(folder.path, path).strip()) >= _MIN_COPY_CHARACTERS:
            for each in (each for each in given if text in each.text):
                yield f"{each.name} holds a copy of {path}, which no agent may see."


def _holders(
    folder: Folder, round: RoundSpec, path: str, right: str, decoy: str, given: list[_Given], needs: set[str]
) -> Iterator[str]:
    """The names of the files and prompts that give away `right`, the text of the answer's file `path`."""
    values, whole = _values(right), _phrase(right)
    tempting = _values(decoy) - values
    own = folder.scenario.manager.grant
    evidence = [each for each in given if each.path and within(each.path, needs)]
    sources = [text for each in evidence for text in (_phrase(each.path), each.words)]
    worked_out = {value for value in values if not any(value in text for text in sources)}
    for each in given:
        if not values or not all(value in each.words for value in values):
            continue
        # The manager's own reading may list the choices, but must not single out the right one.
        is_own = each not in evidence and (not each.path or own.may_read(each.path))
        singles_out = is_own and not any(value in each.words for value in tempting)
        if (
            each.words == whole
            or _has_object(each.text, right)
            or (each.path and _is_labelled(each, round, path, values))
            or any(_is_no_coincidence(value, each) for value in (values if singles_out else worked_out))
        ):
            yield each.name


def _has_object(text: str, answer: str) -> bool:
    """Whether the text has the answer's JSON object, under its own keys."""
    if not isinstance(right := forms.parsed(answer), dict) or not right:
        return False
    text = text.replace('\\"', '"')
    for start in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            found = json.dumps(json.JSONDecoder().raw_decode(text, start.start())[0])
            if forms.sort({"": found}, {"": answer}, {}, f"{' '.join(right)} in any order") == "form":
                return True
    return False


def _is_labelled(file: _Given, round: RoundSpec, path: str, values: set[str]) -> bool:
    """Whether the file says that these values are an answer, by its name or in the line that has them."""
    label = re.compile(r"\b(answers?|solutions?)\b|answer_key", re.IGNORECASE)
    if label.search(file.path or ""):
        return True
    names = "|".join(map(re.escape, [round.id, basename(path)]))
    labelled = re.finditer(
        rf"""(?:^[\W_]*(?:{names})["'*]*\s*[:=]|\b(?i:answer)\b)(.*)""", file.text, re.MULTILINE
    )
    return any(all(value in _phrase(line[1]) for value in values) for line in labelled)


def _is_no_coincidence(value: str, given: _Given) -> bool:
    digits = sum(map(str.isdigit, value))
    return "\0" not in given.text and max(given.numbers, 1) * _ODDS < 10**digits


def _values(answer: str) -> set[str]:
    return {phrase for leaf in forms.leaves(forms.parsed(answer)) if (phrase := _phrase(leaf)).strip()}


def _phrase(value: object) -> str:
    """With a space at each end, so that one phrase is in another only as whole words."""
    return f" {' '.join(forms.words(value))} "


def _files(folder: Folder, layer: Path) -> Iterator[_Given]:
    for path in tree.files(layer, ["."]):
        name = f"{'workspace' if layer == folder.workspace else f'updates/{layer.name}'}/{path}"
        yield _Given(name, path, _text(tree.content(layer, path)))


def _text(content: bytes) -> str:
    """An Office file or a zip archive is unpacked. A text with a NUL has numbers that mean nothing."""
    unreadable = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts, room = [], _MAX_UNPACKED_BYTES
        for member in archive.infolist():
            if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others have no bound
                with archive.open(member) as file:
                    parts.append(file.read(room))
                room -= len(parts[-1])
        return html.unescape(re.sub(r"<[^<>]*>", " ", b"\n".join(parts).decode(errors="replace")))
    return content.decode(errors="replace") + ("\0" if content.startswith(b"%PDF") else "")
