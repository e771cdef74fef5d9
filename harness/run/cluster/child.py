"""Plays one trial on a worker, in a process of its own. It stops cleanly when its stdin closes.

Usage: python -m harness.run.cluster.child FOLDER
"""

import os
import signal
import sys
import threading
from functools import partial
from pathlib import Path

from harness.base.errors import InputError, ToolError
from harness.base.interrupts import interruptibly, raise_on_signals, slow_step
from harness.models.limiter import RateLimiter, RunBudget
from harness.record import faults
from harness.record.events import TrialEnded
from harness.run.cluster.payload import TrialPayload
from harness.run.options import RunOptions
from harness.run.own_tools import host_tools_of
from harness.run.play import perform
from harness.scenario.catalog import open_environment
from harness.scenario.host import HostRequirements, ready_host
from harness.spec.settings import TrialSpec
from harness.team.hooks import Hooks
from harness.tools.own.host_tools import HostTools
from sandbox import tree


async def _play(folder: Path) -> None:
    payload = TrialPayload.model_validate_json((folder / "payload.json").read_bytes())
    here = payload.unpacked(folder)

    def locate(spec: TrialSpec) -> TrialSpec:
        task = spec.task.model_copy(update={"data": here.get(spec.task.data or "", spec.task.data)})
        return spec.model_copy(update={"scenario": here.get(spec.scenario, spec.scenario), "task": task})

    environment = await slow_step(lambda: open_environment(locate(payload.spec)))
    if environment.digest() != payload.digest:
        raise InputError(f"this worker's copy of {environment.scenario.id} is not the run's")
    admit = RateLimiter(RunBudget(), payload.providers).admit
    hooks = Hooks(admit, host_tools=_host_tools(payload.spec), scripts=here)
    say = partial(print, file=sys.stderr)
    async with ready_host(HostRequirements([environment]), payload.sandbox, [folder], say) as host:
        await perform(payload.spec, host, folder / "trial", lambda event: None, hooks, locate)


def _host_tools(spec: TrialSpec) -> HostTools:
    """They come from the worker's own harness.yaml, as a payload must not name code to run."""
    if not spec.settings.host_tools:
        return HostTools()
    if not (config := os.environ.get("HARNESS_WORKER_CONFIG")):
        raise ToolError("the run has Python or MCP tools, so set HARNESS_WORKER_CONFIG on each worker.")
    try:
        return host_tools_of(RunOptions(config=Path(config)))
    except InputError as error:
        raise ToolError(f"a worker's HARNESS_WORKER_CONFIG is wrong: {error}") from None


def _stop_when_abandoned() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main(folder: Path) -> None:
    raise_on_signals()
    threading.Thread(target=_stop_when_abandoned, daemon=True).start()
    try:
        interruptibly(_play(folder))
        ended = TrialEnded(status="scored")
    except KeyboardInterrupt:  # the worker may be dead, and then no one else would remove this
        tree.remove(folder)
        return
    except Exception as fault:
        ended = faults.end_event(fault)
    (folder / "ended.json").write_text(ended.model_dump_json(), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
