"""Makes wrong answers from a right one. Each has one mistake, so a check must test every value."""

import csv
import io
import json
import random
import re
import string
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import chain, zip_longest
from posixpath import splitext
from typing import Any

from harness.base.groups import grouped

MAX_ANSWERS = 48
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)

_Field = tuple[str, ...]
"""Where a mistake is, and of what kind. The items of a list share their fields."""


def wrong_answers(path: str, text: str) -> list[str]:
    """All of them if they are few. Otherwise a sample that has each field's first and last value."""
    value, write = _read(path, text)
    by_field = grouped(_mistakes(value), lambda mistake: mistake[0]).values()
    ends = [each for found in by_field for each in (found[:1] + found[1:][-1:])]
    middles = (random.sample(found[1:-1], len(found[1:-1])) for found in by_field)
    rest = [each for each in chain.from_iterable(zip_longest(*middles)) if each]
    return [write(wrong) for _, wrong in ends + rest[: max(MAX_ANSWERS - len(ends), 0)]]


def _read(path: str, text: str) -> tuple[Any, Callable[[Any], str]]:
    """A file's values, and the function that writes such values in the same form."""
    suffix, lines = splitext(path)[1].lower(), [line for line in text.splitlines() if line.strip()]
    with suppress(ValueError, RecursionError):
        return json.loads(text), json.dumps
    with suppress(ValueError, RecursionError):
        return list(map(json.loads, lines)), lambda items: "".join(f"{json.dumps(each)}\n" for each in items)
    with suppress(csv.Error):
        if suffix in (".csv", ".tsv") and len(lines) > 1:
            return _read_table(text, "excel" if suffix == ".csv" else "excel-tab")
    if suffix not in ("", ".txt"):  # code or prose, in which not every line matters
        return text, str
    labelled = [found for line in lines if (found := re.fullmatch(r"([^\W\d][\w ]*(?:: |=))(.+)", line))]
    if len(values := {found[1]: found[2] for found in labelled}) == len(lines):
        return values, lambda values: "".join(f"{label}{value}\n" for label, value in values.items())
    return lines, lambda lines: "".join(f"{line}\n" for line in lines)


def _read_table(text: str, dialect: str) -> tuple[Any, Callable[[Any], str]]:
    header, *rows = filter(None, csv.reader(io.StringIO(text), dialect))

    def write(rows: list[dict[str, str]]) -> str:
        file = io.StringIO()
        csv.writer(file, dialect, lineterminator="\n").writerows([header, *(row.values() for row in rows)])
        return file.getvalue()

    return [{str(column): cell for column, cell in enumerate(row)} for row in rows], write


def _mistakes(value: Any) -> Iterator[tuple[_Field, Any]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from (((key, *field), value | {key: wrong}) for field, wrong in _mistakes(item))
        for dropped in [key for key, item in value.items() if item][
            -1:
        ]:  # an empty value may fairly be left out
            yield ("dropped",), {key: item for key, item in value.items() if key != dropped}
    elif isinstance(value, list) and value:
        for at, item in enumerate(value):
            for field, wrong in _mistakes(item):
                yield ("item", *field), [*value[:at], wrong, *value[at + 1 :]]
        yield ("added",), [*value, _all_wrong(value[-1])]
        if value.count(value[-1]) == 1:
            yield ("dropped",), value[:-1]
    else:
        yield from (((str(number),), wrong) for number, wrong in enumerate(_others(value)))


def _all_wrong(value: Any) -> Any:
    if isinstance(value, dict) and value:
        return {key: _all_wrong(item) for key, item in value.items()}
    return list(map(_all_wrong, value)) if isinstance(value, list) and value else _others(value)[0]


def _others(value: Any) -> list[Any]:
    """Other values of the same kind. They are random, so that a repair cannot list those it was shown."""
    match value:
        case bool():
            return [not value]
        case int():
            step = max(abs(value) * random.randint(20, 40) // 100, 1)
            return [value + step, value - step]
        case float():
            share = random.randint(200, 400) / 1000
            return [float(f"{value + sign * share * (value or 1):.6g}") for sign in (1, -1)]
        case list():
            return [["other"]]
        case str():
            with suppress(ValueError, OverflowError):
                if (day := date.fromisoformat(value)).isoformat() == value:
                    return [(day + timedelta(random.randint(8, 25))).isoformat()]
            if (shifted := _shifted(value, random.randint(1, 9))) != value:
                return [shifted]
    return ["other"]


def _shifted(text: str, by: int) -> str:
    moved = "".join(each[by:] + each[:by] for each in _ALPHABETS)
    return text.translate(str.maketrans("".join(_ALPHABETS), moved))
