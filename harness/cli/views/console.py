"""Helpers for printing. All text goes through `printable`, since some of it is a model's."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.base.errors import with_flags
from harness.base.text import printable

_PIPED_WIDTH = 120


def console(stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def line(*parts: str | tuple[str, str]) -> Text:
    """Joins the parts. Each is text, or a pair of text and style."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(text), style) for text, style in styled))


def say(to: Console, text: str, style: str = "") -> None:
    to.print(Text(printable(text, lines=True), style), soft_wrap=True)


def say_gate(to: Console, holds: bool, message: str) -> None:
    say(to, f"Gate {'holds' if holds else 'MISSED'}: {message}.", "green" if holds else "red")


def tell(text: str) -> None:
    """Prints one line on standard error."""
    say(console(stderr=True), printable(with_flags(text)))


def note(to: Console, text: Text) -> None:
    """Prints a line, wrapped on a terminal and whole in a pipe."""
    to.print(text, soft_wrap=not to.is_terminal)


def hanging(to: Console, label: Text, text: Text) -> None:
    """Like `note`, but after a label. The wrapped lines are indented past it."""
    rows = text.wrap(to, max(to.width - label.cell_len, 20)) if to.is_terminal else [text]
    for place, row in enumerate(rows):
        to.print((Text(" " * label.cell_len) if place else label) + row, soft_wrap=True)


def table_with(*headers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    return table
