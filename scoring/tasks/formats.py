"""Undoes a spreadsheet's formats for numbers and dates, so that a gold table scores as its values would."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from scoring.tasks.tables import Unreadable

Respell = Callable[[str], str]

_LONGEST = 50  # no longer cell is a number or a date
_AMOUNT = re.compile(
    r"(?P<before>[-+( ]*(?P<currency>[A-Z]{0,3}[$€£¥￥₹₩₽]|[A-Z]{3} )?[-+( ]*)"
    r"(?P<digits>(?:[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|[1-9]\d*|0)(?:\.\d+)?|(?<=\W)-$)"
    # One letter straight after a number makes a name, such as 4G.
    r"(?P<after>\)?(?P<unit> ?(?![A-Za-z](?<! .)\)?$)(?:[^\W\d]|[%$€£¥₹₩₽°/²³])+)?\)?-?)"
)
_LOST = re.compile(r"#{3,}|#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!)|Err:5\d\d")
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?E[-+]\d\d")
_DECIMAL_COMMA = re.compile(r"\D*(\d+,(\d\d?|\d{4,})|\d+([. ]\d{3})+,\d+|\d+(\.\d{3}){2,})\D*")
_SERIAL_DATE = re.compile(r"\d{5}(\.\d+)?")
_HALF_DATE = re.compile(
    r"(?i)(?=.*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))([a-z]{3}-\d\d|\d\d?-[a-z]{3})"
)
_MIDNIGHT = re.compile(r"[ T](0?0:00(:00)?|12:00(:00)? AM)$")
_DAY_FIRST, _MONTH_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"), ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_CLEAR_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y", "%d-%b-%y", "%d-%b-%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%A, %B %d, %Y", "%A, %d %B %Y"),
)
_MONTHS = ("%Y/%m", "%Y年%m月", "%b %Y", "%B %Y", "%b-%Y")


def respelling(gold: Sequence[str], steps: Sequence[str]) -> Respell:
    """How to write the cells of a column plainly: the gold ones, and an answer's that have their format.

    `steps` are the column's cleaners and metrics. Raises Unreadable at a gold cell whose value is in doubt.
    """
    _refuse(gold, _LOST.fullmatch, "is a spreadsheet's error")
    if {"llm_judge", "url_match", "in_match"} & set(steps):
        return str
    _refuse(gold, _HALF_DATE.fullmatch, "may give a day or a year: write it as 2016-09 or 2016-09-30")
    if {"norm_date", "date_near"} & set(steps):
        _refuse(gold, _SERIAL_DATE.fullmatch, "is a spreadsheet's number for a date: write it as 2016-09-30")
        return _dates(gold)
    if not {"extract_number", "number_near"} & set(steps):
        _refuse(gold, _SCIENTIFIC.fullmatch, "may have lost digits: write it in full")
        date, number = _dates(gold), _numbers(gold, any_unit=False)
        return lambda cell: number(date(cell))
    _refuse(gold, _DECIMAL_COMMA.fullmatch, "seems to have a decimal comma: write it as 1250.5")
    number = _numbers(gold, any_unit="extract_number" in steps)
    if "extract_number" not in steps:
        _refuse(gold, lambda cell: _amount(number(cell))[1].strip("%"), "has a unit that other rows lack")
    return number


def _refuse(gold: Sequence[str], is_bad: Callable[[str], object], why: str) -> None:
    for row, cell in enumerate(gold, 1):
        if is_bad(cell):
            raise Unreadable(f"row {row} below the header has '{cell:.80}', which {why}")


def _amount(cell: str) -> tuple[str, str]:
    """The plain number and its unit or currency, or two empty strings. Accountants write -5 as (5)."""
    if _SCIENTIFIC.fullmatch(cell):
        return f"{Decimal(cell):f}", ""
    if len(cell) > _LONGEST or not (found := _AMOUNT.fullmatch(cell)) or cell.count("(") != cell.count(")"):
        return "", ""
    unit = " ".join(filter(None, (found["currency"], found["unit"]))).strip()
    if found["digits"] == "-":  # the accounting format's zero
        return ("0", unit) if found["currency"] else ("", "")
    sign = "-" if re.search(r"[-(]", found["before"] + found["after"]) else ""
    digits = re.sub(r"[^\d.]", "", found["digits"])
    return sign + (digits.rstrip("0").rstrip(".") if "." in digits else digits), unit


def _numbers(gold: Sequence[str], any_unit: bool) -> Respell:
    """A unit is dropped only if it is the column's only one: $5 and €5 differ."""
    formatted = [_amount(cell) for cell in gold if not re.fullmatch(r"[-+]?[\d.]+", cell)]
    units = {unit for number, unit in formatted if number}
    if not units:
        return str
    # Among names, one that starts with a number, such as 7 Eleven, has no unit.
    is_numeric = 2 * sum(not number for number, _ in formatted) <= len(gold)
    dropped = units if any_unit or (is_numeric and len(units - {"", "%"}) == 1) else set()

    def plain(cell: str) -> str:
        number, unit = _amount(cell)
        if number and unit == "%":
            return f"{number}%"
        return number if number and (not unit or unit in dropped) else cell

    return plain


def _date(cell: str, forms: Sequence[str]) -> str | None:
    if len(cell) <= _LONGEST and re.search(r"\d\d", cell):
        for form in forms:
            with suppress(ValueError):
                date = datetime.strptime(_MIDNIGHT.sub("", cell), form)
                return date.strftime("%Y-%m-%d" if "%d" in form else "%Y-%m")
    return None


def _dates(gold: Sequence[str]) -> Respell:
    """Whether 3/4/2022 is in March or April follows from the column's other dates."""
    readings = {cell: (_date(cell, _DAY_FIRST), _date(cell, _MONTH_FIRST)) for cell in gold}
    is_day_first = any(day and not month for day, month in readings.values())
    if is_day_first == any(month and not day for day, month in readings.values()):
        doubtful = {cell for cell, (day, month) in readings.items() if day and month and day != month}
        _refuse(gold, doubtful.__contains__, "may start with its day or its month: write it as 2016-09-30")
    orders = (*_DAY_FIRST, *_MONTH_FIRST) if is_day_first else (*_MONTH_FIRST, *_DAY_FIRST)
    forms = (*orders, *_CLEAR_DATES, *_MONTHS)
    used = [form for form in forms if any(_date(cell, [form]) not in (None, cell) for cell in readings)]
    return lambda cell: _date(cell, used) or cell
