"""What the check did before the work. It is kept with the run's scenario, so that every grading agrees."""

from pathlib import Path
from typing import Annotated, Self

from harness.base.frozen import Frozen, format_up_to
from harness.base.json_file import JsonFile
from harness.scenario.testrun.results import Outcome, Tally

FILE = "precheck.json"
EXIT_CODE_ALONE = (
    "The check reported no tests before the work, so the verdict rests on its exit code alone. "
    "Tests are read from pytest, unittest and JUnit XML."
)
PASSED_BEFORE = "The check passed before the work, so it can show only that nothing broke."


class Baseline(Frozen):
    """The content of precheck.json."""

    format: Annotated[int, format_up_to(1)] = 1
    passed: bool = False
    """Only a person's own session may start with a check that passes."""
    runners: tuple[str, ...] = ()
    tests: Tally = {}
    load_errors: dict[str, str] = {}
    """The last line of the error, for each module or class that could not be loaded."""
    skipping_files: tuple[str, ...] = ()
    """The files whose code already asked for a test to be skipped."""
    mixed_files: dict[str, tuple[str, ...]] = {}
    """Files that hold tests and that agents may change, each with the doctest examples that passed."""
    editable: tuple[str, ...] = ()
    """Patterns of the tests and configuration that the user lets agents change."""
    import_roots: tuple[str, ...] = ()
    """The workspace's folders that were on Python's path."""
    taken_names: tuple[str, ...] = ()
    """Modules that a new file in an import root must not hide."""
    wanted_names: tuple[str, ...] = ()
    """Modules that the user asked for, as in "Write calendar.py". They may hide others."""

    @classmethod
    def read(cls, scenario: Path) -> Self | None:
        return JsonFile(scenario / FILE).parse(cls) if (scenario / FILE).exists() else None

    def write(self, scenario: Path) -> None:
        (scenario / FILE).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")

    def count(self, *outcomes: Outcome) -> int:
        tallies = (tally for suite in self.tests.values() for tally in suite.values())
        return sum(tally.get(outcome, 0) for tally in tallies for outcome in outcomes)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*([PASSED_BEFORE] if self.passed else []), *([] if self.runners else [EXIT_CODE_ALONE]))
