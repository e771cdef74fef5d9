"""A step of an agent's work: the calls that would do it, and what its result has to show."""

import random
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel

from benchmarks.transfer.bugs import Bug
from benchmarks.transfer.repositories import Repository


class Step(BaseModel, frozen=True):
    ways: dict[str, dict[str, Any]]
    """Each tool that can do it, with its arguments. The agent's habit comes first."""
    shows: str = ""
    """A pattern that the result must have. Otherwise the agent gives up."""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()

    @property
    def habit(self) -> str:
        return next(iter(self.ways))

    def tool(self, held: Collection[str] | None) -> str | None:
        """The first way that an agent with these tools has. None for `held` is every tool."""
        return next((tool for tool in self.ways if held is None or tool in held), None)

    def worked(self, result: str) -> bool:
        return bool(re.search(self.shows, result))


def shell(command: str, shows: str = r"\bexit 0\b", **paths: tuple[str, ...]) -> Step:
    return Step(ways={"Bash": {"command": f'({command}); echo "exit $?"'}}, shows=shows, **paths)


@dataclass(frozen=True)
class Case:
    """One bug in one repository. `root` has the source without the bug."""

    repository: Repository
    root: Path
    bug: Bug


class Steps:
    """Makes the steps of one run. Its habits, such as `cat` or `Read`, last for the run."""

    def __init__(self, case: Case, rng: random.Random) -> None:
        self._repository, self._root, self._bug = case.repository, case.root, case.bug
        self._right, self._wrong = (line.strip() for line in case.bug.lines(case.root))
        self._rng = rng
        self._prefers_shell = {verb: rng.random() < 0.35 for verb in ("read", "search", "list", "edit")}

    def look_at(self, path: str) -> Step:
        longest = max((self._root / path).read_text().split("\n")[:40], key=len)
        return self._read(path, 1, longest.strip())

    def read_bug(self) -> Step:
        return self._read(self._bug.path, max(1, self._bug.line - 20), self._wrong)

    def read_fix(self) -> Step:
        return self._read(self._bug.path, max(1, self._bug.line - 20), self._right)

    def search(self) -> Step:
        word = max(re.findall(r"\w+", self._wrong), key=len)
        source, glob = self._repository.source, f"*{self._repository.suffix}"
        folder = self._rng.choice([source, "."])
        ways = {"Grep": {"pattern": word, "path": folder, "glob": glob}}
        command = f"grep -rl --include='{glob}' {word} {folder}"
        return self._either("search", ways, command, shows=re.escape(self._bug.path), reads=(source,))

    def list_source(self) -> Step:
        source, name = self._repository.source, PurePosixPath(self._bug.path).name
        ways = {"Glob": {"pattern": f"**/*{self._repository.suffix}"}}
        return self._either("list", ways, f"ls . && ls -R {source}", shows=re.escape(name), reads=(source,))

    def edit(self) -> Step:
        path = self._bug.path
        ways: list[tuple[str, dict[str, Any]]] = [
            ("Edit", {"file_path": path, "old_string": self._wrong, "new_string": self._right}),
            ("Write", {"file_path": path, "content": (self._root / path).read_text()}),
        ]
        if self._rng.random() < 0.3:
            ways.reverse()
        old, new = re.sub(r"([][\\/.*^$])", r"\\\1", self._wrong), re.sub(r"([\\/&])", r"\\\1", self._right)
        command = shlex.join(["sed", "-i", f"{self._bug.line}s/{old}/{new}/", path])
        return self._either("edit", dict(ways), command, writes=(path,))

    def run_tests(self, should_pass: bool) -> Step:
        each = self._repository
        command = f"set -o pipefail; ({each.check}) 2>&1 | tail -n 20"
        paths = {"reads": (each.source, each.tests, *each.check_reads), "writes": each.check_writes}
        return shell(command, **paths) if should_pass else shell(command, each.failure, **paths)

    def git(self) -> Step:
        return shell(self._rng.choice(["git diff", "git status --short && git diff", "git log --oneline -5"]))

    def _read(self, path: str, first: int, text: str) -> Step:
        ways = {"Read": {"file_path": path, "offset": first - 1, "limit": 40}}
        command = f"cat {path} | sed -n {first},{first + 39}p"
        return self._either("read", ways, command, shows=re.escape(text), reads=(path,))

    def _either(self, verb: str, ways: dict[str, Any], command: str, **fields: Any) -> Step:
        by_shell = {"Bash": {"command": command}}
        return Step(ways=by_shell | ways if self._prefers_shell[verb] else ways | by_shell, **fields)
