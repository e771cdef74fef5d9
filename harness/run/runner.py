"""Where a run's trials are played: on this machine, or on a cluster."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from harness.base.errors import HarnessError, InputError
from harness.base.interrupts import interruptibly
from harness.models.limiter import Admission, Purse
from harness.record import run_folder
from harness.record.log import Listener
from harness.record.run_folder import Manifest, Planned
from harness.scenario.host import Needs, host_for
from harness.team.overrides import Overrides
from harness.trial import perform
from sandbox.host import Choice, Host
from sandbox.probe import probe

Player = Callable[[Planned, Listener], Awaitable[None]]
"""Plays one trial into the run's folder, and raises what errored it."""


@dataclass(frozen=True)
class Place:
    sandbox: Choice
    jobs: int
    """How many trials at a time, unless the user says."""
    player: Callable[[Manifest, Path, Purse], Player]
    host: Host | None = None
    cluster: str | None = None
    is_lost: Callable[[], bool] = lambda: False


@contextmanager
def ready(
    cluster: str | None, needs: Needs, sandbox: Choice, out: Path, say: Callable[[str], None]
) -> Iterator[Place]:
    if cluster is None:
        with host_for(needs, sandbox, [out], say) as host:
            interruptibly(probe(host))
            yield Place(
                "docker" if host.backend.name == "docker" else "bwrap", 1, partial(_local, host), host
            )
        return
    if not cluster.strip():
        raise InputError("--cluster is empty. Is a variable unset?")
    if not find_spec("distributed"):
        raise InputError("--cluster needs Dask: pip install 'least-privilege-harness[cluster]'")
    from harness.run.cluster.client import connect

    with connect(cluster) as connected:
        if not (slots := connected.slots):
            raise HarnessError(f"The cluster at {cluster} has no worker.")
        yield Place(
            sandbox,
            slots,
            lambda *run: partial(connected.play, *run),
            cluster=cluster,
            is_lost=connected.is_lost,
        )


def _local(host: Host, manifest: Manifest, out: Path, purse: Purse) -> Player:
    overrides = Overrides(admit=Admission(manifest.providers, purse))

    async def play(planned: Planned, listener: Listener) -> None:
        folder = run_folder.trial_folder(out, planned.id)
        async with purse.time_limit():
            await perform(manifest.spec(planned), host, folder, listener, overrides)

    return play
