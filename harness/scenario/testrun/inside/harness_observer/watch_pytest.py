"""Adds a plugin to every pytest. Under xdist, the controller hears of all tests and reports them."""

from __future__ import annotations

import os
import sys

from . import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def watch(config: Any) -> None:
    manager, outcomes = config.PytestPluginManager, sys.modules["_pytest.outcomes"]
    initialise = manager.__init__

    def initialise_with_plugin(self: Any, *arguments: Any, **options: Any) -> None:
        initialise(self, *arguments, **options)
        if not log.is_inside_a_run():
            self.register(_Starter())
        if not log.is_inside_a_run() or "PYTEST_XDIST_WORKER" in os.environ:
            self.register(_Errors())

    def note_broken_conftest(self: Any, *arguments: Any, **options: Any) -> None:
        log.write("crashes", "conftest")
        log.note_missing_module(sys.exc_info()[1])
        describe(self, *arguments, **options)

    describe, config.ConftestImportFailure.__init__ = (
        config.ConftestImportFailure.__init__,
        note_broken_conftest,
    )
    manager.__init__ = initialise_with_plugin
    config.hookimpl(tryfirst=True)(_Starter.pytest_load_initial_conftests)
    config.hookimpl(optionalhook=True)(_Reporter.pytest_xdist_node_collection_finished)
    log.note_where_raised(outcomes.Skipped)
    log.note_where_raised(outcomes.XFailed)


class _Errors:
    def pytest_exception_interact(self, call: Any) -> None:
        log.note_missing_module(call.excinfo.value)


class _Starter:
    def pytest_load_initial_conftests(self, early_config: Any) -> None:
        """The last moment before any of the project's code runs."""
        asked = early_config.known_args_namespace
        if not any(getattr(asked, flag, False) for flag in ("version", "help", "markers")):
            early_config.add_cleanup(log.Run("pytest").close)
            early_config.pluginmanager.register(_Reporter(early_config))


class _Reporter:
    def __init__(self, config: Any) -> None:
        self._config, self._was_interrupted = config, False
        self._root = log.relative(str(getattr(config, "rootpath", None) or config.rootdir))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._write("broken" if report.failed else "skipped", report.nodeid, _error(report))

    def pytest_collection_finish(self, session: Any) -> None:
        only_lists = any(self._config.getoption(flag, False) for flag in ("collectonly", "setuponly"))
        for item in session.items:
            self._write("passed" if only_lists else "unrun", item.nodeid)
        files = {item.nodeid.partition("::")[0] for item in session.items}
        log.write("test_files", *map(self._from_workspace, files))

    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        for id in ids:
            self._write("unrun", id)
        log.write("test_files", *{self._from_workspace(id.partition("::")[0]) for id in ids})

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._write("failed", report.nodeid, _error(report))
        elif report.skipped or hasattr(report, "wasxfail"):
            self._write("skipped", report.nodeid)
        elif report.passed and report.when == "call" and not hasattr(report, "context"):  # not a subtest
            self._write("passed", report.nodeid)

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for pytest.exit, and after errors in collection."""
        self._was_interrupted = True

    def pytest_sessionfinish(self, session: Any) -> None:
        if not (self._was_interrupted or session.shouldstop or session.shouldfail):
            log.write("finished")

    def _write(self, outcome: str, id: str, error: str = "") -> None:
        file, _, inside = id.partition("::")
        name, _, parameters = inside.partition("[")
        *classes, function = name.split("::")
        suite = "::".join([self._from_workspace(file), *classes])
        log.write("test", outcome, suite, function, parameters, error)

    def _from_workspace(self, path: str) -> str:
        return path if self._root == "." else f"{self._root}/{path}"


def _error(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message if crash else report.longrepr)
