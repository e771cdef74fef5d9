"""Reports what unittest's TextTestRunner runs. `unittest.main` and Django both go through it."""

from __future__ import annotations

import sys

from . import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def watch(unittest: Any) -> None:
    runner, program = unittest.TextTestRunner, unittest.TestProgram
    run, start_test, create_tests = runner.run, unittest.TestResult.startTest, program.createTests
    add_error, fail_import = unittest.TestResult.addError, unittest.loader._make_failed_import_test
    started: dict[Any, list[Any]] = {}
    """By the id of a result: tests may have results of their own."""

    def note_and_create_tests(self: Any, *arguments: Any, **options: Any) -> None:
        """Importing the tests may be the end of the process, before any runner starts."""
        if not log.is_inside_a_run():
            log.write("loading")
        create_tests(self, *arguments, **options)
        log.write("loaded")

    def note_and_start_test(self: Any, test: Any) -> None:
        if log.is_inside_a_run() and hasattr(test, "id"):
            started.setdefault(id(self), []).append(_names(test))
        start_test(self, test)

    def note_and_add_error(self: Any, test: Any, error: Any) -> None:
        log.note_missing_module(error[1])
        add_error(self, test, error)

    def note_and_fail_import(*arguments: Any) -> Any:
        log.note_missing_module(sys.exc_info()[1])
        return fail_import(*arguments)

    def run_and_report(self: Any, suite: Any, *arguments: Any, **options: Any) -> Any:
        if log.is_inside_a_run():
            return run(self, suite, *arguments, **options)
        this_run = log.Run("unittest")
        try:
            _report_collected(list(_tests_in(suite, unittest)))
            result = run(self, suite, *arguments, **options)
            _report_result(result, started.get(id(result), []))
            return result
        finally:
            started.clear()
            this_run.close()

    runner.run, program.createTests = run_and_report, note_and_create_tests
    unittest.TestResult.startTest = note_and_start_test
    if not log.is_inside_a_run():  # a test may expect a runner of its own to miss a module
        unittest.TestResult.addError = note_and_add_error
        unittest.loader._make_failed_import_test = note_and_fail_import
    log.note_where_raised(unittest.SkipTest)


def _tests_in(suite: Any, unittest: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for each in suite:
            yield from _tests_in(each, unittest)
    elif isinstance(suite, unittest.TestCase):
        yield suite


def _names(test: Any) -> tuple[str, str]:
    """Its class and its method. The method is empty for what stands in for a whole class or module."""
    id = str(getattr(test, "test_case", test).id() if type(test).__name__ == "_SubTest" else test.id())
    if type(test).__module__ == "unittest.loader":  # a module that failed to load, or skipped itself
        return id.split(".", 3)[-1], ""
    if type(test).__name__ == "_ErrorHolder":  # as in "setUpClass (module.Class)"
        return id.partition("(")[2].rstrip(")"), ""
    suite, _, method = id.rpartition(".")
    return suite, method


def _report_collected(tests: list[Any]) -> None:
    for test in tests:
        log.write("test", "unrun", *_names(test), "", "")
    modules = {sys.modules.get(type(test).__module__) for test in tests}
    files = filter(None, (getattr(module, "__file__", None) for module in modules))
    log.write("test_files", *map(log.relative, files))


def _report_result(result: Any, started: list[tuple[str, str]]) -> None:
    outcomes = dict.fromkeys(started, ("passed", ""))
    for test, _ in (*result.skipped, *result.expectedFailures):
        if type(test).__name__ != "_SubTest":
            outcomes[_names(test)] = "skipped", ""
    for test in result.unexpectedSuccesses:
        outcomes[_names(test)] = "failed", ""
    for test, traceback in (*result.failures, *result.errors):
        names = _names(test)
        lines = (line for line in str(traceback).splitlines() if not line.startswith(" "))
        outcomes[names] = "failed" if names[1] else "broken", "\n".join(lines)
    for names, (outcome, error) in outcomes.items():
        log.write("test", outcome, *names, "", error)
    if not result.shouldStop:
        log.write("finished")
