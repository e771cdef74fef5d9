"""The context of one tool call: it checks paths against the grant, opens files and collects attempts."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase

from .attempts import Attempts
from .channel import Message
from .command import CommandRunner
from .disk import Use
from .lookalikes import lookalike, spelt_out
from .paths import WORKSPACE, open_folder, read_link, relative, resolve, within
from .rules import LIST, READ, WRITE, Rules


class Failure(Exception):
    """Ends a tool call with this text and status as its result."""

    def __init__(self, text: str, status: str = "error") -> None:
        super().__init__(text)
        self.status = status


def shown(path: str) -> str:
    """The path as a model sees it: relative if it is in the workspace."""
    return relative(path) or path


class Operation:
    def __init__(self, runner: CommandRunner, setup: Message, request: Message) -> None:
        self.runner, self.request = runner, request
        self._grant: dict[str, list[str]] = setup["grant"]
        self._rules: Rules = setup["rules"]
        self._ways: set[str] = setup["ways"]
        self.attempts = Attempts(setup["mounts"], self._rules)
        self.disk = Use()
        self.timeout_sec: float = request["timeout_sec"]

    def locate(self, named: str, *, write: bool = False, search: bool = False) -> str:
        """The absolute path behind a tool's argument. Raises Failure if it is outside the grant.

        The mounts are what enforces a grant. This check gives a better message, and keeps the file tools,
        which run in the guest's own process, away from its entries in /proc.
        """
        path = resolve(WORKSPACE, named, read_link)
        name, verb = relative(path), "write" if write else "read"
        if name is None:
            if path == "/tmp" or path.startswith("/tmp/"):
                return path
        elif self._rules.level(name) >= (WRITE if write else READ) or (search and self._may_see(name)):
            return path
        elif not write and self._rules.level(name) == LIST and os.path.isdir(path):
            return path  # a folder has no content to withhold
        else:
            (self.attempts.refused if write else self.attempts.sought).add(name)
            if within(name, self._grant[verb]):
                raise Failure(f"forbidden: {name} is left out of what you may {verb}.", "forbidden")
        granted = ", ".join(self._grant[verb][:50]) or "nothing"
        raise Failure(
            f"forbidden: {shown(path)} is outside your grant. You may {verb}: {granted}{self._hint(path)}",
            "forbidden",
        )

    def missing(self, path: str) -> Failure:
        return Failure(f"{shown(path)} does not exist{self._hint(path)}", "missing")

    def lookalike(self, path: str) -> str | None:
        """A path that the agent may see, and whose name is easily taken for this one."""
        name = relative(path)
        if name is None or not (similar := lookalike(name, self._may_see)):
            return None
        self.attempts.listed.add(similar)
        return spelt_out(similar, name)

    def may_read(self, name: str) -> bool:
        return self._rules.level(name) >= READ

    def is_hidden(self, path: str) -> bool:
        holes = self.runner.monitor.holes
        return bool(holes and relative(path) in holes.hidden)

    @contextmanager
    def open(self, path: str, flags: int) -> Iterator[BufferedIOBase]:
        """Opens a regular file and notes it. No link is followed: another sandbox may have swapped one in."""

        def make(name: str, folder: int) -> None:
            os.mkdir(name, dir_fd=folder)
            self.attempts.alter(f"{os.readlink(f'/proc/self/fd/{folder}')}/{name}", 0)

        above, name = os.path.split(path)
        root, way = (".", inside) if (inside := relative(above)) else ("/", above[1:] or ".")
        try:
            with open_folder(root, way, make if flags & os.O_CREAT else None) as folder:
                descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
        except FileNotFoundError:
            raise self.missing(path) from None
        except OSError as error:
            raise self._failure(path, error) from None
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISREG(mode):
            os.close(descriptor)
            raise Failure(f"{shown(path)} is {'a folder' if stat.S_ISDIR(mode) else 'not a regular file'}")
        writes = flags & os.O_WRONLY
        if touched := relative(path):
            (self.attempts.written if writes else self.attempts.read).add(touched)
        try:
            with open(descriptor, "wb") if writes else open(descriptor, "rb") as file:
                yield file
        except OSError as error:
            raise self._failure(path, error) from None

    def _failure(self, path: str, error: OSError) -> Failure:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and relative(path):
            self.disk.full = True
        return Failure(f"{shown(path)}: {error.strerror}")

    def _hint(self, path: str) -> str:
        return f"\nDid you mean {similar}?" if (similar := self.lookalike(path)) else ""

    def _may_see(self, name: str) -> bool:
        """Whether it is granted at least by name, or is a folder on the way to a granted path."""
        return name in self._ways or self._rules.level(name) >= LIST
