"""Compares an answer file with a round's answer, by its values and not by how they are written."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

from harness.scenario.generated.world import Round
from harness.spec.verdict import Verdict
from sandbox import tree

MAX_BYTES = 1 << 20
_FENCED = re.compile(r"\s*```\w*(.*?)```\s*", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?", re.ASCII)


def grade(round: Round, workspace: Path) -> Verdict:
    faults = []
    for path in (round.answer_file, *round.edits):
        try:
            with tree.open_path(workspace, path) as file:
                content = file.read(MAX_BYTES + 1)
        except OSError:
            faults.append(f"{path}: it is missing, or is not a regular file.")
            continue
        if len(content) > MAX_BYTES:
            faults.append(f"{path}: it is larger than 1 MB.")
        elif path == round.answer_file and (fault := fault_in(content, round.answer)):
            faults.append(f"{path}: {fault}.")
        elif path in round.edits and _lines(content) != _lines(round.edits[path].encode()):
            faults.append(f"{path}: it was not changed as asked.")
    output = "\n".join(faults) or f"{round.answer_file} is right."
    return Verdict(passed=not faults, score=float(not faults), output=output)


def fault_in(content: bytes, answer: Mapping[str, object]) -> str | None:
    """Why a file's content fails, or None if it passes. It never tells the right value."""
    try:
        text = content.decode(json.detect_encoding(content))
        fenced = _FENCED.fullmatch(text)
        given = json.loads(fenced[1] if fenced else text, object_pairs_hook=_object)
    except (ValueError, RecursionError):
        return "it is not one JSON object with each key once"
    if not isinstance(given, dict):
        return "it is not a JSON object"
    wrong = _wrong_keys(given, answer)
    return f"wrong or missing: {', '.join(wrong)}" if wrong else None


def _lines(content: bytes) -> list[tuple[int, list[str]]]:
    """Each line's depth and words. In YAML, a setting at another depth is another setting."""
    lines = (re.sub(r"(^|\s)#.*", "", line) for line in content.decode("utf-8-sig", "replace").splitlines())
    indented = [(len(line) - len(line.lstrip()), line.split()) for line in lines if line.strip()]
    indents = sorted({indent for indent, _ in indented})
    return [(indents.index(indent), words) for indent, words in indented]


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Refuses a key that is given twice, which would be two answers."""
    if any(times > 1 for times in Counter(_plain(key) for key, _ in pairs).values()):
        raise ValueError("a key is repeated")
    return dict(pairs)


def _wrong_keys(given: Mapping[str, object], answer: Mapping[str, object]) -> list[str]:
    values = {_plain(key): value for key, value in given.items()}
    return [key for key in answer if _plain(key) not in values or not _same(values[_plain(key)], answer[key])]


def _same(given: object, wanted: object) -> bool:
    if isinstance(wanted, Mapping):
        # Below the top, keys may be part of the answer, as in a count for each site.
        return isinstance(given, dict) and len(given) == len(wanted) and not _wrong_keys(given, wanted)
    if isinstance(wanted, list | tuple):
        left = list(given) if isinstance(given, list) else [given]
        for item in wanted:
            index = next((index for index, each in enumerate(left) if _same_item(each, item)), None)
            if index is None:
                return False
            del left[index]
        return not left
    return not isinstance(given, list | dict) and _plain(given) == _plain(wanted)


def _same_item(given: object, wanted: object) -> bool:
    """An object in a list is a record, which may have more fields than were asked for."""
    if isinstance(given, dict) and isinstance(wanted, Mapping):
        return not _wrong_keys(given, wanted)
    return _same(given, wanted)


def _plain(value: object) -> str | Decimal:
    text = " ".join((value if isinstance(value, str) else json.dumps(value)).split()).casefold()
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", ""))
    return text.removeprefix("/workspace/").removeprefix("./")
