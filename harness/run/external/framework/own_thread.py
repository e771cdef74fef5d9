"""Holds an async context open for blocking code."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def in_own_thread(context: AbstractAsyncContextManager[T]) -> Iterator[T]:
    """The context gets its own event loop. An exception or Ctrl-C cancels it, and waits for its clean-up."""
    entered, ended, left = Future[T](), Future[None](), asyncio.Event()

    async def hold() -> None:
        async with context as value:
            entered.set_result(value)
            await left.wait()

    loop = asyncio.new_event_loop()
    task = loop.create_task(hold())

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))
        ended.set_result(None)

    Thread(target=run, daemon=True).start()  # a context that is never left must not keep Python from exiting
    try:
        either: list[Future[Any]] = [entered, ended]
        wait(either, return_when=FIRST_COMPLETED)
        if entered.done():
            yield entered.result()
            loop.call_soon_threadsafe(left.set)
        ended.result()
    finally:
        with suppress(RuntimeError):  # the loop has closed, so there is nothing to cancel
            loop.call_soon_threadsafe(task.cancel)
        ended.result()
    task.result()
