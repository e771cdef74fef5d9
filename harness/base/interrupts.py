"""Runs async work from blocking code, and lets Ctrl-C stop it in order.

A second signal ends the process at once, and leaves the clean-up to the janitor.
"""

import asyncio
import os
import signal
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, AsyncExitStack
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _Main:
    """The work that `interruptibly` is running. A process has one at a time."""

    task: asyncio.Task[Any] | None = None
    in_slow_step = False


def _signals() -> list[signal.Signals]:
    """`nohup` ignores SIGHUP, and means it."""
    hangup = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hangup]


def raise_on_signals() -> None:
    for number in _signals():
        signal.signal(number, signal.default_int_handler)


def interruptibly(work: Coroutine[Any, Any, T]) -> T:
    """Runs a process's main work. SIGINT, SIGTERM or SIGHUP cancels it, then raises KeyboardInterrupt."""
    interrupted = False

    def interrupt(task: asyncio.Task[T], *_: object) -> None:
        nonlocal interrupted
        if interrupted:
            os._exit(130)
        interrupted = True
        if _Main.in_slow_step:
            raise KeyboardInterrupt
        task.get_loop().call_soon_threadsafe(task.cancel)

    async def main() -> T:
        _Main.task = task = asyncio.create_task(work)
        for number in _signals():
            signal.signal(number, partial(interrupt, task))
        try:
            return await task
        finally:
            raise_on_signals()

    try:
        return asyncio.run(main())
    finally:
        if interrupted:
            raise KeyboardInterrupt


async def slow_step(step: Callable[[], T]) -> T:
    """Awaits blocking work, such as building an image.

    A command runs it in the main thread, where a signal can cut it short. Any other caller shares its event
    loop, so the step runs in a thread. That cannot be cancelled, and is waited for.
    """
    if asyncio.current_task() is _Main.task:
        _Main.in_slow_step = True
        try:
            return step()
        except KeyboardInterrupt:
            raise asyncio.CancelledError from None
        finally:
            _Main.in_slow_step = False
    running = asyncio.ensure_future(asyncio.to_thread(step))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await running
        raise


async def enter_slowly(stack: AsyncExitStack, context: AbstractContextManager[T]) -> T:
    """Enters a blocking context manager as a `slow_step`."""
    return await slow_step(partial(stack.enter_context, context))


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The blocking twin of an async function. Its event loop has a thread, as a notebook already runs one."""

    @wraps(function, assigned=("__module__", "__doc__"))
    def twin(*arguments: P.args, **keywords: P.kwargs) -> T:
        loop = asyncio.new_event_loop()
        task = loop.create_task(function(*arguments, **keywords))

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(asyncio.wait([task]))

        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(run).result()
            except KeyboardInterrupt:
                loop.call_soon_threadsafe(task.cancel)
                raise
        return task.result()

    twin.__name__ = twin.__qualname__ = function.__name__.removesuffix("_async")
    return twin


def in_thread(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The async twin of a blocking function."""

    @wraps(function, assigned=("__module__", "__doc__"))
    async def twin(*arguments: P.args, **keywords: P.kwargs) -> T:
        return await slow_step(partial(function, *arguments, **keywords))

    twin.__name__ = twin.__qualname__ = f"{function.__name__}_async"
    return twin
