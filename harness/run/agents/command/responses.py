"""Stores what the proxy answered a program, so that a replay can run the program again with no model."""

import gzip
import hashlib
import zlib
from pathlib import Path

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.record.run_folder import MODEL_CALLS


class Response(Frozen):
    status: int
    content_type: str
    body: str
    answers: str
    """A hash of what the request told the model."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def store(trial: Path, call: str, response: Response) -> None:
    """`trial` is the record's folder, and `call` is the id of the call that runs the program."""
    (file := _file(trial, call)).parent.mkdir(exist_ok=True)
    with gzip.open(file, "at", encoding="utf-8") as lines:
        lines.write(response.model_dump_json() + "\n")


def stored(trial: Path, call: str) -> list[Response]:
    if not (file := _file(trial, call)).is_file():
        return []
    try:
        with gzip.open(file) as lines:
            return [Response.model_validate_json(line) for line in lines]
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{file} is damaged, so its program cannot be replayed.") from None


def _file(trial: Path, call: str) -> Path:
    return trial / MODEL_CALLS / f"{digest(call)}.jsonl.gz"
