"""Guards standard output and error, so that no command has to.

- A reader that leaves, as `head` does, stops nothing: the rest of the output is dropped.
- A character that the stream's encoding lacks is written as an escape.
- GitHub Actions obeys commands in whatever a step prints, and some of what we print is a model's text. Such
  commands are escaped here, because wrapping can bring any word to the start of a line.
"""

import errno
import io
import os
import re
import select
import sys
from typing import Any

# The Actions runner skips leading space, and may skip invisible characters when it looks for a command.
_UNSEEN = r"[^\w!-~\r\n]*"
_AT_LINE_START = re.compile(rf"(?:^|(?<=[\r\n]))({_UNSEEN}):(?={_UNSEEN}:)")
_ANYWHERE = re.compile(r"(#[^\w -~\r\n]*#[^\w -~\r\n]*)\[")


def defused(text: str) -> str:
    """Escapes Actions commands. JSON keeps its value: no line starts with `:`, and any `#` is in a string."""
    return _ANYWHERE.sub(r"\1\\u005b", _AT_LINE_START.sub(r"\1\\u003a", text))


class Sink(io.FileIO):
    """A descriptor whose writes never fail. After an error, it drops what it is given."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self.failure: OSError | None = None
        """Why output was lost, such as a full disk. A reader that left is no failure."""
        self._is_terminal = self.isatty()

    def write(self, data: Any) -> int:
        try:
            while (written := super().write(data)) is None:  # the parent made the pipe non-blocking
                select.select([], [self], [])
            return written
        except OSError as error:
            if not (isinstance(error, ConnectionError) or error.errno == errno.EBADF or self._is_terminal):
                self.failure = error
            _point_at_null(self.fileno())
            return len(data)


class _Guarded(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(defused(text))
        return len(text)


def guard_standard_streams() -> Sink:
    """Replaces `sys.stdout` and `sys.stderr`, and returns the sink under the first."""
    # A descriptor that was closed from the start would go to the next file opened, such as a record.
    for descriptor, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:
            _point_at_null(descriptor)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO(), "utf-8")
    output = Sink(1)
    for name, sink in (("stdout", output), ("stderr", Sink(2))):
        encoding = getattr(getattr(sys, name), "encoding", "utf-8")
        guarded = _Guarded(io.BufferedWriter(sink), encoding, "backslashreplace", line_buffering=True)
        setattr(sys, name, guarded)
    return output


def restart_in_utf8_mode() -> None:
    """Makes file names, files and output UTF-8 whatever the locale is, as they are inside a sandbox.

    Otherwise `café` in a scenario would not match the folder of that name. Python can only be told this as it
    starts.
    """
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.environ["PYTHONUTF8"] = "1"  # for the Python processes that this one starts
        os.execl(sys.executable, sys.executable, "-X", "utf8", *map(_in_utf8, sys.orig_argv[1:]))


def _in_utf8(argument: str) -> bytes:
    """Text that was typed in the locale's encoding stays the same text. A file's name keeps its bytes."""
    typed = os.fsencode(argument)
    try:
        typed.decode()
    except UnicodeDecodeError:
        if not os.path.lexists(typed):
            return argument.encode(errors="surrogateescape")
    return typed


def _point_at_null(descriptor: int) -> None:
    if (null := os.open(os.devnull, os.O_RDWR)) != descriptor:
        os.dup2(null, descriptor)
        os.close(null)
    os.set_inheritable(descriptor, True)
