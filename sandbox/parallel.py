"""Shares work on many files among child processes. Threads gain nothing, as each system call trades the GIL.

`multiprocessing` would either fork a process that has threads, or run the user's own script again.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from queue import SimpleQueue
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
        self._size, self._threads = size, ThreadPoolExecutor(size)
        self._idle = SimpleQueue[subprocess.Popen[bytes]]()
        stack.callback(self._threads.shutdown, cancel_futures=True)
        for _ in range(size):
            self._idle.put(stack.enter_context(_child()))

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        step = len(items) // (self._size * _BATCHES_PER_PROCESS) + 1
        batches = [items[start : start + step] for start in range(0, len(items), step)]
        return chain.from_iterable(self._threads.map(partial(self._send, function), batches))

    def _send(self, function: Callable[[T], R], batch: Sequence[T]) -> list[R]:
        child = self._idle.get()
        assert child.stdin and child.stdout
        try:
            pickle.dump((function, batch), child.stdin)
            child.stdin.flush()
            outcome: list[R] | Exception = pickle.load(child.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise OSError(f"a process that was working on files ended with code {child.wait()}") from None
        finally:
            self._idle.put(child)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


@contextmanager
def _child() -> Iterator["subprocess.Popen[bytes]"]:
    """It has its own process group, so Ctrl-C reaches only us. If we are killed, it ends with its batch."""
    command = [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-m", __name__]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
    try:
        yield child
    finally:
        with suppress(BrokenPipeError), child:
            child.kill()


def _serve() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with suppress(EOFError):
        while True:
            function, batch = pickle.load(sys.stdin.buffer)
            try:
                outcome: object = [function(item) for item in batch]
            except Exception as error:
                outcome = error
            pickle.dump(outcome, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
