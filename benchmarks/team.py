"""Subagents whose model takes a second, against the time that the model alone would take."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import DONE, fill, play, step, together
from benchmarks.row import Row

SUBAGENTS, STEPS = 64, 10
CREATE = step("CreateSubagent", name="worker", tools=["Read", "Bash"], accessible_paths=["data"])
RUN = step("RunSubagent", subagent_id="worker", prompt="Go.")
READ, BASH = step("Read", file_path="data/0/0.txt"), step("Bash", command="wc -l data/0/*")


def rows(folder: Path) -> Iterator[Row]:
    fill(folder, 10)
    work = [*([READ, BASH] * STEPS)[: STEPS - 1], DONE]
    manager = [together(*[CREATE, RUN] * SUBAGENTS)]
    played = play(folder, "bwrap", manager, work * SUBAGENTS, delay_sec=1, whole_tree=True)
    runs = played.calls("RunSubagent")
    wall_sec = max(returned.t for _, returned in runs) - min(started for started, _ in runs)
    name = f"{SUBAGENTS} subagents × {STEPS} steps, bubblewrap"
    yield Row(name, wall_sec, STEPS, "the model alone", at_most=1.4)
    yield Row("Their memory, with the harness", played.usage.memory_bytes, 1e9, "the cap", "B", at_most=1)

    for backend, label in (("bwrap", "bubblewrap"), ("docker", "Docker")):
        played = play(folder, backend, [CREATE, *[RUN] * 3], [READ, DONE] * 3, delay_sec=1)
        pairs = zip(played.calls("RunSubagent"), played.calls("Read"), strict=True)
        first_sec = median(read.t - started for (started, _), (_, read) in pairs)
        name = f"From `RunSubagent` to its first tool result, {label}"
        yield Row(name, first_sec, 1, "the model alone", at_most=1.05)
