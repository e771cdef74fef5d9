"""A run of one trial that is left open for an outside manager."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from harness.models import provider
from harness.models.limiter import Admission, Purse
from harness.record import run_folder
from harness.record.events import Event
from harness.record.log import Listener
from harness.run import caps
from harness.run.external import seat
from harness.run.external.managed import ManagedTrial
from harness.run.plan import Plan
from harness.scenario.repo.precheck import prechecked
from harness.team.overrides import Overrides
from harness.trial import open_trial
from sandbox import tree
from sandbox.host import Host
from sandbox.probe import probe


class Left(asyncio.CancelledError):
    """The manager left before the end, which the record calls an interruption."""


@asynccontextmanager
async def opened(
    plan: Plan, name: str, host: Host, listener: Listener, say: Callable[[str], None]
) -> AsyncIterator[ManagedTrial]:
    manifest = seat.named(plan.manifest, name).model_copy(update={"sandbox": host.backend.name})
    spec, purse = manifest.spec(manifest.trials[0]), Purse(manifest.budget)
    spec = spec.model_copy(update={"notes": tuple(seat.notes(spec.settings))})
    for warning in caps.warnings([spec.settings]):
        say(warning)
    await probe(host)
    if plan.own_work:
        manifest = await prechecked(plan.own_work, manifest, host, say)

    def listen(event: Event) -> None:
        purse.note(event)
        listener(event)

    made = [folder for folder in (plan.out, *plan.out.parents) if not folder.exists()]
    folder, managed = run_folder.trial_folder(plan.out, spec.id), None
    overrides = Overrides(admit=Admission(manifest.providers, purse))
    with run_folder.created(plan.out, manifest):
        try:
            async with open_trial(spec, host, folder, listen, overrides) as trial:
                managed = ManagedTrial(trial, plan.out, spec.notes)
                try:
                    yield managed
                finally:
                    await managed.close()
                if not managed.finished:
                    raise Left
        except asyncio.CancelledError:
            # MCP clients start a server just to list its tools, which must not use up --out.
            if not (managed and managed.started):
                tree.remove(folder.parent)
                (plan.out / run_folder.FILE).unlink()
                with suppress(OSError):
                    for each in made:
                        each.rmdir()
            raise
        finally:
            await provider.close_connections()
