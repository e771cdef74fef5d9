"""Plays a run's trials, some at a time."""

import asyncio
import shlex
from collections import Counter, deque
from collections.abc import Awaitable, Sequence
from pathlib import Path

from harness.base.errors import HarnessError, InputError, RunBudgetSpent
from harness.base.interrupts import interruptibly
from harness.base.text import count
from harness.cli.views.progress import Progress
from harness.models import provider
from harness.models.limiter import Purse
from harness.record import faults, run_folder
from harness.record.events import Event, TrialEnded
from harness.record.run_folder import Manifest, Planned
from harness.run import caps
from harness.run.plan import Plan
from harness.run.runner import Place, ready
from harness.scenario.repo.precheck import prechecked
from sandbox.host import Choice

GIVE_UP_AFTER = 8
"""Errored trials of one manager in a row. A wrong key or a dead server would error all the rest too."""


def execute(plan: Plan, sandbox: Choice, progress: Progress, cluster: str | None = None) -> None:
    require_local(plan.manifest, cluster)
    with ready(cluster, plan.needs, sandbox, plan.out, progress.say) as place:
        manifest = plan.manifest.model_copy(update={"sandbox": place.sandbox})
        purse = Purse(manifest.budget)
        if plan.own_work and place.host:
            precheck = prechecked(plan.own_work, manifest, place.host, progress.say)
            manifest = interruptibly(_before_any_trial(precheck, purse))
        with run_folder.created(plan.out, manifest):
            play_all(manifest, manifest.trials, plan.out, place, purse, progress)


async def _before_any_trial(precheck: Awaitable[Manifest], purse: Purse) -> Manifest:
    try:
        async with purse.time_limit():
            return await precheck
    except RunBudgetSpent as spent:
        raise HarnessError(
            f"The check's first run was cut short, and no trial was started: {spent}."
        ) from None


def require_local(manifest: Manifest, cluster: str | None) -> None:
    if manifest.workspace and cluster is not None:
        raise InputError("--workspace runs on this machine, and cannot go with --cluster.")


def play_all(
    manifest: Manifest, trials: Sequence[Planned], out: Path, place: Place, purse: Purse, progress: Progress
) -> None:
    jobs = min(manifest.jobs or place.jobs, len(trials))
    play = place.player(manifest.model_copy(update={"jobs": jobs}), out, purse)
    waiting, errors_in_a_row = deque(trials), Counter[str]()
    scored = set[str]()
    for warning in caps.warnings(manifest.managers.values()):
        progress.say(warning)
    progress.begin(len(trials), jobs, purse)

    async def play_one(planned: Planned) -> None:
        show = progress.follow(planned.id)

        def listen(event: Event) -> None:
            purse.note(event)
            show(event)

        ended = TrialEnded(status="scored")
        try:
            await play(planned, listen)
            scored.add(planned.id)
        except Exception as fault:  # its record may have no room for the cause, so it is shown from here
            ended = faults.ending(fault)
        progress.end(planned.id, ended)
        errors_in_a_row[planned.manager] = (
            errors_in_a_row[planned.manager] + 1 if ended.status == "errored" else 0
        )
        if errors_in_a_row[planned.manager] == GIVE_UP_AFTER and waiting:
            progress.say(
                f"{GIVE_UP_AFTER} trials of {planned.manager} errored in a row, so no more are started."
            )
            for each in [each for each in waiting if each.manager == planned.manager]:
                waiting.remove(each)

    async def work() -> None:
        task = asyncio.current_task()
        while waiting and not (purse.exhausted or place.is_lost() or (task and task.cancelling())):
            await play_one(waiting.popleft())

    async def main() -> None:
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(jobs):
                    group.create_task(work())
        finally:
            await provider.close_connections()

    go_on = f"To go on: harness resume {shlex.quote(str(out))}"
    if place.cluster:
        go_on += f" --cluster {shlex.quote(place.cluster)}"
    try:
        interruptibly(main())
    except KeyboardInterrupt:
        progress.say(f"Interrupted. The record so far is in {out}. {go_on}")
        raise
    if len(scored) == len(trials):
        return
    if cause := purse.exhausted:
        progress.say(f"Stopped: {cause}. {go_on} --run-budget MORE")
    elif place.is_lost():
        progress.say(f"Stopped: the cluster's scheduler was lost. {go_on}")
    elif len(manifest.trials) > 1:
        progress.say(f"{count(len(trials) - len(scored), 'trial')} with no scores. {go_on}")
