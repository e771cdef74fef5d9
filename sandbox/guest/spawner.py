"""Starts commands from a thread that has the seccomp filter, which its children inherit.

That is far quicker than installing the filter in each child, and leaves the main thread unfiltered.
"""

import _thread
import os
import select
from _queue import SimpleQueue
from collections.abc import Callable

from . import linux, seccomp, syscalls
from .holes import Holes
from .syscall_numbers import numbers


class Spawner:
    def __init__(self, machine: str, holes: Holes | None, sees_all: bool) -> None:
        self._jobs: SimpleQueue[Callable[[], int]] = SimpleQueue()
        self._results: SimpleQueue[int | Exception] = SimpleQueue()
        self._finished = os.eventfd(0)
        _thread.start_new_thread(self._work, ())

        def install_filter() -> int:
            trapped = syscalls.needed(bool(holes and holes.hidden), sees_all)
            program = seccomp.program(machine, (os.getpid(), _thread.get_native_id()), trapped)
            return linux.install_filter(
                numbers(machine)["seccomp"], program, bool(holes and holes.waits_killably)
            )

        self._jobs.put(install_filter)
        self.listener = self._result()

    def spawn(self, start: Callable[[], int], allow_next_call: Callable[[], None]) -> int:
        self._jobs.put(start)
        # The first trapped call is our own execve. There is none if the fork failed.
        if self.listener in select.select([self.listener, self._finished], [], [])[0]:
            allow_next_call()
        return self._result()

    def _result(self) -> int:
        os.eventfd_read(self._finished)
        result = self._results.get()
        if isinstance(result, Exception):
            raise result
        return result

    def _work(self) -> None:
        while True:
            try:
                self._results.put(self._jobs.get()())
            except Exception as error:
                self._results.put(error)
            os.eventfd_write(self._finished, 1)
