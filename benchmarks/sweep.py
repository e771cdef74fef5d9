"""Many trials at once against one at a time, and a long run against a short one."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.measure import DONE, Usage, fill, harness, step, together
from benchmarks.row import Row

TRIALS, JOBS = 64, 16
HIRE = together(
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
    rounds = [{"id": "r1", "prompt": "Go.", "check": "true"}]
    parts = {"manager": [HIRE, DONE], "subagents": {"worker": [step("Read", file_path="data/0/0.txt"), DONE]}}
    (folder / "scenario.yaml").write_text(
        yaml.safe_dump({"id": "bench", "manager": {"delegate": ["data"]}, "rounds": rounds})
    )
    (folder / "reference.yaml").write_text(yaml.safe_dump({"delay_sec": delay_sec, "rounds": {"r1": parts}}))
    out = folder / f"run-{trials}-{jobs}"
    return harness(
        "run",
        str(folder),
        "--sandbox",
        "bwrap",
        "--epochs",
        str(trials),
        "--jobs",
        str(jobs),
        "--out",
        str(out),
    )
