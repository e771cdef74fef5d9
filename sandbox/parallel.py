"""Shares work on many files among child processes.

Threads are no quicker, since they contend for the GIL after each system call. A `multiprocessing` pool would
either fork a process that has threads, or run the user's own script again.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import chain
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

FILES_PER_PROCESS = 1000
"""With fewer, a process would take longer to start than it saves."""
_MOST_PROCESSES = 4
_BATCHES_PER_PROCESS = 32


class Pool:
    """Does the work in this process, for a job that is too small to share."""

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """The results, in order. The function, the items and the results must be picklable."""
        return map(function, items)


@contextmanager
def pool_for(files: int) -> Iterator[Pool]:
    """A pool that suits this many files. None of its processes outlasts the block."""
    size = min(files // FILES_PER_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES)
    with ExitStack() as stack:
        yield _ProcessPool(size, stack) if size > 1 else Pool()


class _ProcessPool(Pool):
    def __init__(self, size: int, stack: ExitStack) -> None:
        self._size, self._threads, self._idle = size, ThreadPoolExecutor(size), SimpleQueue[_Child]()
        children = [stack.enter_context(closing(_Child())) for _ in range(size)]
        stack.callback(self._threads.shutdown, cancel_futures=True)
        for child in children:
            stack.callback(child.process.kill)  # this frees the thread that waits for it
            self._idle.put(child)

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        step = len(items) // (self._size * _BATCHES_PER_PROCESS) + 1
        batches = [items[start : start + step] for start in range(0, len(items), step)]
        return chain.from_iterable(self._threads.map(partial(self._run, function), batches))

    def _run(self, function: Callable[[T], R], batch: Sequence[T]) -> list[R]:
        child = self._idle.get()
        try:
            return child.run(function, batch)
        finally:
            self._idle.put(child)


class _Child:
    """A process that runs `_serve`. It has its own process group, so that Ctrl-C reaches only us."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )

    def run(self, function: Callable[[T], R], batch: Sequence[T]) -> list[R]:
        try:
            self._connection.send((function, batch))
            outcome: list[R] | Exception = self._connection.recv()
        except (OSError, EOFError):
            self.process.kill()
            code = self.process.wait()
            raise OSError(f"a process that was working on files ended with code {code}") from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        self._connection.close()
        self.process.communicate()


def _serve(connection: Connection) -> None:
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            function, batch = connection.recv()
            try:
                outcome: object = [function(item) for item in batch]
            except Exception as error:
                outcome = error
            connection.send(outcome)


def _end_with_parent() -> None:
    """A killed parent's folder is removed at once, so nothing may go on writing there."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
