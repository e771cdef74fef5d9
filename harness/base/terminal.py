"""Lends the terminal to another program's interface."""

import os
import termios
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

_RESET = b"\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\x1b[?25h\x1b[0m"
"""Turns off the reports of mouse, focus, paste and keys, and shows the cursor in plain colours."""

_loans: list[object] = []


def is_lent() -> bool:
    return bool(_loans)


@contextmanager
def lent_terminal() -> Iterator[None]:
    """Restores the terminal afterwards, since a killed program cannot."""
    with ExitStack() as stack:
        _loans.append(None)
        stack.callback(_loans.pop)
        with suppress(termios.error):
            stack.callback(_restore, termios.tcgetattr(0))
        yield


def _restore(modes: list[Any]) -> None:
    with suppress(termios.error, OSError):  # the terminal may have been closed
        termios.tcsetattr(0, termios.TCSAFLUSH, modes)
        if os.isatty(1):
            os.write(1, _RESET)
