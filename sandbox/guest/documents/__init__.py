"""`Read` for files that have to be converted to text."""

import os
import sys
from collections.abc import Callable
from io import BufferedIOBase, BytesIO

from ..channel import Message
from ..tool_call import Call, Failure, shown

SUFFIXES = (".pdf", ".docx", ".xlsx")


def read(call: Call, file: BufferedIOBase, path: str, page: Callable[[BufferedIOBase], str]) -> Message:
    """`page` picks the lines that were asked for from the whole text, which is UTF-8."""
    suffix = os.path.splitext(path)[1].lower()
    argv = [sys.executable, "-I", "-S", "-B", os.path.dirname(__file__) + ".py", suffix]
    done = call.runner.run(argv, call.attempts, call.timeout_sec, stdin=file.fileno())
    if done.stopped or done.exit_code:
        cause = done.stopped or done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Failure(f"{shown(path)} could not be read as {suffix[1:]}: {cause}")
    return {"text": page(BytesIO(done.stdout))}
