"""Types for the paths that a caller gives, and helpers to write the files that it asks for."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Annotated

from pydantic import BeforeValidator, PlainValidator

from harness.base.arguments import not_blank
from harness.base.errors import InputError

StrPath = Annotated[str | Path, BeforeValidator(not_blank)]


def _binary(stream: object) -> object:
    if isinstance(stream, io.TextIOBase) or not hasattr(stream, "write"):
        raise ValueError("expected a path or a binary stream")
    return stream


BinaryStream = Annotated[IO[bytes], PlainValidator(_binary)]


def require_writable(**files: StrPath | None) -> None:
    """Checks output files, given by option name. Call it before the work, so that a typo wastes none."""
    for option, given in files.items():
        if given is not None:
            existing = nearest_existing(Path(given))
            if existing.is_dir() == (existing == Path(given)) or not os.access(existing, os.W_OK):
                raise InputError(f"`{option}=`: {given} cannot be written as a file.")


def save(file: StrPath, text: str) -> None:
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text, "utf-8", "backslashreplace")


def names_in(given: StrPath | Sequence[StrPath]) -> list[str]:
    """Turns one path or several into a list of strings."""
    return [str(given)] if isinstance(given, str | Path) else [str(each) for each in given]


def nearest_existing(path: Path) -> Path:
    """The path itself, or else the deepest folder above it that exists."""
    return next(each for each in (path, *path.parents) if each.exists())


def missing_folders(folder: Path) -> list[Path]:
    """The folders that making this one would create, deepest first."""
    return [each for each in (folder, *folder.parents) if not each.exists()]


def remove_while_empty(folders: Sequence[Path]) -> None:
    """Removes the folders in order, and stops at the first that cannot be removed."""
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
