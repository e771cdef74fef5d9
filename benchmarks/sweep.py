"""Many trials at once against one at a time, and a long run against a short one."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import DONE, Usage, fill, harness, step, together, write_scenario
from benchmarks.row import Row

TRIALS, JOBS = 64, 16
DELEGATE = together(
    step("CreateSubagent", name="worker", tools=["Read"], accessible_paths=["data/0/0.txt"]),
    step("RunSubagent", subagent_id="worker", prompt="Go."),
)


def rows(folder: Path) -> Iterator[Row]:
    fill(folder, 10)
    many, one = (_run(folder, TRIALS, jobs, delay_sec=1) for jobs in (JOBS, 1))
    work = f"{TRIALS} trials of 4 model calls, `--jobs {JOBS}`, bubblewrap"
    yield Row(work, many.wall_sec, one.wall_sec, "`--jobs 1`", faster_by=10)
    long, short = (_run(folder, trials, 4, delay_sec=0) for trials in (1000, 100))
    yield Row("A run of 1,000 trials: memory", long.memory_bytes, short.memory_bytes, "100", "B", at_most=1.5)


def _run(folder: Path, trials: int, jobs: int, delay_sec: float) -> Usage:
    worker = [step("Read", file_path="data/0/0.txt"), DONE]
    write_scenario(folder, {"delegate": ["data"]}, [DELEGATE], worker, delay_sec)
    out = folder / f"run-{trials}-{jobs}"
    flags = "--sandbox=bwrap", f"--epochs={trials}", f"--jobs={jobs}", f"--out={out}"
    return harness("run", str(folder), *flags)
