"""Reads other people's JSONL, JSON and CSV into models. An error names the file and the line."""

import csv
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, TypeAdapter, ValidationError

from harness.base.errors import InputError
from harness.base.text import shorten

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20


class Row(BaseModel):
    """A record of published data. Unknown fields are ignored, since such data gains columns."""

    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False, defer_build=True)


def read_text(path: Path) -> str:
    with _opened(path) as file:
        return file.read()


def read_json(path: Path, kind: type[T]) -> T:
    """`kind` is a model, or a type such as a list of models."""
    with _errors_at(str(path)):
        return TypeAdapter(kind).validate_python(parse_json(read_text(path), path))


def read_jsonl(path: Path, model: type[M]) -> dict[int, M]:
    """The rows, by line number."""
    rows = {}
    with _opened(path) as file:
        for line, text in enumerate(file, 1):
            if text.strip():
                with _errors_at(f"{path}:{line}"):
                    rows[line] = model.model_validate(parse_json(text.rstrip(), path, line))
    return rows


def read_csv(path: Path, model: type[M]) -> dict[int, M]:
    """The rows, by their first line. An empty cell counts as missing, and empty rows are left out."""
    csv.field_size_limit(2**31 - 1)  # a cell can hold a whole paper
    rows = {}
    with _opened(path) as file:
        skipped, delimiter, names = _header(file, path, model)
        reader, line = csv.reader(file, delimiter=delimiter, strict=True), skipped + 1
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise InputError(
                        f"{path}:{line}: there are {len(cells)} cells, and the header has {len(names)}. "
                        f"Put quotes around a cell that contains {delimiter!r}."
                    )
                if any(cell.strip() for cell in cells):
                    fields = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if name}
                    with _errors_at(f"{path}:{line}"):
                        rows[line] = model.model_validate({key: cell for key, cell in fields.items() if cell})
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}:{line}: not CSV ({error}). Is a quote left open?") from None
    return rows


def _header(file: TextIO, path: Path, model: type[BaseModel]) -> tuple[int, str, list[str | None]]:
    """The line, delimiter and columns of the header: the first line that names the required columns."""
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    known = {_key(name): name for name in fields}
    for name, field in fields.items():
        if isinstance(field.validation_alias, AliasChoices):
            known |= {_key(str(choice)): name for choice in field.validation_alias.choices}
    required = [name for name, field in fields.items() if field.is_required()]
    fewest = required
    for line, text in enumerate(itertools.islice(file, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
            names = [known.get(_key(cell)) for cell in cells]
            if missing := [name for name in required if name not in names]:
                fewest = min(fewest, missing, key=len)
            elif twice := [name for name in names if name and names.count(name) > 1]:
                raise InputError(f"{path}:{line}: the column '{twice[0]}' is there twice.")
            elif sum(map(bool, names)) >= min(2, len(fields)):
                return line, delimiter, names
    raise InputError(
        f"{path}:1: expected a header with the columns {', '.join(fields)}."
        + (f" Missing: {', '.join(fewest)}." if fewest else "")
    )


def _key(column: str) -> str:
    return "_".join(column.casefold().replace("-", " ").split())


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8. Save the file as UTF-8 text.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def parse_json(text: str, path: Path, line: int = 1) -> Any:
    """`line` is where the text starts in the file, for error messages."""
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{path}:{line}: this is a Git LFS pointer. Run `git lfs pull` to get the file.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{line + error.lineno - 1}: not JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}:{line}: nested too deep, or with a number that is too long") from None


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
        if error["type"] == "missing":
            raise InputError(f"{place}: '{name.lstrip('.')}' is missing") from None
        cause = "expected an object" if error["type"] == "model_type" else error["msg"]
        cause = f"{cause.removeprefix('Value error, ')} (got {shorten(repr(error['input']), 60)})"
        raise InputError(": ".join(filter(None, [place, name.lstrip("."), cause]))) from None
