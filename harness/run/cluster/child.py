"""Plays one trial on a worker, in a process of its own. It stops in order when its input ends.

Usage: python -m harness.run.cluster.child FOLDER
"""

import os
import signal
import sys
import threading
from pathlib import Path

from harness.base.errors import InputError
from harness.base.interrupts import interruptibly, raise_on_signals
from harness.models import provider
from harness.models.limiter import Admission, Purse
from harness.record import faults
from harness.record.events import TrialEnded
from harness.record.run_folder import RunBudget
from harness.run.cluster.parcel import Parcel
from harness.scenario.catalog import open_source
from harness.scenario.host import Needs, host_for
from harness.team.overrides import Overrides
from harness.trial import perform
from sandbox import tree
from sandbox.host import Host
from sandbox.probe import probe


def _play(folder: Path) -> None:
    parcel = Parcel.model_validate_json((folder / "parcel.json").read_bytes())
    overrides = Overrides(
        admit=Admission(parcel.providers, Purse(RunBudget())),
        localise=lambda spec: parcel.localised(spec, folder),
    )
    source = open_source(overrides.localise(parcel.spec))
    if source.digest() != parcel.digest:
        raise InputError(f"this worker's copy of {source.scenario.id} is not the run's")

    async def play(host: Host) -> None:
        await probe(host)
        try:
            await perform(parcel.spec, host, folder / "trial", lambda event: None, overrides)
        finally:
            await provider.close_connections()

    with host_for(
        Needs([source]), parcel.sandbox, [folder], lambda text: print(text, file=sys.stderr)
    ) as host:
        interruptibly(play(host))


def _stop_when_abandoned() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main(folder: Path) -> None:
    raise_on_signals()
    threading.Thread(target=_stop_when_abandoned, daemon=True).start()
    try:
        _play(folder)
        ended = TrialEnded(status="scored")
    except KeyboardInterrupt:  # the worker may be dead, and then no one else would remove this
        tree.remove(folder)
        return
    except Exception as fault:
        ended = faults.ending(fault)
    (folder / "ended.json").write_text(ended.model_dump_json(), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
