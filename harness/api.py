"""Be the manager from your own Python code. docs/own-manager.md has an example.

The names in `__all__` are the public API. Everything else in the package may change.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from harness.base.errors import HarnessError, InputError
from harness.models.base import ToolSchema
from harness.record.log import Listener
from harness.record.summary import RunSummary
from harness.run.config import Flags
from harness.run.external import seat
from harness.run.external.managed import ManagedTrial, OutOfOrder, Round, ToolResult
from harness.run.external.run import Left, opened
from harness.run.plan import Plan, Wanted, planned
from harness.scenario.host import host_for
from harness.scenario.repo.task import OwnTask
from sandbox.errors import SandboxError
from sandbox.host import Choice, Host

__all__ = [
    "HarnessError",
    "InputError",
    "ManagedTrial",
    "OutOfOrder",
    "OwnTask",
    "Round",
    "RunSummary",
    "SandboxError",
    "ToolResult",
    "ToolSchema",
    "manage",
]


@asynccontextmanager
async def manage(
    work: str | Path | OwnTask,
    *,
    name: str = "python",
    worker_model: str | None = None,
    vlm_model: str | None = None,
    omni_model: str | None = None,
    api_base: str | None = None,
    api_key_env: str | None = None,
    config: str | Path | None = None,
    budget: Mapping[str, float] | None = None,
    policy: str | Path | None = None,
    sandbox: Choice = "auto",
    out: str | Path | None = None,
    say: Callable[[str], None] = lambda text: None,
    on_event: Listener = lambda event: None,
) -> AsyncIterator[ManagedTrial]:
    """Opens a run of one trial, on a scenario or on your own folder, with the caller as its manager.

    `name` is the manager's, for the record.
    `say` gets messages for a person, and `on_event` each event of the record. The rest are as the flags of
    `harness run`. Leaving the block ends the record, and removes every sandbox.
    """
    work = work if isinstance(work, OwnTask) else str(work)
    limits = [f"{key}={value}" for key, value in (budget or {}).items()]
    flags = Flags(None, worker_model, vlm_model, omni_model, api_base, api_key_env, _path(config), limits)
    callers_error: Exception | None = None
    with suppress(Left), ExitStack() as stack:

        def prepare() -> tuple[Plan, Host]:
            wanted = Wanted(
                work if isinstance(work, OwnTask) else [work], policy=_path(policy), out=_path(out)
            )
            plan = stack.enter_context(planned(wanted, seat.setup_for(work, flags), say))
            return plan, stack.enter_context(host_for(plan.needs, sandbox, [plan.out], say))

        plan, host = await _in_thread(prepare)
        async with opened(plan, name, host, on_event, say) as managed:
            for note in managed.notes:
                say(note)
            try:
                yield managed
            except Exception as error:  # the record must not call it a fault of the harness
                callers_error = error
    if callers_error:
        raise callers_error


async def _in_thread(prepare: Callable[[], tuple[Plan, Host]]) -> tuple[Plan, Host]:
    """It may build an image. A thread cannot be cancelled, so what it opens is waited for, to be closed."""
    preparing = asyncio.ensure_future(asyncio.to_thread(prepare))
    try:
        return await asyncio.shield(preparing)
    except asyncio.CancelledError:
        await preparing
        raise


def _path(given: str | Path | None) -> Path | None:
    return None if given is None else Path(given)
