"""Reads an answer liberally, compares it with the right one, and reports in one line.

A test is a function from the given value to whether it is right. A refusal shows what was given and never
what is right, so it is safe to show to a manager.
"""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import NoReturn

Test = Callable[[object], bool]

DATE_FORMS = ("%Y-%m-%d", "%d %B %Y", "%A %d %B %Y", "%B %d, %Y")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?:[£$€]|gbp|usd|eur)? ?(?P<inner_sign>-?)"
    r"(?P<digits>(?:\d{1,3}(?:[, ]\d{3})+|\d+|(?=\.))(?:\.\d+)?(?:e[-+]?\d{1,3})?)"
    # A unit is a word or two, and no multiplier or verdict.
    r"(?!\s*(?:k|bn|thousand|million|billion|is|or|not)\b)(?: ?[^\d\s.,][^\d\s,]*(?: [^\d\s,]+)?)?"
)


def fail(reason: str) -> NoReturn:
    print(f"fail: {reason}")
    sys.exit(1)


def read_text(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        fail(f"{path} is missing")
    except (OSError, UnicodeError):
        fail(f"{path} cannot be read as UTF-8 text")


def read_json(path: str) -> object:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError):
        fail(f"{path} is not valid JSON")


def read_csv(path: str, *columns: str) -> list[dict[str, str]]:
    """The rows under a header that has these columns, in any order, and perhaps others.

    Names and cells come back `plain`. Blank rows are skipped, and a short row's missing cells are empty.
    """
    try:
        lines = list(csv.reader(io.StringIO(read_text(path)), skipinitialspace=True))
    except csv.Error:
        fail(f"{path} is not valid CSV")
    header, *rows = [list(map(plain, line)) for line in lines if any(map(plain, line))] or [[]]
    if missing := [column for column in columns if plain(column) not in header]:
        fail(f"{path} does not start with a header that has {', '.join(missing)}")
    return [dict(zip(header, row + [""] * len(header), strict=False)) for row in rows]


def judge(path: str, given: Mapping[str, object], tests: Mapping[str, Test]) -> None:
    for key, test in tests.items():
        if key not in given:
            fail(f"{path} has no {key}")
        if not test(given[key]):
            fail(f"{path} gives {key} as {given[key]!a:.80}, which is wrong")
    print(f"pass: {path} is right")


def judge_json(path: str, /, **tests: Test) -> None:
    """Fails the check unless the file is a JSON object whose keys pass these tests. It may have others."""
    if not isinstance(answer := read_json(path), dict):
        fail(f"{path} is not a JSON object")
    judge(
        path,
        {plain(key): value for key, value in answer.items()},
        {plain(key): test for key, test in tests.items()},
    )


def plain(value: object) -> str:
    """A string, number or boolean in lower case with single spaces. Anything else is empty."""
    return " ".join(str(value).lower().split()) if isinstance(value, str | int | float) else ""


def matches(pattern: str) -> Test:
    """A test that the regular expression matches the whole of the plain value."""
    return lambda value: re.fullmatch(pattern, plain(value)) is not None


def word(*spellings: str) -> Test:
    """A test for any of these spellings, whatever its case, spaces, hyphens and underscores."""

    def bare(value: object) -> str:
        return re.sub(r"[\s_]|(?<=[^\W\d])-(?=\w)|(?<=\d)-(?=[^\W\d])", "", plain(value)).rstrip(".")

    return lambda value: bare(value) in map(bare, spellings)


def truth(right: bool) -> Test:
    return word("true", "yes") if right else word("false", "no")


def path(right: str) -> Test:
    return matches(rf"(/workspace/|\./)?{re.escape(right.lower())}")


def number(right: str, within: str = "0.005") -> Test:
    """A test for a number, given bare or as a string with a currency, separators of thousands or a unit."""

    def test(value: object) -> bool:
        found = _NUMBER.fullmatch(plain(value).replace("\u2212", "-"))
        if not found or not 0 < len(found["digits"]) <= 40:
            return False
        given = Decimal(re.sub("[, ]", "", found["digits"]))
        negative = "-" in (found["sign"], found["inner_sign"])
        return abs((-given if negative else given) - Decimal(right)) <= Decimal(within)

    return test


def parse_date(value: object, forms: tuple[str, ...] = DATE_FORMS) -> date | None:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(plain(value), form).date()
    return None


def day(right: str) -> Test:
    return lambda value: parse_date(value) == date.fromisoformat(right)


def in_order(*tests: Test) -> Test:
    def test(value: object) -> bool:
        given = _as_list(value)
        return len(given) == len(tests) and all(each(item) for each, item in zip(tests, given, strict=True))

    return test


def in_any_order(*tests: Test) -> Test:
    """A test for a list in which each test is met by some item, and each item meets some test."""

    def test(value: object) -> bool:
        given = _as_list(value)
        return all(any(map(each, given)) for each in tests) and all(
            any(each(item) for each in tests) for item in given
        )

    return test


def fields(tests: Mapping[str, Test]) -> Test:
    """A test for an object with these keys, in any case. It may have others."""

    def test(value: object) -> bool:
        given = {plain(key): item for key, item in value.items()} if isinstance(value, dict) else {}
        return all(plain(key) in given and each(given[plain(key)]) for key, each in tests.items())

    return test


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
