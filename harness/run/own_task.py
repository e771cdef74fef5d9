"""Decides what a task on the user's own folder may leave out, which depends on whose agent works on it."""

import sys
from collections.abc import Callable

from harness.base.errors import InputError
from harness.record.run_folder import Manifest
from harness.run.options import RunOptions
from harness.scenario.repo.task import OwnTask
from harness.spec.settings import Budget, Settings

_OUT_OF_REACH = Budget(
    usd=10**6,
    tokens=10**12,
    turns=10**9,
    seconds=365 * 86_400,
    subagents=10**6,
    turns_per_prompt=10**9,
)
"""The default limits for work that cannot be resumed, such as a person's session."""


def suited_to(work: OwnTask, base: Manifest, options: RunOptions, say: Callable[[str], None]) -> Manifest:
    """Refuses a task that lacks what its agent needs. With no task, an agent's own interface is opened."""
    agent = next(iter(base.managers.values())).agent
    if work.task is None and (not agent or agent.kind == "command"):
        raise InputError("`workspace=` needs `task=`, and it is missing.")
    if work.check is None and not agent:
        raise InputError("`workspace=` needs `check=`, and it is missing.")
    if work.task is not None or not options.agent:
        return base
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
        raise InputError(f"Give `task=`. There is no terminal here for {options.agent}'s own interface.")
    if options.epochs > 1 or len(base.managers) > 1:
        raise InputError("With no `task=` there is one session, so one `model=` and no `epochs=`.")
    if work.check and work.default_protect:
        say("With a check, changes to tests stay out of the patch. To keep them: `default_protect=False`.")
    return base.with_settings(_interactive)


def only_as_set(budget: Budget) -> Budget:
    """Keeps the limits on time and spending that the user set, and lifts the default ones."""
    return Budget(**_OUT_OF_REACH.model_dump(exclude_unset=True) | budget.model_dump(exclude_unset=True))


def _interactive(settings: Settings) -> Settings:
    assert settings.agent
    agent = settings.agent.model_copy(update={"is_interactive": True})
    return settings.model_copy(update={"agent": agent, "budget": only_as_set(settings.budget)})
