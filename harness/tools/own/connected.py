"""What the Python functions and the MCP servers' tools have in common, once they can be called."""

import logging
import os
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TextIO

from harness.base.text import printable
from harness.tools.own.functions import Result

_log = logging.getLogger("harness.tools")


@dataclass(frozen=True)
class Connected:
    description: str
    parameters: dict[str, Any]
    call: Callable[[dict[str, Any]], Awaitable[Result]]
    """Raises `ToolError` if the process behind it has ended."""
    timeout_sec: float


@contextmanager
def logged_stderr(label: str, mask: Callable[[str], str]) -> Iterator[TextIO]:
    """A pipe for a process's stderr. Each line is logged as a warning, which by default goes to ours."""
    read_end, write_end = os.pipe()

    def forward() -> None:
        with open(read_end, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                _log.warning("[%s] %s", label, printable(mask(line.rstrip())))

    (thread := threading.Thread(target=forward, daemon=True)).start()
    try:
        with open(write_end, "w", encoding="utf-8") as stream:
            yield stream
    finally:
        thread.join(0.5)  # its last words come before our error, unless a child that it left has the pipe
