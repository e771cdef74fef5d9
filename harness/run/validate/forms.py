"""Tells a wrong answer from a right one in a form that the check refused, by the values in each."""

import calendar
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from posixpath import basename
from typing import Any, Literal

Answer = Mapping[str, str]
"""The text of each file that was changed in a round."""

_SYNONYMS = {name.lower(): str(number) for number, name in enumerate(calendar.month_name) if name}
_SYNONYMS |= {"yes": "true", "no": "false"}
_TOKEN = re.compile(r"(?P<number>(?:(?<![\w-])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)|[^\W\d_]+")


def sort(given: Answer, right: Answer, decoy: Answer, prompt: str) -> Literal["no answer", "wrong", "form"]:
    if not given:
        return "no answer"
    asked = asked_for(right, prompt) or right
    everything = "\n".join(given.values())
    for path, text in asked.items():
        mine = given.get(path, everything)
        only_in_decoy = _tokens(decoy.get(path, "")) - _tokens(text)
        if not _holds(_parsed(mine), _parsed(text)) or any(
            each[-1].isdigit() for each in only_in_decoy & _tokens(mine)
        ):
            return "wrong"
    return "form" if asked else "wrong"


def asked_for(answer: Answer, prompt: str) -> Answer:
    """The files that the prompt names. Any others are the agents' own notes."""
    return {path: text for path, text in answer.items() if basename(path) in prompt}


def is_same(given: Answer, right: Answer) -> bool:
    """Whether only spacing, case and punctuation differ. `sort` also lets by "not A" or a wrong order."""
    return all(path in given and _in_order(given[path]) == _in_order(text) for path, text in right.items())


def is_spelt_out(answer: Answer, script: str) -> bool:
    """Whether a script's own text holds any value of the answer, which it then need not work out."""
    written = _tokens(script)
    values = (_tokens(value) for text in answer.values() for value in _leaves(_parsed(text)))
    return not answer or any(tokens and tokens <= written for tokens in values)


def _leaves(value: Any) -> list[Any]:
    if not isinstance(value, dict | list):
        return [value]
    return [leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(each)]


def _holds(given: Any, right: Any, in_place: bool = False) -> bool:
    """Whether every right value is there, and in its place wherever the two have the same shape."""
    if isinstance(right, dict):
        places = given if isinstance(given, dict) and right.keys() <= given.keys() else {}
        return all(_holds(places.get(key, given), value, bool(places)) for key, value in right.items())
    if isinstance(right, list) and isinstance(given, list):
        return len(given) == len(right) and all(any(_holds(each, item) for each in given) for item in right)
    if isinstance(right, list):
        return all(_holds(given, item) for item in right)
    # In a value's own place, a second number is a hedge.
    hedged = in_place and any(token[-1].isdigit() for token in _tokens(given) - _tokens(right))
    return _tokens(right) <= _tokens(given) and not hedged


def _parsed(text: str) -> Any:
    """A text of several lines is a list of them."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        lines = [line for line in text.splitlines() if line.strip()]
        return lines if len(lines) > 1 and "{" not in text else text


def _in_order(text: str) -> list[str]:
    return _token_list(json.dumps(_parsed(text), ensure_ascii=False, sort_keys=True))


def _tokens(value: Any) -> set[str]:
    return set(_token_list(value))


def _token_list(value: Any) -> list[str]:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return [
        f"{Decimal(found[0].replace(',', '')).normalize():f}"
        if found["number"]
        else _SYNONYMS.get(found[0], found[0])
        for found in _TOKEN.finditer(text.lower())
    ]
