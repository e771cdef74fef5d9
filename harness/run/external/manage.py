"""Opens a run of one trial for an outside manager."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from harness.base.arguments import checked
from harness.base.files import StrPath, missing_folders, remove_while_empty
from harness.base.interrupts import enter_slowly, slow_step
from harness.record import run_folder
from harness.record.events import Event
from harness.record.log import Listener
from harness.record.observer import Observer
from harness.run.execute import OpenRun, open_run
from harness.run.external import settings
from harness.run.external.managed import ManagedTrial
from harness.run.options import Functions, RunOptions
from harness.run.plan import plan
from harness.run.play import open_trial
from harness.scenario.repo.task import OwnTask
from harness.spec.settings import GrantsName
from harness.team.hooks import Hooks
from sandbox import tree
from sandbox.host import Choice


class ManagerLeft(asyncio.CancelledError):
    """The manager left before the end, which the record calls an interruption."""


class _Callbacks(Observer):
    def __init__(self, say: Callable[[str], None], on_event: Listener) -> None:
        self._say, self._on_event = say, on_event

    def say(self, text: str) -> None:
        self._say(text)

    def event(self, step: str, event: Event) -> None:
        self._on_event(event)


@checked
@asynccontextmanager
async def manage(
    work: StrPath | OwnTask,
    *,
    name: str = "python",
    worker_model: str | None = None,
    vlm_model: str | None = None,
    omni_model: str | None = None,
    api_base: str | None = None,
    api_key_env: str | None = None,
    config: StrPath | None = None,
    budget: Mapping[str, float] | None = None,
    policy: StrPath | None = None,
    grants: GrantsName | None = None,
    allow_host: str | Sequence[str] = (),
    sensitive: str | Sequence[str] = (),
    untrusted: str | Sequence[str] = (),
    tools: Functions = (),
    sandbox: Choice = "auto",
    out: StrPath | None = None,
    say: Callable[[str], None] = lambda text: None,
    on_event: Listener = lambda event: None,
) -> AsyncIterator[ManagedTrial]:
    """Opens a run of one trial, on a scenario or on your own folder, with the caller as its manager.

    `name` is the manager's, for the record.
    `say` gets messages for a person, and `on_event` each event of the record. The rest are as for `run`.
    Leaving the block ends the record, and removes every sandbox.
    """
    workers = {"worker_model": worker_model, "vlm_model": vlm_model, "omni_model": omni_model}
    server = {"api_base": api_base, "api_key_env": api_key_env, "config": config, "tools": tools}
    access = {"grants": grants, "allow_host": allow_host, "sensitive": sensitive, "untrusted": untrusted}
    options = RunOptions.of(
        workers | server | access | {"budget": budget, "policy": policy, "sandbox": sandbox, "out": out}
    )
    callers_error: Exception | None = None
    with suppress(ManagerLeft):
        async with AsyncExitStack() as stack:
            models = await slow_step(partial(settings.models_for, work, name, options))
            planned = await enter_slowly(stack, plan(work, options, say, models))
            new_folders = missing_folders(planned.out)
            run = await stack.enter_async_context(open_run(planned, _Callbacks(say, on_event)))
            managed = await stack.enter_async_context(_open_trial(run, new_folders))
            for note in managed.notes:
                say(note)
            try:
                yield managed
            except Exception as error:  # the record must not call it a fault of the harness
                callers_error = error
    if callers_error:
        raise callers_error


@asynccontextmanager
async def _open_trial(run: OpenRun, new_folders: list[Path]) -> AsyncIterator[ManagedTrial]:
    spec = run.manifest.spec(run.manifest.trials[0])
    spec = spec.model_copy(update={"notes": tuple(settings.notes(spec.settings))})
    folder, managed, host = run_folder.trial_folder(run.out, spec.id), None, run.runner.host
    assert host, "an outside manager's trial is played on this machine"
    try:
        async with open_trial(
            spec,
            host,
            folder,
            partial(run.note, spec.id),
            Hooks(run.limiter.admit, host_tools=run.host_tools),
        ) as trial:
            managed = ManagedTrial(trial, run.out, spec.notes)
            try:
                yield managed
            finally:
                await managed.close()
            if not managed.finished:
                raise ManagerLeft
    except asyncio.CancelledError:
        # MCP clients start a server just to list its tools, which must not use up the run's folder.
        if not (managed and managed.started):
            tree.remove(folder.parent)
            (run.out / run_folder.FILE).unlink()
            remove_while_empty(new_folders)
        raise
