"""Reads a judge's verdict. Each reader raises ValueError at a reply that has none, or one out of range."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

LEVELS = (0, 0.25, 0.5, 0.75, 1)

_JUDGEMENT = r"equivalence\s+judge?ment"
_VERDICT = r"(true|false)\b(?!\W*(?:or\s+)?(?:true|false)\b)"
_NUMBER = r"(-?(?:\d+(?:\.\d*)?|\.\d+)(?:e\d+)?)\s*(?:(?:/|out of)\s*(\d+)|%)?"
_LABEL = r"(?:rating|评分)\s*:\s*"
# In order of trust. A lone number in single brackets is more often a citation than a rating.
_RATINGS = (
    rf"{_LABEL}{_NUMBER}[\s.]*\Z",
    rf"{_LABEL}\[+\s*{_NUMBER}\s*\]",
    rf"\[\[\s*{_NUMBER}\s*\]\]",
    rf"(?m)\A[\s#]*{_LABEL}{_NUMBER}[ .]*$",  # further down, it may be quoted from a peer review
    rf"\A\s*\[{_NUMBER}\]\s*\Z",
)
_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})|(\\)')
_MAX_FALSE_STARTS = 200


def read_equivalence(reply: str) -> bool:
    """Reads TRUE or FALSE. Text above the last heading is ignored, as it may be quoted from the work."""
    start = max((heading.start() for heading in re.finditer(rf"(?im)^#+[ *]*{_JUDGEMENT}", reply)), default=0)
    found = re.findall(rf"(?i)(?:{_JUDGEMENT}|\A(?=\W*\w+\W*\Z))\W*{_VERDICT}", reply[start:])
    if not found:
        raise ValueError("it has no 'Equivalence Judgement' of TRUE or FALSE")
    return str(found[-1]).lower() == "true"


def read_rating(reply: str) -> float:
    """Reads a rating out of 100. The last one counts, as a judge may first quote the form or the work."""
    plain = unicodedata.normalize("NFKC", reply).lower().translate(str.maketrans("【】", "[]", "*`\\\r"))
    plain = re.sub(r"(\]+) ?((?:/|out of) ?\d+)", r"\2\1", plain)  # [[8]]/10 is [[8/10]]
    found = next(filter(None, (re.findall(pattern, plain) for pattern in _RATINGS)), None)
    if not found:
        raise ValueError("it has no 'Rating: [[N]]'")
    rating, out_of = float(found[-1][0]), found[-1][1]
    # A 0 can only mean the worst. 0.8 may well be on another scale.
    if out_of not in ("", "100") or not (rating == 0 or 1 <= rating <= 100):
        raise ValueError("the rating is not on the scale from 1 to 100")
    return rating


def read_level(reply: str) -> float:
    entries = [entry for entry in json_objects(reply) if "score" in entry]
    if not entries:
        raise ValueError("it has no JSON object with a 'score'")
    return number_among(entries[-1]["score"], LEVELS)


def read_checklist(reply: str, items: int) -> list[float]:
    """A level for each item, in the order of their ids, which start at 0."""
    entries = [entry for entry in json_objects(reply) if "checklist_id" in entry][-items:]
    by_id = {str(entry["checklist_id"]): entry.get("evaluation_score") for entry in entries}
    if by_id.keys() != set(map(str, range(items))):
        raise ValueError(f"it does not have one JSON object for each checklist_id from 0 to {items - 1}")
    return [number_among(by_id[str(id)], LEVELS) for id in range(items)]


def number_among(value: object, allowed: Sequence[float]) -> float:
    """Reads a score that must be one of `allowed`. Judges often put it in quotes."""
    try:
        if (number := float(str(value))) in allowed:
            return number
    except ValueError:
        pass
    raise ValueError(f"a score is not one of {', '.join(map(str, allowed))}")


def json_objects(reply: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects among a reply's prose and fences. LaTeX in a string is allowed."""
    text = _ESCAPE.sub(lambda match: r"\\" if match[1] else match[0], reply)
    decoder, opening = json.JSONDecoder(strict=False), re.compile(r'\{\s*"')
    at = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (start := opening.search(text, at)):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at, false_starts = start.end(), false_starts + 1
        else:
            yield value
