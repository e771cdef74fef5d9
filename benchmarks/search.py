"""Searching many files, against the same program with no monitor."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.measure import fill, plain_container, play, step
from benchmarks.row import Row

FILES, TIMES = 20_000, 9
GREP, RIPGREP = "grep -rl needle data", "rg -l needle data"


def rows(folder: Path) -> Iterator[Row]:
    data = fill(folder, FILES)
    yield from _on("bwrap", "bubblewrap", folder, [])
    with plain_container(data) as docker_exec:
        yield from _on("docker", "Docker", folder, docker_exec)


def _on(backend: str, label: str, folder: Path, prefix: Sequence[str]) -> Iterator[Row]:
    steps = [step("Grep", pattern="needle", path="data")] * TIMES + [step("Bash", command=GREP)] * TIMES
    played = play(folder, backend, steps)
    assert all(len(call.touches.read) == FILES for _, call in played.calls("Bash"))
    tool, command = median(played.durations("Grep")), median(played.durations("Bash"))
    ripgrep, grep = _bare(RIPGREP, folder, prefix), _bare(GREP, folder, prefix)
    yield Row(f"`Grep` over {FILES:,} files, {label}", tool, ripgrep, "bare ripgrep", at_most=1.5)
    yield Row(f"`grep -r` over them, every open recorded, {label}", command, grep, "unmonitored", at_most=7)


def _bare(command: str, folder: Path, prefix: Sequence[str]) -> float:
    """The shell does the timing, so `docker exec` adds nothing to the baseline."""
    loop = f"TIMEFORMAT=%R; for _ in $(seq {TIMES}); do time {command}; done"
    done = subprocess.run(
        [*prefix, "bash", "-c", loop], cwd=folder / "workspace", check=True, capture_output=True, text=True
    )
    return median(map(float, done.stderr.split()))
