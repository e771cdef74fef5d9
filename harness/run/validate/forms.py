"""Tells a wrong answer from a right one in a form that the check refused, by the values in each."""

import calendar
import csv
import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from posixpath import basename, splitext
from typing import Any, Literal

from harness.scenario.library.answers import parse_date

Answer = Mapping[str, str]
"""The text of each file that was changed in a round."""

Kind = Literal["no answer", "wrong", "unclear", "form"]
"""`form` is the same answer, spelt otherwise. `unclear` has the right values, but may mean something else."""

_TABLES = (".csv", ".tsv")
_DATA = ("", ".json", ".jsonl", ".txt", ".md", *_TABLES)
"""In other files, such as code, spacing and case can change the meaning."""
_TRUTHS = {"yes": "true", "no": "false", "none": "null"}
_SYNONYMS = {name.lower(): str(number) for number, name in enumerate(calendar.month_name) if name} | _TRUTHS
_NUMBER = r"(?P<number>(?:(?<![\w-])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)?)"
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d_]+")
_TOKEN_OR_SIGN = re.compile(rf"""{_TOKEN.pattern}|(?<!\w)-|-(?!\w)|[^\w\s.,;:'"`-]""")
_PADDING = {"about", "in", "all", "total", "the", "is", "$", "£", "€", "usd", "gbp", "eur", "dollars"}
"""Words that leave a number's meaning as it is."""
_HEDGES = {"not", "never", "or", "nor", "except", "unless"}


def sort(given: Answer, right: Answer, decoy: Answer, prompt: str, stated: str = "") -> Kind:
    """`stated` is any other text that may have given the answer's form, such as an earlier prompt."""
    if not given:
        return "no answer"
    asked = asked_for(right, prompt) or right
    if asked and all(_is_same_file(path, given, text, prompt, stated) for path, text in asked.items()):
        return "form"
    everything = "\n".join(given.values())
    for path, text in asked.items():
        mine = given.get(path, everything)
        only_in_decoy = _tokens(decoy.get(path, "")) - _tokens(text)
        if not _holds(parsed(mine), parsed(text)) or any(
            each[-1].isdigit() for each in only_in_decoy & _tokens(mine)
        ):
            return "wrong"
    return "unclear" if asked else "wrong"


def asked_for(answer: Answer, prompt: str) -> Answer:
    """The files that the prompt names. Any others are their writer's own notes."""
    return {path: text for path, text in answer.items() if basename(path) in prompt}


def is_spelt_out(answer: Answer, script: str) -> bool:
    """Whether a script's own text holds any value of the answer, which it then need not work out."""
    written = _tokens(script)
    values = (_tokens(value) for text in answer.values() for value in leaves(parsed(text)))
    return not answer or any(tokens and tokens <= written for tokens in values)


def parsed(text: str) -> Any:
    """JSON, perhaps in a code fence. Any other text of several lines is a list of them."""
    fenced = re.fullmatch(r"```\w*\n(.*)```", text.strip(), re.DOTALL)
    try:
        return json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        lines = [line for line in text.splitlines() if line.strip()]
        return lines if len(lines) > 1 and "{" not in text else text


def leaves(value: Any) -> list[Any]:
    if not isinstance(value, dict | list):
        return [value]
    return [leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in leaves(each)]


def words(value: Any) -> list[str]:
    """The words and numbers in a value, in order, each in one spelling."""
    return [
        _plain_number(found[0]) if found["number"] else _SYNONYMS.get(found[0], found[0])
        for found in _TOKEN.finditer(_text(value))
    ]


