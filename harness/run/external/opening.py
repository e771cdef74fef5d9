"""Opens a run of one trial that the caller's own code drives, for `manage` and `confine`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from harness.base.files import missing_folders, remove_while_empty
from harness.base.interrupts import enter_slowly
from harness.record import run_folder
from harness.record.events import Event
from harness.record.log import Listener
from harness.record.observer import Observer
from harness.record.run_folder import Manifest
from harness.run.execute import OpenRun, open_run
from harness.run.options import RunOptions
from harness.run.plan import Work, plan
from harness.run.play import open_trial
from harness.spec.settings import Settings
from harness.team.hooks import Hooks
from harness.trial import Trial
from sandbox import tree


class Driver(Protocol):
    """What the caller drives a trial through."""

    @property
    def started(self) -> bool:
        """Whether there is anything worth a record."""

    @property
    def finished(self) -> bool:
        """Whether the last round has been graded."""

    async def close(self) -> None:
        """Stops what is in flight, and raises any fault of the harness."""


D = TypeVar("D", bound=Driver)
NewDriver = Callable[[Trial, Path, tuple[str, ...]], D]
"""Takes the trial, the run's folder and the notes."""


class CallerLeft(asyncio.CancelledError):
    """The caller left before the end, which the record calls an interruption."""


class Callbacks(Observer):
    def __init__(self, say: Callable[[str], None], on_event: Listener) -> None:
        self._say, self._on_event = say, on_event

    def say(self, text: str) -> None:
        self._say(text)

    def event(self, step: str, event: Event) -> None:
        self._on_event(event)


@asynccontextmanager
async def open_driven(
    work: Work,
    options: RunOptions,
    models: Manifest,
    notes_on: Callable[[Settings], Iterable[str]],
    new_driver: NewDriver[D],
    observer: Observer,
) -> AsyncIterator[D]:
    """Leaving the block ends the record, and removes every sandbox."""
    callers_error: Exception | None = None
    with suppress(CallerLeft):
        async with AsyncExitStack() as stack:
            planned = await enter_slowly(stack, plan(work, options, observer.say, models))
            new_folders = missing_folders(planned.out)
            run = await stack.enter_async_context(open_run(planned, observer))
            notes = tuple(notes_on(run.manifest.spec(run.manifest.trials[0]).settings))
            driver = await stack.enter_async_context(_open_trial(run, notes, new_driver, new_folders))
            for note in notes:
                observer.say(note)
            try:
                yield driver
            except Exception as error:  # the record must not call it a fault of the harness
                callers_error = error
    if callers_error:
        raise callers_error


@asynccontextmanager
async def _open_trial(
    run: OpenRun, notes: tuple[str, ...], new_driver: NewDriver[D], new_folders: list[Path]
) -> AsyncIterator[D]:
    spec = run.manifest.spec(run.manifest.trials[0]).model_copy(update={"notes": notes})
    folder, driver, host = run_folder.trial_folder(run.out, spec.id), None, run.runner.host
    assert host, "a trial that the caller drives is played on this machine"
    hooks = Hooks(run.limiter.admit, host_tools=run.host_tools)
    try:
        async with open_trial(spec, host, folder, partial(run.note, spec.id), hooks) as trial:
            driver = new_driver(trial, run.out, notes)
            try:
                yield driver
            finally:
                await driver.close()
            if not driver.finished:
                raise CallerLeft
    except asyncio.CancelledError:
        # MCP clients start a server just to list its tools, which must not use up the run's folder.
        if not (driver and driver.started):
            tree.remove(folder.parent)
            (run.out / run_folder.FILE).unlink()
            remove_while_empty(new_folders)
        raise
