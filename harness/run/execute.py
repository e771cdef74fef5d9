"""Starts a run, and plays its trials, some at a time."""

import asyncio
import shlex
from collections import Counter, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.base.errors import HarnessError, RunBudgetSpent
from harness.base.text import count, shorten
from harness.models.limiter import RateLimiter
from harness.record import faults, run_folder
from harness.record.events import Event, JudgeReplied, ModelReplied
from harness.record.observer import Observer
from harness.record.run_folder import Manifest, Planned
from harness.run import caps, known_servers
from harness.run.plan import Plan
from harness.run.runner import Runner, open_runner
from harness.scenario.repo.precheck import prechecked
from harness.tools.own.host_tools import HostTools

GIVE_UP_AFTER = 8
"""How many of a manager's trials may error in a row. A wrong key or a dead server would error the rest."""


@dataclass(frozen=True)
class OpenRun:
    """A run whose folder is made and locked, and whose trials can be played."""

    manifest: Manifest
    out: Path
    runner: Runner
    limiter: RateLimiter
    observer: Observer
    host_tools: HostTools

    def note(self, trial: str, event: Event) -> None:
        """Counts what an event cost, and passes it to the observer."""
        if isinstance(event, ModelReplied | JudgeReplied):
            self.limiter.spending.add(event.reply)
        self.observer.event(trial, event)

    async def play(self, trials: Sequence[Planned]) -> None:
        """Plays the trials. If some are left with no scores, it says how to resume."""
        resume = f"To go on: harness resume {shlex.quote(str(self.out))}"
        if self.runner.cluster:
            resume += f" --cluster {shlex.quote(self.runner.cluster)}"
        elif self.host_tools.functions or self.host_tools.servers:
            resume += f" --config {shlex.quote(str(self.host_tools.config))}"
        if not all(settings.can_repeat for settings in self.manifest.managers.values()):
            resume = ""
        try:
            left = len(trials) - await self._play_all(trials)
        except asyncio.CancelledError:
            self.observer.say(f"Interrupted. The record so far is in {self.out}. {resume}")
            raise
        if left and (cause := self.limiter.exhausted):
            self.observer.say(f"Stopped: {cause}. {resume} --run-budget MORE")
        elif left and self.runner.is_lost():
            self.observer.say(f"Stopped: the cluster's scheduler was lost. {resume}")
        elif left and len(self.manifest.trials) > 1:
            self.observer.say(f"{count(left, 'trial')} with no scores. {resume}")

    async def _play_all(self, trials: Sequence[Planned]) -> int:
        """Returns how many were scored."""
        jobs = min(self.manifest.jobs or self.runner.jobs, len(trials))
        manifest = self.manifest.model_copy(update={"jobs": jobs})
        waiting, errors_in_a_row, statuses = deque(trials), Counter[str](), Counter[str]()

        async def work() -> None:
            task = asyncio.current_task()
            while waiting and not (
                self.limiter.exhausted or self.runner.is_lost() or (task and task.cancelling())
            ):
                manager = (planned := waiting.popleft()).manager
                status = await self._play_one(manifest, planned)
                statuses[status] += 1
                errors_in_a_row[manager] = errors_in_a_row[manager] + 1 if status == "errored" else 0
                if errors_in_a_row[manager] == GIVE_UP_AFTER and waiting:
                    self.observer.say(
                        f"{GIVE_UP_AFTER} trials of {manager} errored in a row, so no more are started."
                    )
                    for each in [each for each in waiting if each.manager == manager]:
                        waiting.remove(each)

        self.observer.begin("", len(trials), jobs, self.limiter.spending)
        async with asyncio.TaskGroup() as group:
            for _ in range(jobs):
                group.create_task(work())
        return statuses["scored"]

    async def _play_one(self, manifest: Manifest, planned: Planned) -> str:
        """Returns the trial's status."""
        self.observer.start(planned.id)
        try:
            await self.runner.play(manifest, self.out, self.limiter, planned, partial(self.note, planned.id))
        except Exception as fault:  # reported from here, since the record itself may be what failed
            ended = faults.end_event(fault)
            self.observer.end(planned.id, f"{ended.status}. {shorten(ended.error or '', 2000)}", failed=True)
            return ended.status
        self.observer.end(planned.id)
        return "scored"


@asynccontextmanager
async def open_run(plan: Plan, observer: Observer) -> AsyncIterator[OpenRun]:
    """Readies the host. For a new run, it also runs an `OwnTask`'s pre-check, and makes the folder."""
    manifest = plan.manifest
    async with open_runner(plan, observer.say) as runner:
        limiter = RateLimiter(manifest.budget, manifest.providers, plan.spent)
        if runner.host:
            manifest = manifest.model_copy(update={"sandbox": runner.host.backend.name})
        if runner.host and plan.own_work:
            try:
                async with limiter.time_limit():
                    manifest = await prechecked(plan.own_work, manifest, runner.host, observer.say)
            except RunBudgetSpent as spent:
                raise HarnessError(
                    f"The check's first run was cut short, and no trial was started: {spent}."
                ) from None
        for warning in caps.warnings(manifest.managers.values()):
            observer.say(warning)
        if not plan.spent:
            known_servers.remember(manifest, plan.out)
        with nullcontext() if plan.spent else run_folder.created(plan.out, manifest):
            yield OpenRun(manifest, plan.out, runner, limiter, observer, plan.host_tools)


async def execute(plan: Plan, observer: Observer) -> None:
    async with open_run(plan, observer) as run:
        await run.play(run.manifest.trials)
