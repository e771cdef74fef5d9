"""Reads and writes Codex's TOML files."""

import json
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from harness.base.errors import InputError
from harness.run.agents.project_files import decoded

Table = dict[str, Any]


def parse(text: str, file: str | Path) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: {error}.") from None


def users_text(file: Path) -> str:
    """A file of the user's own, which may be a link to anywhere. A missing one is empty."""
    try:
        return decoded(file.read_bytes()) if file.is_file() else ""
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}.") from None


def table(within: Mapping[str, Any], key: str) -> Table:
    if not isinstance(found := within.get(key, {}), dict):
        raise InputError(f"In Codex's settings, `{key}` must be a table.")
    return found


def pick(within: Mapping[str, Any], keys: Collection[str]) -> Table:
    return {key: value for key, value in within.items() if key in keys}


def write(file: Path, content: Mapping[str, Any]) -> None:
    file.write_text("".join(f"{pair}\n" for pair in _pairs(content)), "utf-8", "backslashreplace")


def _pairs(content: Mapping[str, Any]) -> list[str]:
    return [f"{_value(key)} = {_value(value)}" for key, value in content.items()]


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    # JSON's strings are TOML's too, except that TOML wants DEL escaped.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
