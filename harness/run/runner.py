"""Where a run's trials are played: on this machine, or on a cluster."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from harness.base.errors import HarnessError, InputError
from harness.base.interrupts import enter_slowly
from harness.models.limiter import RateLimiter
from harness.record import run_folder
from harness.record.log import Listener
from harness.record.run_folder import Manifest, Planned
from harness.run.plan import Plan
from harness.run.play import perform
from harness.scenario.host import ready_host
from harness.team.hooks import Hooks
from harness.tools.own.host_tools import HostTools
from sandbox.host import Host

PlayTrial = Callable[[Manifest, Path, RateLimiter, Planned, Listener], Awaitable[None]]
"""Plays one trial into the run's folder, and raises what errored it."""


@dataclass(frozen=True)
class Runner:
    play: PlayTrial
    jobs: int = 1
    """How many trials at a time, unless the user says."""
    host: Host | None = None
    """None on a cluster."""
    cluster: str | None = None
    is_lost: Callable[[], bool] = lambda: False


def require_local(manifest: Manifest, cluster: str | None) -> None:
    if manifest.workspace and cluster is not None:
        raise InputError("`workspace=` runs on this machine, and cannot go with `cluster=`.")


@asynccontextmanager
async def open_runner(plan: Plan, say: Callable[[str], None]) -> AsyncIterator[Runner]:
    if (cluster := plan.cluster) is None:
        async with ready_host(plan.requirements, plan.manifest.sandbox, [plan.out], say) as host:
            yield Runner(partial(_play_here, host, plan.host_tools), host=host)
        return
    require_local(plan.manifest, cluster)
    if not cluster.strip():
        raise InputError("`cluster=` is empty. Is a variable unset?")
    if not find_spec("distributed"):
        raise InputError("`cluster=` needs Dask: pip install 'least-privilege-harness[cluster]'")
    from harness.run.cluster.client import connect

    async with AsyncExitStack() as stack:
        connected = await enter_slowly(stack, connect(cluster))
        if not (slots := connected.slots):
            raise HarnessError(f"The cluster at {cluster} has no worker.")
        yield Runner(connected.play, slots, cluster=cluster, is_lost=connected.is_lost)


async def _play_here(
    host: Host,
    host_tools: HostTools,
    manifest: Manifest,
    out: Path,
    limiter: RateLimiter,
    planned: Planned,
    listener: Listener,
) -> None:
    folder = run_folder.trial_folder(out, planned.id)
    project = Path(manifest.workspace) if manifest.workspace else None
    hooks = Hooks(limiter.admit, host_tools=host_tools, project=project)
    async with limiter.time_limit():
        await perform(manifest.spec(planned), host, folder, listener, hooks)
