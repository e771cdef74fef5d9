"""Prints commands for the user to paste into a shell."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from harness.base.text import printable
from harness.cli.views.console import hanging, line


@dataclass(frozen=True)
class Suggestion:
    command: str
    reason: str


def show_next(console: Console, suggestion: Suggestion) -> None:
    # A line break inside the command would be pasted with it, so only the terminal wraps it.
    console.print(line(("Next: ", "bold"), (suggestion.command, "bold cyan")), soft_wrap=True)
    hanging(console, line(" " * 6), line((suggestion.reason, "dim")))


def harness(*words: str | Path) -> str:
    return join(*_program(), *words)


def join(*words: str | Path) -> str:
    return " ".join(map(_quoted, words))


def option(flag: str, value: str | Path) -> list[str | Path]:
    return [f"{flag}={value}"] if isinstance(value, str) and value.startswith("-") else [flag, value]


def unused_file(name: str) -> Path:
    """The name, with a number if it is taken, so that a suggested command overwrites nothing."""
    file, number = Path(name), 1
    while os.path.lexists(file):
        number += 1
        file = Path(name).with_stem(f"{Path(name).stem}-{number}")
    return file


def _program() -> list[str]:
    """How this program was started, unless plain `harness` would start it too."""
    started, found = Path(sys.argv[0]), shutil.which("harness")
    if started.parts[-2:] == ("harness", "__main__.py"):
        return [sys.executable, "-m", "harness"]
    if started.name != "harness" or (found and Path(found).resolve() == started.resolve()):
        return ["harness"]
    return [sys.argv[0]]


def _quoted(word: str | Path) -> str:
    text = str(word)
    if isinstance(word, Path) and text.startswith("-"):
        text = f"./{text}"
    if printable(text) == text:
        return shlex.quote(text)
    # A control character must not reach the terminal. Bash and zsh read it back from this form.
    plain = set(range(0x20, 0x7F)) - set(b"\\'!")
    data = text.encode(errors="surrogateescape" if isinstance(word, Path) else "replace")
    return "$'" + "".join(chr(byte) if byte in plain else f"\\x{byte:02x}" for byte in data) + "'"
