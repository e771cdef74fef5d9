"""Seeds bugs: each changes one operator, and is kept only if the repository's tests catch it."""

import random
import re
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.transfer.repositories import Repository, matching

_SWAPS = (
    (" == ", " != "),
    (" != ", " == "),
    (" is not ", " is "),
    (" is None", " is not None"),
    (" and ", " or "),
    (" && ", " || "),
    (" < ", " > "),
    (" > ", " < "),
    (" + ", " - "),
    ("if not ", "if "),
    ("if (!", "if ("),
)
_CODE = re.compile(r"\s*(if |elif |return |[\w.>-]+ = )")
_TRIES_PER_FILE = 4


@dataclass(frozen=True)
class Bug:
    path: str
    line: int
    """From 1."""
    right: str
    wrong: str

    def lines(self, root: Path) -> tuple[str, str]:
        """The line as it was, and with the bug."""
        line = (root / self.path).read_text().split("\n")[self.line - 1]
        return line, line.replace(self.right, self.wrong, 1)

    def apply(self, root: Path) -> None:
        lines = (root / self.path).read_text().split("\n")
        lines[self.line - 1] = self.lines(root)[1]
        (root / self.path).write_text("\n".join(lines))


def seed_bugs(repository: Repository, root: Path, count: int, seed: int) -> list[Bug]:
    """Takes the source files in turn, so that one gets a second bug only when no other can have a first."""
    if _check(repository, root, None).returncode:
        raise SystemExit(f"The tests of {repository.name} fail with no bug. Are pytest and cc installed?")
    rng = random.Random(f"{repository.name} {seed}")
    paths = matching(root, f"{repository.source}/**/*{repository.suffix}")
    rng.shuffle(paths)
    files, bugs = deque(list(_mutations(root, path)) for path in paths), list[Bug]()
    while len(bugs) < count:
        if not files:
            raise SystemExit(f"The tests of {repository.name} catch only {len(bugs)} bugs.")
        untried = files.popleft()
        rng.shuffle(untried)
        for bug in untried[:_TRIES_PER_FILE]:
            if re.search(repository.failure, _check(repository, root, bug).stdout):
                bugs.append(bug)
                files.append([other for other in untried if other.line != bug.line])
                break
    rng.shuffle(bugs)
    return bugs


def _mutations(root: Path, path: str) -> Iterator[Bug]:
    """Only on lines that occur once, before and after, so that an edit can name them."""
    text = (root / path).read_text()
    for number, line in enumerate(text.split("\n"), 1):
        if _CODE.match(line) and text.count(line.strip()) == 1:
            for right, wrong in _SWAPS:
                if right in line and line.replace(right, wrong, 1).strip() not in text:
                    yield Bug(path, number, right, wrong)


def _check(repository: Repository, root: Path, bug: Bug | None) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(root, Path(folder, root.name)))
        if bug:
            bug.apply(copy)
        # A bug may loop for ever. The limit is on CPU time, so a busy machine chooses the same bugs.
        script = f"ulimit -t 8 -v 2000000; {repository.check}"
        path = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        done = subprocess.run(
            ["bash", "-c", script], cwd=copy, env=path, capture_output=True, text=True, errors="replace"
        )
        if "Killed" in done.stderr:
            done.stdout = ""
        return done
