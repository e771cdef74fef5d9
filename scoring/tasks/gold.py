"""Finds the rows that a spreadsheet's author adds to a gold table, and that no answer could match."""

import math
import re
from collections.abc import Collection

from scoring.tasks.tables import MISSING, Table, Unreadable, number_in

_TOTAL = re.compile(
    r"\W*((grand |sub-?)?totals?|sum|average|mean|合计|总计|小计|总和|平均)(\W*|\s*\(.*\))", re.I
)
_NO_NAME = re.compile(rf"\W*({MISSING}|units?|单位)?\W*|[(\[].*[)\]]", re.I)
_ROUNDING = 0.005


def refuse_extra_rows(table: Table, keys: Collection[str]) -> None:
    """Raises Unreadable at a row of units or totals. It is not just dropped: a request may want a total."""
    for index in range(len(next(iter(table.values())))):
        row = {name: cells[index] for name, cells in table.items()}
        if index == 0 and _gives_units(table, row, keys):
            kind = "units"
        elif _gives_totals(table, index, row, keys):
            kind = "totals"
        else:
            continue
        cells = ", ".join(cell for cell in row.values() if cell != MISSING)
        raise Unreadable(f"row {index + 1} below the header ({cells:.80}) is a row of {kind}: remove it")


def _gives_units(table: Table, first: dict[str, str], keys: Collection[str]) -> bool:
    """Whether the first row holds units: it has no number above any numeric column, and names nothing."""
    numeric = {name for name, cells in table.items() if _is_mostly_numbers(cells[1:])}
    return (
        any(first[name] != MISSING for name in numeric)
        and all(number_in(first[name]) is None for name in numeric)
        and all(
            _NO_NAME.fullmatch(first[key].strip()) or (key in numeric and not re.search(r"\d", first[key]))
            for key in keys
        )
    )


def _gives_totals(table: Table, index: int, row: dict[str, str], keys: Collection[str]) -> bool:
    """The word alone is not enough: Total is also a company, and a category that recurs for each year."""
    lacks_a_key = any(row[key] == MISSING for key in keys)
    is_labelled = any(
        _TOTAL.fullmatch(cell) and (lacks_a_key or table[name].count(cell) == 1) for name, cell in row.items()
    )
    if not (is_labelled or all(row[key] == MISSING for key in keys)):
        return False
    words = [cell for cell in row.values() if cell != MISSING and number_in(cell) is None]
    is_last = index == len(next(iter(table.values()))) - 1
    is_bare = is_labelled and sum(any(map(str.isalpha, word)) for word in words) == 1
    return (is_bare and (is_last or lacks_a_key)) or any(_is_sum(cells, index) for cells in table.values())


def _is_sum(cells: list[str], index: int) -> bool:
    numbers = [*map(number_in, cells)]
    total, others = numbers.pop(index), [number for number in numbers if number]
    return total is not None and len(others) > 1 and math.isclose(total, sum(others), rel_tol=_ROUNDING)


def _is_mostly_numbers(cells: list[str]) -> bool:
    given = [cell for cell in cells if cell != MISSING]
    return 2 * sum(number_in(cell) is not None for cell in given) > len(given)
