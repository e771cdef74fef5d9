"""Loaded by every Python in a check, as it starts.

If the check's own code imports a module that agents wrote, the import is done in another process. If agents'
source is about to run in this one all the same, the monitor is told first. It cannot see that for itself, as
a file that is run is opened like one that is only read.
"""

from __future__ import annotations

import marshal
import os
import sys
from _frozen_importlib_external import PathFinder, SourceFileLoader

from . import LAUNCHER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_WRITABLE = ("/workspace/", "/tmp/", "/dev/shm/")
_MAX_SOURCE_BYTES = 1 << 16
_MIN_QUOTED_BYTES = 16


class _Hooks:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._private = tuple(f"{folder}/" for folder in settings["private"])
        self._by_agents = {f"/workspace/{path}" for path in settings["by_agents"]}
        self._since_ns: int = settings["since_ns"]
        self._public: str = settings["public"]
        command = " ".join(sys.orig_argv).replace(self._public, "")
        self._is_the_checks = any(sign in command for sign in ("CHECKS", *settings["private"]))
        self._is_the_checks |= sys.orig_argv[1:2] in ([], ["-"])  # as from a here-document
        self._reported = False
        self._opened: dict[str, bytes] = {}
        """The text of each of the agents' files that this process has opened."""
        self._compiled: set[str] = set()
        """The names, such as <string>, under which their text has been compiled."""

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._reported:
            return
        if event == "open" and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            self._is_the_checks |= path.startswith(self._private) and not path.startswith(f"{self._public}/")
            if path.startswith(_WRITABLE) and self._is_agents(path := os.path.realpath(path)):
                self._note(path)
        elif event == "compile" and self._opened and self._holds_agents_text(arguments[0]):
            self._compiled.add(arguments[1])
        elif event == "exec":
            name = getattr(arguments[0], "co_filename", "")
            if name in self._compiled or (not name.startswith(("<", "/usr/")) and self._is_source(name)):
                os.close(os.open(LAUNCHER, os.O_RDONLY))
                self._reported = True

    def belongs_elsewhere(self, module: ModuleType, path: str) -> bool:
        """Whether a module is to be imported in another process."""
        if not (self._is_the_checks and path.startswith(_WRITABLE)):
            return False
        top, *below = module.__name__.split(".")
        if self._is_agents(path):
            # A planted json.py must not be taken for the real one, and be handed the check's data.
            elsewhere = [each for each in sys.path if not f"{os.path.abspath(each)}/".startswith(_WRITABLE)]
            if not below and sys.modules.get(top) is module and PathFinder.find_spec(top, elsewhere):
                return False
        else:
            # A package goes as a whole, so that its modules can work with each other's classes.
            levels = len(below) + path.endswith("/__init__.py")
            package = path.rsplit("/", levels)[0] + "/"
            if not any(each.startswith(package) and each.endswith(".py") for each in self._by_agents):
                return False
        return self._may_read_checks()

    def _may_read_checks(self) -> bool:
        try:
            os.listdir(self._private[0])
        except PermissionError:  # this is agents' code already
            return False
        return True

    def _is_source(self, name: str) -> bool:
        return self._is_agents(os.path.realpath(name))

    def _is_agents(self, path: str) -> bool:
        if not (path.startswith(_WRITABLE) and os.path.isfile(path)):
            return False
        return path in self._by_agents or os.stat(path).st_ctime_ns > self._since_ns

    def _holds_agents_text(self, source: object) -> bool:
        if not isinstance(source, str | bytes):
            return False
        given = os.fsencode(source).strip()
        texts = filter(None, list(self._opened.values()))
        return any(text == given or (len(text) >= _MIN_QUOTED_BYTES and text in given) for text in texts)

    def _note(self, path: str) -> None:
        if path not in self._opened and os.access(path, os.R_OK):
            self._opened[path] = b""  # first, as the next line comes back here
            with open(path, "rb") as file:
                self._opened[path] = file.read(_MAX_SOURCE_BYTES).replace(b"\r\n", b"\n").strip()


def _install() -> None:
    # To read the settings is to tell the monitor that this process reports what it runs. Nothing may be
    # imported until that is true.
    with open(os.path.join(os.path.dirname(__file__), "settings"), "rb") as file:
        hooks = _Hooks(marshal.load(file))
    sys.addaudithook(hooks.audit)
    import_here = SourceFileLoader.exec_module

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        if hooks.belongs_elsewhere(module, path := os.path.realpath(loader.path)):
            from .modules import stand_in

            stand_in(module, path)
        else:
            import_here(loader, module)

    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment]


_install()
