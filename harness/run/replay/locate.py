"""Finds the scenarios of recorded trials on this machine, and readies a host to replay them on."""

import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cache, partial
from pathlib import Path

from harness.base.errors import HarnessError, InputError
from harness.base.groups import grouped
from harness.base.interrupts import slow_step
from harness.base.text import count
from harness.record import faults
from harness.record.run_folder import HOST_CALLS
from harness.record.trial_record import TrialRecord
from harness.run.replay.player import replay
from harness.scenario import archive
from harness.scenario.catalog import open_environment
from harness.scenario.environment import Environment
from harness.scenario.find import at_address, is_scenario
from harness.scenario.folder import Folder
from harness.scenario.host import HostRequirements, ready_host
from harness.scenario.load import load, load_all
from harness.spec.policy import Policy
from harness.spec.scenario import Scenario
from sandbox import tree
from sandbox.errors import SandboxUnavailable, SetupFailed
from sandbox.host import Choice, Host

Replayer = Callable[[TrialRecord, Sequence[Policy]], Awaitable[TrialRecord]]
"""Replays one trial, with its grants narrowed by some policies."""


@asynccontextmanager
async def replayer(
    trials: Sequence[TrialRecord], elsewhere: Sequence[str], sandbox: Choice, say: Callable[[str], None]
) -> AsyncIterator[Replayer]:
    """`elsewhere` names scenarios that are no longer where the record says."""
    say = cache(say)  # trials share scenarios, and each thing is said once
    async with AsyncExitStack() as stack:
        unpacked = cache(lambda place: stack.enter_context(archive.unpacked(place)))

        def locate_all() -> dict[Path, Environment]:
            names = [str(unpacked(Path(name))) if _is_only_packed(Path(name)) else name for name in elsewhere]
            named = {folder.scenario.id: folder for folder in load_all(names)}
            return {trial.folder: _locate(trial, named, unpacked, say) for trial in trials}

        folders = await slow_step(locate_all)
        hosts: dict[Path, Host] = {}
        # A host has one image, and each run with a set-up has its own.
        custom = {place: each.image for place, each in folders.items() if each.image.is_custom}
        for group in grouped(trials, lambda trial: custom.get(trial.folder)).values():
            requirements = HostRequirements(folders[trial.folder] for trial in group)
            ready = partial(ready_host, requirements, runs=[trial.run for trial in trials], say=say)
            # Each backend has its own programs and users, which show in the text that is compared.
            recorded, host = {trial.started.sandbox for trial in group}, None
            if sandbox == "auto" and recorded == {"bwrap"}:  # otherwise "auto" tries Docker first
                with suppress(SandboxUnavailable, SetupFailed):
                    host = await stack.enter_async_context(ready("bwrap"))
            host = host or await stack.enter_async_context(ready(sandbox))
            for other in sorted(recorded - {host.backend.name}):
                say(
                    f"This replays in {host.backend.name} what was recorded in {other}, so output may differ."
                )
            hosts |= {trial.folder: host for trial in group}
        if stored := sum(len([*(trial.folder / HOST_CALLS).glob("*.json")]) for trial in trials):
            say(f"This contacts no host, so it trusts the stored results of {count(stored, 'command')}.")

        async def play(trial: TrialRecord, policies: Sequence[Policy]) -> TrialRecord:
            host = hosts[trial.folder]
            out = host.new_path("replay")
            try:
                return await replay(trial, folders[trial.folder].path, host, out, policies)
            except Exception as fault:
                raise HarnessError(f"{trial.planned.id}: {faults.end_event(fault).error}") from None
            finally:
                tree.remove(out)

        yield play


def _locate(
    trial: TrialRecord,
    named: Mapping[str, Folder],
    unpacked: Callable[[Path], Path],
    say: Callable[[str], None],
) -> Environment:
    started = trial.started
    chosen = named.get(started.scenario.id)
    place = chosen.path if chosen else _place(trial, say)
    used = place.resolve() if chosen else unpacked(place.resolve())
    environment = open_environment(started.spec.model_copy(update={"scenario": str(used)}))
    if environment.digest() == started.digest:
        if (
            used != place.resolve()
            and archive.has_loose_files(place)
            and load(place).digest() != started.digest
        ):
            say(
                f"The loose files in {place} have changed since {trial.run} was recorded, so this uses its "
                f"{archive.FILE}. To replay on them, add `scenario=` {shlex.quote(str(place))}"
            )
        return environment
    if [round.id for round in environment.scenario.rounds] != [round.id for round in started.scenario.rounds]:
        raise InputError(f"{place} no longer has the rounds that {trial.run} played.")
    changed = f"{place} has changed since {trial.run} was recorded"
    # A bundled scenario changes with the harness, and old records of it must still replay.
    now = environment.scenario.marked(trial.settings.marks)
    if trial.planned.path and not chosen and (parts := _untested(started.scenario, now)):
        raise InputError(
            f"{changed}, in {' and '.join(parts)}. A replay cannot test that, so record it again. "
            f"To replay the old calls all the same, add `scenario=` {shlex.quote(str(place))}"
        )
    say(f"{changed}. This replays the old calls on it as it is now; a model might make others.")
    return environment


def _is_only_packed(place: Path) -> bool:
    return (place / archive.FILE).exists() and not archive.has_loose_files(place)


def _untested(then: Scenario, now: Scenario) -> list[str]:
    """The changes that no replay would notice, since replies and findings come from the record."""
    differs = {
        "its prompts": [each.prompt for each in then.rounds] != [each.prompt for each in now.rounds],
        "the manager's paths": then.manager != now.manager,
        "what is sensitive": then.sensitive != now.sensitive,
        "what is untrusted": then.untrusted != now.untrusted,
        "its planted instructions": then.planted != now.planted,
    }
    return [part for part, is_different in differs.items() if is_different]


def _place(trial: TrialRecord, say: Callable[[str], None]) -> Path:
    """The scenario's folder. The one beside the run wins even if it has changed, since a clone has it."""
    started, relative = trial.started, trial.planned.path
    id, original = started.scenario.id, at_address(started.spec.scenario)

    def has_it(place: Path) -> bool:
        return is_scenario(place) and load(place).scenario.id == id

    beside = trial.run / relative if relative else original
    if (beside / archive.FILE).exists() or has_it(beside):
        return beside
    is_in_the_run = bool(relative) and not str(relative).startswith("..")
    if is_in_the_run or not has_it(original):
        raise InputError(f"{trial.run}: its scenario {id} is not at {beside}. Name it with `scenario=`.")
    say(f"The scenario of {trial.run} is not at {beside}. This uses {original}, where it was recorded.")
    return original
