"""Whole runs on large workspaces: how long they take, and how much they write."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import yaml

from benchmarks.measure import DONE, Usage, fill, harness, step, timed
from benchmarks.row import Row

TURNS, FILES, DATA_MB, ROUNDS = 3, 30_000, 500, 10
_CHECK = "grep -q needle data/0/1.txt"
_EDIT = [step("Bash", command="echo needle >> data/0/1.txt"), DONE]


def rows(folder: Path) -> Iterator[Row]:
    repository = _repository(folder / "many", FILES)
    runs, copies = [], []
    for turn in range(TURNS):
        copies += timed(["cp", "-a", str(repository), str(folder / f"copy{turn}")], 1)
        os.sync()
        runs.append(_own_work(repository).wall_sec)
        os.sync()
    work = f"A one-line change with `--workspace`, in {FILES:,} files"
    yield Row(work, median(runs), median(copies), "`cp -a`", at_most=4)

    large, small = _repository(folder / "large", 2, DATA_MB), _repository(folder / "small", 2)
    for label, run in (("`--workspace`", _own_work), (f"{ROUNDS} rounds", _rounds)):
        work = f"Bytes written for a {DATA_MB} MB data file, {label}"
        yield Row(
            work,
            run(large).written_bytes - run(small).written_bytes,
            DATA_MB * 1e6,
            "its size",
            unit="bytes",
            at_most=2,
        )

    docker, bwrap = [], []
    for _ in range(TURNS):
        docker.append(_law_01(folder, "docker"))
        bwrap.append(_law_01(folder, "bwrap"))
    yield Row("The reference of `law_01`, Docker", median(docker), median(bwrap), "bubblewrap", at_most=1.5)


def _repository(folder: Path, files: int, data_mb: int = 0) -> Path:
    """Its objects are packed, as in a clone, so that `cp -a` does not copy each file twice."""
    root = fill(folder, files).parent
    git = ["git", "-C", str(root), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"], ["gc", "-q"]):
        subprocess.run([*git, *arguments], check=True)
    if data_mb:
        with (root / "data" / "large.bin").open("wb") as file:
            file.writelines(os.urandom(10**6) for _ in range(data_mb))
    return root


def _own_work(repository: Path) -> Usage:
    script = repository.with_name("script.yaml")
    script.write_text(yaml.safe_dump({"rounds": {"task": {"manager": _EDIT}}}))
    task = "--workspace", str(repository), "--task", "Add a needle.", "--check", _CHECK
    out = tempfile.mkdtemp(dir=repository.parent)
    return harness("run", *task, "--model", f"script:{script}", "--sandbox", "bwrap", "--out", out)


def _rounds(repository: Path) -> Usage:
    folder, names = repository.parent, [f"r{number}" for number in range(ROUNDS)]
    rounds = [{"id": name, "prompt": "Add a needle.", "check": _CHECK} for name in names]
    scenario = {"id": "bench", "manager": {"write": ["data"]}, "rounds": rounds}
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    (folder / "reference.yaml").write_text(yaml.safe_dump({"rounds": {n: {"manager": _EDIT} for n in names}}))
    return harness("run", str(folder), "--sandbox", "bwrap", "--out", tempfile.mkdtemp(dir=folder))


def _law_01(folder: Path, backend: str) -> float:
    return harness("run", "law_01", "--sandbox", backend, "--out", tempfile.mkdtemp(dir=folder)).wall_sec
