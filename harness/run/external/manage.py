"""Opens a run of one trial for an outside manager."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial

from harness.base.arguments import checked
from harness.base.files import StrPath
from harness.base.interrupts import slow_step
from harness.record.log import Listener
from harness.run.external import settings
from harness.run.external.managed import ManagedTrial
from harness.run.external.opening import Callbacks, open_driven
from harness.run.options import Functions, RunOptions
from harness.scenario.repo.task import OwnTask
from harness.spec.settings import GrantsName
from sandbox.host import Choice


@checked
@asynccontextmanager
async def manage(
    work: StrPath | OwnTask,
    *,
    name: str = "python",
    seed: int | None = None,
    set: Mapping[str, str | int | float] | None = None,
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
    rest = {"budget": budget, "policy": policy, "sandbox": sandbox, "out": out, "seed": seed, "set": set}
    options = RunOptions.of(workers | server | access | rest)
    options = await slow_step(partial(settings.for_one_trial, work, options))
    models = await slow_step(partial(settings.models_for, work, name, options))
    observer = Callbacks(say, on_event)
    async with open_driven(work, options, models, settings.notes, ManagedTrial, observer) as managed:
        yield managed
