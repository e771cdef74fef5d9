"""Learns from the check's first run which other files to protect, and the baseline of test results."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from harness.scenario.folder import Folder
from harness.scenario.repo import protection
from harness.scenario.repo.expected_files import ExpectedFiles, as_folders
from harness.scenario.testrun.baseline import Baseline
from harness.scenario.testrun.observe import Observed
from sandbox import tree
from sandbox.paths import parent, within

# Python 3.11 tries to import `org`, in case it is Jython.
_ALWAYS_TAKEN = {*sys.stdlib_module_names, "org", "pytest", "_pytest", "pluggy", "iniconfig", "pygments"}
_TEST_SCRIPT = re.compile(r"(^|/)((run[_-]?)?(tests?|checks?)|ci|test[_-][^/]*)\.sh$|\.bats$", re.IGNORECASE)


@dataclass(frozen=True)
class FirstRun:
    """The run of the check before any agent has worked."""

    folder: Folder
    observed: Observed
    task: str
    """In the user's words."""

    @cached_property
    def more_to_protect(self) -> list[str]:
        """What the check turned out to use as its tests, or as their data."""
        if not self._has_default_protection:
            return []
        scenario, touches = self.folder.scenario, self.observed.touches
        tests = {path for path in self._test_files if self._holds_only_tests(path)}
        tests |= {path for path in touches.read if path in self._paths and _TEST_SCRIPT.search(path)}

        def protects(path: str) -> bool:
            return path in tests or scenario.protects(path)

        results = self.observed.results
        loaded = not (results.having("broken") or (results.runners and not results.tests))
        data = ExpectedFiles(
            self.folder.workspace, self._paths, touches, self._check, self.task, protects, loaded
        )
        found = {path for path in (*tests, *data.find()) if not scenario.protects(path)}
        # The user means a file to be mended by naming it as writable, or a folder that holds nothing else.
        tops = as_folders(found, self._paths)
        to_mend = {path for path in self._writable if within(path, tops)}
        return as_folders({path for path in found if not within(path, to_mend)}, self._paths)

    def baseline(self) -> Baseline:
        results = self.observed.results
        scripts = [
            path for path in self._named if path.endswith(".py") and path in self.observed.touches.read
        ]
        # A script puts its folder on Python's path. A package's module is seldom run as one.
        roots = {folder for folder in map(parent, scripts) if f"{folder}/__init__.py" not in self._paths}
        # Such a script can fail on its imports, before unittest starts.
        uses_unittest = any("unittest.main(" in tree.text(self.folder.workspace, path) for path in scripts)
        is_run = uses_unittest and not results.runners and results.crashes
        return Baseline(
            runners=("unittest",) if is_run else tuple(sorted(results.runners)),
            tests=results.tally(),
            load_errors=results.load_errors(),
            skipping_files=tuple(sorted(results.skipping_files & self._paths)),
            mixed_files=dict(self._mixed_files()),
            editable=tuple(self._editable()),
            import_roots=tuple(sorted({".", *results.import_roots, *roots})),
            taken_names=tuple(sorted({*_ALWAYS_TAKEN, *filter(str.isidentifier, results.installed)})),
            wanted_names=tuple(sorted(self._wanted_names())),
        )

    def _mixed_files(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        for path in sorted(self._test_files):
            if not (self.folder.scenario.protects(path) or within(path, self.more_to_protect)):
                examples = self.observed.results.examples.get(path, {})
                yield path, tuple(sorted(source for source, passed in examples.items() if passed))

    def _editable(self) -> list[str]:
        tests = {path for path, is_test in self._named.items() if is_test}
        if not self._has_default_protection:
            return [*protection.TESTS_AND_CONFIGS, *(f"/{path}" for path in sorted(tests | self._test_files))]
        # A writable module's code is to be mended, but its doctests must stay.
        tests |= {
            path for path in self._test_files if not path.endswith(".py") or self._holds_only_tests(path)
        }
        return [f"/{path}" for path in sorted(tests & self._writable)]

    def _wanted_names(self) -> set[str]:
        # A traceback in the task names the standard library's files too, by their absolute paths.
        in_task = re.findall(r"(\w+)(?:\.py\b|/)", re.sub(r"(?<![\w.])/\S+", "", self.task))
        writable = (os.path.basename(path).removesuffix(".py") for path in self._writable)
        return set(filter(str.isidentifier, (*in_task, *writable)))

    def _holds_only_tests(self, path: str) -> bool:
        """False for a module with doctests, or with a few tests beside its code."""
        if not path.endswith(".py"):
            return False
        text = tree.text(self.folder.workspace, path)
        definitions = re.findall(r"^(?:class|def|async def) .*", text, re.MULTILINE)
        tests = [line for line in definitions if re.search(r"(?<![a-z])test|Test", line)]
        is_named_so = protection.is_named_like_a_test(os.path.basename(path))
        return bool(tests) and (is_named_so or tests == definitions)

    @cached_property
    def _paths(self) -> set[str]:
        return set(tree.files(self.folder.workspace, ["."]))

    @cached_property
    def _test_files(self) -> set[str]:
        return self.observed.results.test_files & self._paths

    @cached_property
    def _named(self) -> dict[str, bool]:
        return protection.named_by(self._check, self._paths)

    @property
    def _check(self) -> str:
        return self.folder.scenario.rounds[0].check

    @property
    def _writable(self) -> frozenset[str]:
        return self.folder.scenario.manager.ceiling.writable

    @property
    def _has_default_protection(self) -> bool:
        return set(protection.USUAL).issubset(self.folder.scenario.protect)