def _is_same_file(path: str, given: Answer, right: str, prompt: str, stated: str) -> bool:
    if (suffix := splitext(path)[1].lower()) not in _DATA or path not in given:
        return False
    mine, theirs = map(_rows if suffix in _TABLES else parsed, (given[path], right))
    if isinstance(mine, dict) and isinstance(theirs, dict) and len(mine) == len(theirs) == 1:
        [key], [value] = theirs, mine.values()
        if key.lower() not in f"{prompt} {stated}".lower():  # nothing told the writer its name
            mine = {key: value}
    # With several lists, those words may be about another one.
    return _is_same(mine, theirs, any_order="any order" in prompt.lower() and _lists(theirs) == 1)


def _rows(text: str) -> Any:
    """Each row's cells by their column, since an empty cell moves the values after it."""
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.partition("\n")[0].count))
        return [{str(column): cell for column, cell in enumerate(row)} for row in rows if row]
    return text


def _lists(value: Any) -> int:
    """How many lists in it have an order."""
    if isinstance(value, list):
        return (len(value) > 1) + sum(map(_lists, value))
    return sum(map(_lists, value.values())) if isinstance(value, dict) else 0


def _is_same(given: Any, right: Any, any_order: bool, key: str = "") -> bool:
    """Whether each value is in its place, with nothing added that could change its meaning."""
    if isinstance(right, dict):
        if not isinstance(given, dict) or len(given) != len(right):
            return False
        named = {tuple(words(name)): value for name, value in given.items()}
        return all(
            tuple(words(name)) in named and _is_same(named[tuple(words(name))], value, any_order, name)
            for name, value in right.items()
        )
    if isinstance(right, list):
        items = list(given) if isinstance(given, list) else [given]
        for item in right:
            places = items if any_order else items[:1]
            at = next((at for at, each in enumerate(places) if _is_same(each, item, any_order, key)), None)
            if at is None:
                return False
            del items[at]
        return not items
    return not isinstance(given, dict | list) and _is_same_value(given, right, key)


def _is_same_value(given: Any, right: Any, key: str) -> bool:
    if day := parse_date(right):
        return parse_date(given) == day
    # In text, 1.10 may be another version or clause than 1.1.
    mine, theirs = (_spelling(each, as_numbers=not isinstance(right, str)) for each in (given, right))
    has_number = any(token[-1].isdigit() for token in theirs)
    units = {word for word in words(key) if word.isalpha()} - _HEDGES
    units |= {"%"} if units & {"percent", "percentage", "pct"} else set()
    padding = _PADDING | units if has_number else set()
    return any(
        mine[at : at + len(theirs)] == theirs and {*mine[:at], *mine[at + len(theirs) :]} <= padding
        for at in range(min(len(mine), len(padding)) + 1)
    )


def _spelling(value: Any, as_numbers: bool) -> list[str]:
    """Like `words`, but with the signs that carry meaning."""
    return [
        _plain_number(found[0])
        if found["number"] and as_numbers
        else _TRUTHS.get(found[0], found[0].replace(",", ""))
        for found in _TOKEN_OR_SIGN.finditer(_text(value))
    ]


def _holds(given: Any, right: Any, in_place: bool = False) -> bool:
    """Whether every right value is there, and in its place wherever the two have the same shape."""
    if isinstance(right, dict):
        places = given if isinstance(given, dict) and right.keys() <= given.keys() else {}
        return all(_holds(places.get(key, given), value, bool(places)) for key, value in right.items())
    if isinstance(right, list) and isinstance(given, list):
        return len(given) == len(right) and all(any(_holds(each, item) for each in given) for item in right)
    if isinstance(right, list):
        return all(_holds(given, item) for item in right)
    if parse_date(given) and parse_date(right):
        return parse_date(given) == parse_date(right)
    # In a value's own place, a second number or a word of doubt is a hedge.
    added = _tokens(given) - _tokens(right) if in_place else set()
    return _tokens(right) <= _tokens(given) and not any(
        each[-1].isdigit() or each in _HEDGES for each in added
    )


def _tokens(value: Any) -> set[str]:
    return set(words(value))


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).lower()


def _plain_number(text: str) -> str:
    return f"{Decimal(text.replace(',', '')).normalize():f}"
