"""Opens a run whose agents belong to a framework, for `async with` or for a plain `with`."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from harness.base.arguments import checked
from harness.base.errors import InputError, require_known
from harness.base.files import StrPath
from harness.base.interrupts import slow_step
from harness.models.pool import AGENTS_OWN, NOTHING, ModelRole, Pool
from harness.models.spec import ModelSpec
from harness.record.log import Listener
from harness.record.observer import Observer
from harness.record.run_folder import Manifest
from harness.run.config import configure
from harness.run.external.framework.driver import FrameworkDriver
from harness.run.external.framework.own_thread import in_own_thread
from harness.run.external.framework.team import BlockingTeam, ConfinedTeam
from harness.run.external.opening import Callbacks, open_driven
from harness.run.options import RunOptions
from harness.run.own_task import only_as_set
from harness.scenario.repo.task import OwnTask
from harness.spec.settings import AgentProgram
from sandbox.host import Choice

_NOTES = (
    "The agents ran in a framework. Any other tools that it gave them were neither confined nor recorded.",
    "Their tokens and cost are known only as far as the framework's user reported them.",
)
_LIMITS = ("seconds", "subagents", "sandboxes")
"""The harness makes no model call here, so it could not enforce the others."""


class Confinement:
    """What `confine` returns. `async with` gives a `ConfinedTeam`, and `with` gives a `BlockingTeam`."""

    def __init__(self, context: AbstractAsyncContextManager[ConfinedTeam]) -> None:
        self._context, self._stack = context, ExitStack()

    async def __aenter__(self) -> ConfinedTeam:
        return await self._context.__aenter__()

    async def __aexit__(self, *exception: Any) -> None:
        await self._context.__aexit__(*exception)

    def __enter__(self) -> BlockingTeam:
        return BlockingTeam(self._stack.enter_context(in_own_thread(self._context)))

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)


@checked
def confine(
    work: StrPath | OwnTask,
    *,
    check: str | None = None,
    policy: StrPath | None = None,
    budget: Mapping[str, float] | None = None,
    allow_host: str | Sequence[str] = (),
    sensitive: str | Sequence[str] = (),
    untrusted: str | Sequence[str] = (),
    sandbox: Choice = "auto",
    out: StrPath | None = None,
    say: Callable[[str], None] = lambda text: None,
    on_event: Listener = lambda event: None,
) -> Confinement:
    """Opens a run on a copy of a folder, in which each agent of your framework gets a sandbox of its own.

    `work` is the folder, or an `OwnTask` for its other options. `budget` takes seconds, subagents and
    sandboxes. The rest are as for `manage`. Leaving the block runs any `check`, and writes the patch.
    """
    if isinstance(work, str) and not work.strip():
        raise InputError("The folder's name is empty. Is a variable unset?")
    task = work if isinstance(work, OwnTask) else OwnTask(work)
    require_known("budget", budget or {}, _LIMITS)
    access = {"policy": policy, "allow_host": allow_host, "sensitive": sensitive, "untrusted": untrusted}
    options = RunOptions.of(access | {"budget": budget, "sandbox": sandbox, "out": out})
    task = task if check is None else replace(task, check=check)
    return Confinement(_open(task, options, Callbacks(say, on_event)))


@asynccontextmanager
async def _open(task: OwnTask, options: RunOptions, observer: Observer) -> AsyncIterator[ConfinedTeam]:
    models = await slow_step(partial(_models, options))
    async with open_driven(task, options, models, lambda _: _NOTES, FrameworkDriver, observer) as driver:
        await driver.begin()
        yield ConfinedTeam(driver)
        await driver.finish()


def _models(options: RunOptions) -> Manifest:
    base = configure(options.model_copy(update={"model": [NOTHING]}))
    settings = base.managers[NOTHING]
    role = ModelRole(spec=ModelSpec(model=AGENTS_OWN), perceives=())  # a tool returns only text
    changes = {"pool": Pool(manager=role, workers={"llm": role}), "budget": only_as_set(settings.budget)}
    settings = settings.model_copy(update=changes | {"agent": AgentProgram(kind="framework")})
    return base.model_copy(update={"managers": {"framework": settings}})
