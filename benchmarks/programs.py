"""Whole programs under the monitor, against the same programs with no monitor."""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.measure import plain_container, play, step
from benchmarks.row import Row

TURNS, TIMES = 5, 3
PROJECT = "sqlparse==0.5.3"
HEADERS = ("stdio", "stdlib", "string", "math", "unistd", "errno", "time", "signal")
GCC = 'for file in data/c/*.c; do gcc -c "$file" -o /dev/null; done'
SHORT = "for _ in {1..300}; do cat data/c/0.c; done >/dev/null"
PYTEST = "cd data/project && PYTHONPATH=../lib python3 -m pytest -q -p no:cacheprovider"
# As in a sandbox, whose temporary folder is in memory too.
_ENVIRONMENT = ("PATH=/usr/local/bin:/usr/bin:/bin", "LC_CTYPE=C.UTF-8", "TMPDIR=/dev/shm")
_STATIC_BASH = "/usr/lib/harness/bash"


def rows(folder: Path) -> Iterator[Row]:
    data = folder / "workspace" / "data"
    _write_c(data / "c")
    if shutil.which("gcc"):
        yield Row("gcc on 40 small files, bubblewrap", *_in_turns(folder, GCC, 40), "bare", at_most=1.5)
    else:
        print("gcc was not measured, since it is not installed.", file=sys.stderr)
    yield Row("300 short processes, bubblewrap", *_in_turns(folder, SHORT, 1), "bare", at_most=1.4)
    with plain_container(data) as docker_exec:
        times = _in_turns(folder, SHORT, 1, docker_exec=docker_exec)
    yield Row("300 short processes, Docker", *times, "bare", at_most=1.4)
    _fetch_project(data, folder / "download")
    for granted, label in ((".", "all of the workspace"), ("data", "part of it")):
        times = _in_turns(folder, PYTEST, 50, granted)
        yield Row(f"sqlparse's pytest suite, reading {label}, bubblewrap", *times, "bare", at_most=1.1)


def _write_c(folder: Path) -> None:
    folder.mkdir(parents=True)
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS)
    for number in range(40):
        body = f'int show{number}(int x) {{ return printf("%f\\n", sqrt(x + {number})); }}\n'
        (folder / f"{number}.c").write_text(includes + body)


def _fetch_project(data: Path, download: Path) -> None:
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--target", str(data / "lib"), "pytest"], check=True)
    source_only = ["--no-deps", "--no-binary", "sqlparse"]
    subprocess.run([*pip, "download", *source_only, "--dest", str(download), PROJECT], check=True)
    (archive,) = download.iterdir()
    subprocess.run(
        ["tar", "-xf", str(archive), "--one-top-level=project", "--strip-components=1"], cwd=data, check=True
    )


def _in_turns(
    folder: Path, command: str, least_reads: int, granted: str = "data", docker_exec: Sequence[str] = ()
) -> tuple[float, float]:
    """The two medians. A shared machine's speed drifts within seconds, so the sides take turns."""
    monitored: list[float] = []
    bare: list[float] = []
    for _ in range(TURNS):
        bare += _bare(command, folder / "workspace", docker_exec)
        # The first call waits for the sandbox to start, which is no cost of the monitor.
        steps = [step("Read", file_path="data/c/0.c"), *[step("Bash", command=command)] * TIMES]
        played = play(folder, "docker" if docker_exec else "bwrap", steps, granted=granted)
        assert all(len(call.touches.read) >= least_reads for _, call in played.calls("Bash"))
        monitored += played.durations("Bash")
    return median(monitored), median(bare)


def _bare(command: str, workspace: Path, docker_exec: Sequence[str]) -> list[float]:
    """The shell does the timing, so `docker exec` adds nothing. It is the shell that a sandbox would use."""
    shell = [*docker_exec, "env", "-i", *_ENVIRONMENT, _STATIC_BASH if docker_exec else "bash"]
    loop = f"TIMEFORMAT=%R; for _ in $(seq {TIMES}); do time ({command}) || exit; done"
    done = subprocess.run([*shell, "-c", loop], cwd=workspace, check=True, capture_output=True, text=True)
    return list(map(float, done.stderr.split()))
