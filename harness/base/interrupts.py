"""Ctrl-C, SIGTERM and SIGHUP all stop the harness in order. A second one leaves the rest to the janitor."""

import asyncio
import os
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def _signals() -> list[signal.Signals]:
    """`nohup` ignores SIGHUP, and means it."""
    ignores_hangup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM] + [signal.SIGHUP] * (not ignores_hangup)


def raise_on_signals() -> None:
    for number in _signals():
        signal.signal(number, signal.default_int_handler)


def interruptibly(work: Coroutine[Any, Any, T]) -> T:
    """Runs an event loop. A signal cancels the work, then raises KeyboardInterrupt."""
    interrupted = False

    def interrupt(task: asyncio.Task[T]) -> None:
        nonlocal interrupted
        if interrupted:
            os._exit(130)
        interrupted = True
        task.cancel()

    async def main() -> T:
        task = asyncio.create_task(work)
        for number in _signals():
            asyncio.get_running_loop().add_signal_handler(number, interrupt, task)
        return await task

    try:
        return asyncio.run(main())
    finally:
        raise_on_signals()
        if interrupted:
            raise KeyboardInterrupt
