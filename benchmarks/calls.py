"""One tool call, against the `docker exec` that other harnesses spend on it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.measure import fill, plain_container, play, step, timed
from benchmarks.row import Row

FILE = "data/0/0.txt"
COMMANDS = {"`echo`": "echo hello", "`cat` of a file": f"cat {FILE}"}
TURNS = 5


def rows(folder: Path) -> Iterator[Row]:
    data = fill(folder, 10)
    with plain_container(data) as docker_exec:
        for label, command in COMMANDS.items():
            times = _in_turns(folder, "Bash", {"command": command}, [*docker_exec, "bash", "-c", command])
            yield Row(f"A monitored `Bash` call, {label}, Docker", *times, "`docker exec`", faster_by=8)
        times = _in_turns(folder, "Read", {"file_path": FILE}, [*docker_exec, "cat", FILE])
        yield Row("A `Read` call, Docker", *times, "`docker exec cat`", faster_by=30)


def _in_turns(
    folder: Path, tool: str, arguments: dict[str, str], baseline: Sequence[str]
) -> tuple[float, float]:
    """The two medians. A shared machine's speed drifts within seconds, so the sides take turns."""
    ours: list[float] = []
    theirs: list[float] = []
    for _ in range(TURNS):
        ours += play(folder, "docker", [step(tool, **arguments)] * 200).durations(tool)
        theirs += timed(baseline, 20)
    return median(ours), median(theirs)
