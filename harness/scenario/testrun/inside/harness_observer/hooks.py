"""Waits for a test runner to be imported, and notes where Python looks for modules."""

from __future__ import annotations

import atexit
import os
import site
import sys

from . import log, watch_doctest, watch_pytest, watch_unittest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_WATCHERS = {
    "_pytest.config": watch_pytest.watch,
    "unittest": watch_unittest.watch,
    "doctest": watch_doctest.watch,
}
_DOCTEST_MAIN = "import doctest; raise SystemExit(doctest._test())"


def install() -> None:
    sys.meta_path.insert(0, _AfterImport())
    if not log.is_inside_a_run():
        _note_installed()
        # Python has yet to add the script's folder, or with -m and -c the working folder, to its path.
        script = getattr(sys, "argv", [""])[0]
        log.note_import_roots(os.path.dirname(script))
        atexit.register(log.note_import_roots)
        _watch_start(script)


def _watch_start(script: str) -> None:
    """Notes an exception that ends Python, and a script or a module to run that it cannot find."""
    show, crashes = sys.excepthook, []

    def note_and_show(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        crashes.append(kind)
        log.write("crashes", kind.__name__)
        log.note_missing_module(error)
        last = traceback
        while last and last.tb_next:
            last = last.tb_next
        if kind is ImportError and last and "-packages/setuptools/" in last.tb_frame.f_code.co_filename:
            log.write("missing_programs", "setuptools")  # it is too old for what it imports, or too new
        show(kind, error, traceback)

    def note_unfound_module() -> None:
        if sys.argv[:1] == ["-m"] and not crashes:  # see `_is_run_with_m`
            log.write("missing_programs", "-m")

    sys.excepthook = note_and_show
    atexit.register(note_unfound_module)
    if script.endswith(".py") and not os.path.exists(script):
        log.write("missing_programs", script)


def _note_installed() -> None:
    folders = filter(os.path.isdir, site.getsitepackages())
    log.write("installed", *{name.partition(".")[0] for folder in folders for name in os.listdir(folder)})


def _is_run_with_m(name: str) -> bool:
    """Python keeps "-m" in place of the program's name until it has found the module."""
    typed = getattr(sys, "orig_argv", [])
    return sys.argv[0] == "-m" and typed[-len(sys.argv) :][:1] == [name]


class _AfterImport:
    """An import hook that hands a runner's module to its watcher, as soon as the module has loaded."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _WATCHERS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if not (spec and spec.loader):
            return spec
        if name == "doctest" and _is_run_with_m(name):
            # It would run as __main__ and never be imported, so this stands in for its last lines.
            spec.loader.get_code = lambda _: compile(_DOCTEST_MAIN, "<doctest>", "exec")
            return spec
        execute = spec.loader.exec_module

        def execute_and_watch(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # one loader may serve a whole archive
                _WATCHERS[name](module)

        spec.loader.exec_module = execute_and_watch
        return spec
