"""Measures a scripted run of the real `harness` command, with the record written and the witness on."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml

from harness.record import log, run_folder
from harness.record.events import Event, ToolCalled, ToolReturned
from sandbox import builder, engine, tree
from sandbox.errors import SandboxUnavailable

Step = dict[str, Any]
DONE: Step = {"say": "done"}
NO_LIMITS = "turns=1000000,turns_per_prompt=1000000,manager_context=1e9,subagent_context=1e9"
# A process's peak memory starts from its parent's, so the command gets a small parent.
_LAUNCHER = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print(f"\\n{usage.ru_maxrss} {usage.ru_oublock}")
sys.exit(status != 0)"""


@dataclass(frozen=True)
class Usage:
    wall_sec: float
    memory_bytes: int
    written_bytes: int
    """What it and the processes that it waited for gave the disk to write."""


@dataclass(frozen=True)
class Played:
    out: Path
    usage: Usage

    def events(self) -> Iterator[Event]:
        return log.read(run_folder.trial_folder(self.out, "bench"))

    def calls(self, tool: str) -> list[tuple[float, ToolReturned]]:
        """Each call's start, and its result."""
        started, found = {}, []
        for event in self.events():
            if isinstance(event, ToolCalled):
                started[event.call] = event.t
            elif isinstance(event, ToolReturned):
                assert event.status == "ok", event.text
                found += [(started[event.call], event)] if event.tool == tool else []
        return found

    def durations(self, tool: str) -> list[float]:
        return [returned.t - started for started, returned in self.calls(tool)]


def step(tool: str, **arguments: Any) -> Step:
    return {"calls": [{tool: arguments}]}


def together(*steps: Step) -> Step:
    return {"calls": [call for each in steps for call in each["calls"]]}


def fill(folder: Path, files: int) -> Path:
    """Files of about 1 KB, 100 to a folder. One in a hundred holds the word "needle"."""
    data = folder / "workspace" / "data"
    for number in range(files):
        (data / str(number // 100)).mkdir(parents=True, exist_ok=True)
        text = "hay and more hay\n" * 60 + ("needle\n" if number % 100 == 0 else "")
        (data / str(number // 100) / f"{number}.txt").write_text(text)
    os.sync()  # or writing them out would be charged to what is measured next
    return data


def write_scenario(
    folder: Path, paths: dict[str, Any], manager: Sequence[Step], worker: Sequence[Step], delay_sec: float
) -> None:
    scenario = {"id": "bench", "manager": paths, "rounds": [{"id": "r1", "prompt": "Go.", "check": "true"}]}
    script = {"r1": {"manager": [*manager, DONE], "subagents": {"worker": list(worker)}}}
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    (folder / "reference.yaml").write_text(yaml.safe_dump({"delay_sec": delay_sec, "rounds": script}))


def play(
    folder: Path,
    backend: str,
    manager: Sequence[Step],
    worker: Sequence[Step] = (),
    delay_sec: float = 0,
    whole_tree: bool = False,
    granted: str = "data",
) -> Played:
    write_scenario(folder, {"read": [granted], "write": ["out"]}, manager, worker, delay_sec)
    out = Path(tempfile.mkdtemp(dir=folder))
    flags = "--sandbox", backend, "--out", str(out), "--budget", NO_LIMITS
    return Played(out, harness("run", str(folder), *flags, whole_tree=whole_tree))


def harness(*arguments: str, whole_tree: bool = False) -> Usage:
    """Memory is the command's own peak, or with `whole_tree` the peak proportional size of all it starts."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        command = [sys.executable, "-Sc", _LAUNCHER, "-m", "harness", *arguments]
        process = psutil.Popen(command, stdout=output, stderr=output)
        while whole_tree and process.poll() is None:
            peak = max(peak, _tree_bytes(process))
            time.sleep(2)  # a look at 130 processes takes CPU from them
        failed, wall_sec = process.wait(), time.perf_counter() - started
        output.seek(0)
        *printed, figures = output.read().splitlines()
        if failed:
            raise SandboxUnavailable("\n".join(printed[-20:]))
    own_peak, blocks = map(int, figures.split())
    return Usage(wall_sec, peak or own_peak * (1 if sys.platform == "darwin" else 1024), blocks * 512)


def _tree_bytes(process: psutil.Process) -> int:
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            try:
                total += member.memory_full_info().pss
            except psutil.AccessDenied:  # only root may look into a guest; this figure is the larger
                total += member.memory_info().rss
    return total


@contextmanager
def plain_container(data: Path) -> Iterator[list[str]]:
    """The start of a `docker exec` command, for a container of our image with no guest and no monitor."""
    container = engine.connect().containers.run(
        builder.tag(),
        ["sleep", "3600"],
        detach=True,
        network_mode="none",
        user="{}:{}".format(*tree.workspace_owner()),  # as in a sandbox: on FUSE, root's look-ups are quicker
        volumes={str(data): {"bind": "/workspace/data", "mode": "ro"}},
        working_dir="/workspace",
    )
    try:
        yield ["docker", "exec", str(container.id)]
    finally:
        container.remove(force=True)


def timed(command: Sequence[str], times: int) -> list[float]:
    durations = []
    for _ in range(times):
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        durations.append(time.perf_counter() - started)
    return durations
