"""Reads a JSONL file of questions, whatever its fields are called."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, FiniteFloat, TypeAdapter, ValidationError

from harness.base.errors import InputError, did_you_mean
from harness.base.frozen import Frozen
from harness.base.rows import Row, read_jsonl
from harness.base.text import shorten

_WEIGHT = TypeAdapter[float](FiniteFloat)


class Layout(Frozen):
    """The file's field names, from `set=`. A dot leads into an object, and an empty name means no field."""

    question: str = "question"
    id: str = "id"
    answer: str = "answer"
    rubric: str = "rubric"
    criterion: str = "criterion"
    weight: str = "weight"
    """`criterion` and `weight` are fields of a rubric's items."""
    skip: str = ""
    """A row that has anything in this field is left out."""
    points: float = Field(10, gt=0)
    """The points that a rubric in prose is worth."""
    threshold: float | None = Field(None, gt=0, le=1)
    """The score from which a question counts as a success."""

    @classmethod
    def of(cls, settings: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate(settings)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise InputError(f"`set=`: {error['loc'][0]}: {error['msg']}") from None


@dataclass(frozen=True)
class Criterion:
    text: str
    weight: float = 1
    group: str = ""


@dataclass(frozen=True)
class Question:
    text: str
    answer: str = ""
    rubric: str | tuple[Criterion, ...] = ""


class _AnyRow(Row):
    model_config = ConfigDict(extra="allow")


def read(path: Path, layout: Layout) -> tuple[dict[str, Question], int]:
    """The questions by id, and the number of rows that were skipped."""
    rows = {line: row.model_extra or {} for line, row in read_jsonl(path, _AnyRow).items()}
    for name in sorted(layout.model_fields_set & {"question", "id", "answer", "rubric", "skip"}):
        field = getattr(layout, name)
        if field and rows and all(_at(row, field) is None for row in rows.values()):
            hint = did_you_mean(field, next(iter(rows.values())))
            raise InputError(f"{path}: no line has the field '{field}', which `set=` {name} names.{hint}")
    questions, lines = {}, dict[str, int]()
    for line, row in rows.items():
        if _at(row, layout.skip):
            continue
        try:
            id = _id(_text(row, layout.id) or f"line-{line}")
            if (first := lines.setdefault(id, line)) != line:
                raise ValueError(f"line {first} also has the id '{id}'. For line numbers, use `set=` id=")
            questions[id] = _question(row, layout)
        except ValueError as error:
            raise InputError(f"{path}:{line}: {error}") from None
    return questions, len(rows) - len(questions)


def _question(row: dict[str, Any], layout: Layout) -> Question:
    fields = f"The line has: {shorten(', '.join(row), 200) or 'nothing'}."
    if not (text := _text(row, layout.question)) or "\0" in text:
        raise ValueError(f"expected a question in '{layout.question}'. {fields}")
    answer = "" if layout.answer == layout.rubric else _text(row, layout.answer)
    if not (rubric := _rubric(_at(row, layout.rubric), layout)) and not answer:
        raise ValueError(
            f"expected an answer in '{layout.answer}' or a rubric in '{layout.rubric}'. {fields}"
        )
    return Question(text, answer, rubric)


def _rubric(given: Any, layout: Layout) -> str | tuple[Criterion, ...]:
    if given is None or isinstance(given, str):
        return (given or "").strip()
    groups = given if isinstance(given, dict) else {"": given}
    if not all(isinstance(items, list) for items in groups.values()):
        raise ValueError(f"'{layout.rubric}' should be text, a list, or an object of lists.")
    criteria = tuple(_criterion(item, group, layout) for group, items in groups.items() for item in items)
    if criteria and not any(criterion.weight > 0 for criterion in criteria):
        raise ValueError(f"no item of '{layout.rubric}' has a positive weight.")
    return criteria


def _criterion(item: object, group: str, layout: Layout) -> Criterion:
    fields = item if isinstance(item, dict) else {}
    if not (text := item.strip() if isinstance(item, str) else _text(fields, layout.criterion)):
        raise ValueError(
            f"an item of '{layout.rubric}' should be text, or an object with '{layout.criterion}' "
            f"(got {shorten(repr(item), 80)})."
        )
    if (weight := _at(fields, layout.weight)) is None:
        if layout.weight and "weight" in layout.model_fields_set:
            raise ValueError(f"an item of '{layout.rubric}' has no '{layout.weight}'.")
        return Criterion(text, 1, group)
    try:
        return Criterion(text, _WEIGHT.validate_python(weight), group)
    except ValidationError:
        raise ValueError(f"'{layout.weight}' should be a number (got {shorten(repr(weight), 40)}).") from None


def _at(row: Any, field: str) -> Any:
    if field in row:
        return row[field]
    for name in field.split("."):
        row = row.get(name) if isinstance(row, dict) else None
    return row


def _text(row: dict[str, Any], field: str) -> str:
    if isinstance(value := _at(row, field), dict | list):
        raise ValueError(f"'{field}' should be text or a number (got {shorten(repr(value), 60)}).")
    return "" if value is None else str(value).strip()


def _id(given: str) -> str:
    """An id names a folder. One that is not a safe name is changed, with a hash to keep it distinct."""
    if re.fullmatch(r"\w[\w.-]{0,63}", given, re.ASCII):
        return given
    digest = hashlib.sha256(given.encode(errors="backslashreplace")).hexdigest()[:8]
    return re.sub(r"\W+", "_", given, flags=re.ASCII)[:50] + f"-{digest}"
