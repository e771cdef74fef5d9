"""What one run of a check says about its tests."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

Outcome = Literal["unrun", "skipped", "passed", "failed", "broken"]
"""`unrun`: collected, but the runner stopped first. `skipped` includes expected failures.
`broken`: a module or class that could not be loaded or set up, so that its tests are not known."""
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

Tally = dict[str, dict[str, dict[Outcome, int]]]
"""By suite and name, how many of a test's cases had each outcome."""

_CHANGING = re.compile(r"(?<=/tmp/)[^/\s:]+|0x[0-9a-f]{6,}|\d{10,}|\d{4}-\d\d-\d\d[T ][\d:.]+")


class TestId(NamedTuple):
    suite: str
    name: str
    case: str = ""
    """Its parameters. They can depend on the code or the time, so they are counted and never stored."""

    def __str__(self) -> str:
        return "::".join(filter(None, (self.suite, self.name)))


class TestResult(NamedTuple):
    outcome: Outcome
    error: str = ""


@dataclass
class Results:
    """All the tests that one run of a check reported."""

    tests: dict[TestId, TestResult] = field(default_factory=dict)
    runners: set[str] = field(default_factory=set)
    unfinished: set[str] = field(default_factory=set)
    """Runners that started and did not reach the end of their tests."""
    test_files: set[str] = field(default_factory=set)
    examples: dict[str, dict[str, bool]] = field(default_factory=dict)
    """By file, the code of each doctest example, with whether its doctest passed."""
    skipping_files: set[str] = field(default_factory=set)
    """The files whose code asked for a test to be skipped."""
    import_roots: set[str] = field(default_factory=set)
    """The workspace's folders that were on Python's path."""
    installed: set[str] = field(default_factory=set)
    """The names in Python's site-packages."""
    from_image: set[str] = field(default_factory=set)
    """The top-level modules that a runner loaded from the image's site-packages."""
    missing_modules: set[str] = field(default_factory=set)
    """The top-level modules whose absence failed a test or ended a program."""
    missing_programs: set[str] = field(default_factory=set)
    """What Python was told to run, and could not."""
    crashes: set[str] = field(default_factory=set)
    """The kinds of exception that ended a Python, and "conftest" if one failed to load."""

    def add(self, id: TestId, result: TestResult) -> None:
        """A test can be reported many times, by phase or by run. The last of OUTCOMES to occur stands."""
        id = TestId(_normalised(id.suite), _normalised(id.name), id.case)
        known = self.tests.get(id, TestResult("unrun"))
        self.tests[id] = max(result, known, key=lambda each: OUTCOMES.index(each.outcome))

    def having(self, *outcomes: Outcome) -> list[TestId]:
        return sorted(id for id, result in self.tests.items() if result.outcome in outcomes)

    def load_errors(self) -> dict[str, str]:
        return {str(id): self.tests[id].error.strip().rpartition("\n")[2] for id in self.having("broken")}

    def tally(self) -> Tally:
        counts = Counter((id.suite, id.name, result.outcome) for id, result in self.tests.items())
        tally: Tally = {}
        for (suite, name, outcome), times in sorted(counts.items()):
            tally.setdefault(suite, {}).setdefault(name, {})[outcome] = times
        return tally


def _normalised(name: str) -> str:
    """A name without the workspace's path, or the temporary folders, addresses and times of one run."""
    return _CHANGING.sub("*", name.replace("/workspace/", ""))
