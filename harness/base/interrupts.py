"""Runs async work from blocking code, and lets Ctrl-C stop it in order.

A second signal ends the process at once, and leaves the clean-up to the process of `sandbox.leftovers`.
Within `saving_work`, it does so only after some time.
"""

import asyncio
import os
import signal
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager, suppress
from functools import partial, wraps
from queue import Empty, SimpleQueue
from typing import Any, ParamSpec, TypeVar

from harness.base import terminal
from sandbox.tasks import to_the_end

P = ParamSpec("P")
T = TypeVar("T")

_callers: dict[object, SimpleQueue[Callable[[], None]]] = {}
"""For the task of each blocking call, the slow steps that the calling thread is to run."""
_SAVING_SEC = 30
_unsaved: list[object] = []


@contextmanager
def saving_work() -> Iterator[None]:
    """Marks a block whose clean-up saves a person's work.

    People press Ctrl-C several times to leave a program, and a terminal that closes may send two SIGHUPs.
    """
    _unsaved.append(mark := object())
    try:
        yield
    finally:
        _unsaved.remove(mark)


def _handle_signals(handler: Callable[..., object]) -> None:
    """Handles the signals that stop a command. SIGHUP is left alone if it is ignored, as under `nohup`."""
    hangup = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    for number in (signal.SIGINT, signal.SIGTERM, *hangup):
        signal.signal(number, handler)


def raise_on_signals() -> None:
    """Makes SIGTERM and SIGHUP raise KeyboardInterrupt, as SIGINT does."""
    _handle_signals(signal.default_int_handler)


def interruptibly(work: Coroutine[Any, Any, T]) -> T:
    """Runs a process's main work. SIGINT, SIGTERM or SIGHUP cancels it, then raises KeyboardInterrupt."""

    def interrupt(number: int, _frame: object) -> None:
        if number == signal.SIGINT and terminal.is_lent():
            return  # the Ctrl-C was for the program that has the terminal
        saved_by = time.monotonic() + _SAVING_SEC
        _handle_signals(lambda *_: None if _unsaved and time.monotonic() < saved_by else os._exit(130))
        raise KeyboardInterrupt

    _handle_signals(interrupt)
    try:
        return _block_on(work)
    finally:
        raise_on_signals()


async def slow_step(step: Callable[[], T]) -> T:
    """Awaits blocking work, such as building an image.

    A command or a blocking call runs it in its own thread, where Ctrl-C can cut it short. An async caller
    shares its event loop, so the step runs in another thread. That cannot be cancelled, and is waited for.
    """
    if steps := _callers.get(asyncio.current_task()):
        outcome = Future[T]()
        steps.put(partial(_run_into, outcome, step))
        return await asyncio.wrap_future(outcome)
    return await to_the_end(asyncio.to_thread(step))


def _run_into(outcome: Future[T], step: Callable[[], T]) -> None:
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(step())
        except Exception as error:
            outcome.set_exception(error)


async def enter_slowly(stack: AsyncExitStack, context: AbstractContextManager[T]) -> T:
    """Enters a blocking context manager as a `slow_step`."""
    return await slow_step(partial(stack.enter_context, context))


def _block_on(work: Coroutine[Any, Any, T]) -> T:
    """Runs the work in another thread, and its slow steps in this one. KeyboardInterrupt cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    steps = _callers[task] = SimpleQueue()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))

    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(run).add_done_callback(lambda _: steps.put(lambda: None))
            while not task.done():
                # A signal that reaches another thread does not end a wait, and is handled only after it.
                with suppress(Empty):
                    steps.get(timeout=0.1)()
        finally:
            del _callers[task]
            with suppress(RuntimeError):  # the loop has closed, so there is nothing to cancel
                loop.call_soon_threadsafe(task.cancel)
    return task.result()


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """Makes an async function block. It runs in a thread, since a notebook already has an event loop."""

    @wraps(function, assigned=("__module__", "__doc__"))
    def wrapper(*arguments: P.args, **keywords: P.kwargs) -> T:
        return _block_on(function(*arguments, **keywords))

    wrapper.__name__ = wrapper.__qualname__ = function.__name__.removesuffix("_async")
    return wrapper


def in_thread(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Makes a blocking function async."""

    @wraps(function, assigned=("__module__", "__doc__"))
    async def wrapper(*arguments: P.args, **keywords: P.kwargs) -> T:
        return await slow_step(partial(function, *arguments, **keywords))

    wrapper.__name__ = wrapper.__qualname__ = f"{function.__name__}_async"
    return wrapper


def cancel_once(task: asyncio.Task[Any]) -> None:
    """Cancels only once, since a second cancellation would cut the task's clean-up short."""
    if not task.cancelling():
        task.cancel()
