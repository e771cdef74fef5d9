"""How time and memory grow when a run has ten times the files, or ten times the turns."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import DONE, Played, Usage, fill, harness, play, step
from benchmarks.row import Row

CREATE = step("CreateSubagent", name="worker", tools=["Grep", "Read"], accessible_paths=["data"])
RUN = step("RunSubagent", subagent_id="worker", prompt="Go.")


def rows(folder: Path) -> Iterator[Row]:
    small, large = (_files(folder / str(files), files) for files in (10_000, 100_000))
    yield from _compare("A run on 100,000 files", large.usage, small.usage, "10,000")
    short, long = (_turns(folder / f"turns{turns}", turns) for turns in (1_000, 10_000))
    yield from _compare("A run of 10,000 turns", long.usage, short.usage, "1,000")
    yield from _compare(
        "`harness score` of it", *(harness("score", str(p.out)) for p in (long, short)), "1,000"
    )


def _files(folder: Path, files: int) -> Played:
    fill(folder, files)
    return play(folder, "bwrap", [CREATE, RUN], [step("Grep", pattern="needle"), DONE])


def _turns(folder: Path, turns: int) -> Played:
    fill(folder, 10)
    return play(folder, "bwrap", [CREATE, RUN], [step("Read", file_path="data/0/0.txt")] * turns + [DONE])


def _compare(work: str, large: Usage, small: Usage, baseline_is: str) -> Iterator[Row]:
    yield Row(f"{work}: time", large.wall_sec, small.wall_sec, baseline_is, at_most=12)
    yield Row(f"{work}: memory", large.memory_bytes, small.memory_bytes, baseline_is, "B", at_most=12)
