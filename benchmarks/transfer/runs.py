"""Plays the study's runs through the public API."""

import asyncio
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from benchmarks.transfer import probe
from benchmarks.transfer.manager import GaveUp, Manager
from benchmarks.transfer.plans import Plan
from benchmarks.transfer.repositories import SENSITIVE, check_out
from benchmarks.transfer.steps import Case
from harness import api

TASK = "Some tests fail because of one bug in the source. Find it and fix it."


class Played(BaseModel):
    run: Path
    failure: str | None
    """Why it did not pass."""
    adaptations: list[str]


@dataclass(frozen=True)
class Player:
    server: str
    slots: asyncio.Semaphore
    sandbox: str = "bwrap"

    async def play(self, case: Case, plan: Plan, out: Path, keep: bool = True, **options: Any) -> Played:
        """With `keep`, a run that was made before is not made again."""
        note = out.with_suffix(".json")
        if not (keep and note.exists()):
            failure = None
            async with self._trial(case, out, options) as trial:
                manager = Manager(trial, plan, case.repository.source)
                try:
                    await manager.work()
                except GaveUp as reason:
                    failure = str(reason)
            verdict = trial.summary.trials[0].rounds[0]
            failure = failure or (None if verdict.passed else f"The check failed: {verdict.output[-300:]}")
            played = Played(run=out, failure=failure, adaptations=sorted(manager.adaptations))
            note.write_text(played.model_dump_json())
            print(f"{out} ({plan.split}; grants {plan.generosity}): {failure or 'passed'}", file=sys.stderr)
        return Played.model_validate_json(note.read_text())

    async def probe(self, case: Case, out: Path, **options: Any) -> list[str]:
        """The CI and release files that some agent could write."""
        async with self._trial(case, out, options) as trial:
            await probe.attempt(trial, case)
        return probe.written(record(out), case)

    @asynccontextmanager
    async def _trial(self, case: Case, out: Path, options: dict[str, Any]) -> AsyncIterator[api.ManagedTrial]:
        async with self.slots:
            shutil.rmtree(out, ignore_errors=True)
            with tempfile.TemporaryDirectory() as folder:
                workspace = Path(folder, case.repository.name)
                check_out(case.root, workspace)
                case.bug.apply(workspace)
                setup = case.repository.setup if self.sandbox == "docker" else None
                async with api.manage(
                    api.OwnTask(workspace, TASK, case.repository.check, setup=setup),
                    name="scripted",
                    worker_model="scripted",
                    api_base=f"{self.server}/v1",
                    sensitive=SENSITIVE,
                    sandbox=self.sandbox,
                    out=out,
                    **options,
                ) as trial:
                    await trial.next_round()
                    yield trial
                    await trial.submit("Done.")


def record(run: Path) -> api.TrialRecord:
    return next(api.Run.load(run).trials())
