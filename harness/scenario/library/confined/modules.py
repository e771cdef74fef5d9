"""The check's side of importing agents' modules in another process."""

import os
import socket
import subprocess
import sys
from functools import cache
from inspect import isclass, iscode, isframe, ismodule, isroutine, istraceback
from types import ModuleType
from typing import Any

from . import LAUNCHER, environment
from .peer import Peer

_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); from confined.worker import main; main(int(sys.argv[2]))"
)
_NAMED = ("getattr", "setattr", "delattr")


class _Check(Peer):
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        super().__init__(ours)
        self._first_environment = dict(os.environ)
        library = os.path.dirname(os.path.dirname(__file__))
        with theirs:
            self._worker = subprocess.Popen(
                ["/bin/sh", LAUNCHER, sys.executable, "-c", _START, library, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                env=environment(),
                cwd="/",
                pass_fds=[theirs.fileno()],
            )

    def name_of(self, value: Any) -> tuple[str, str] | None:
        """Standard functions go by name: `open`, if called back here, would have the check's rights."""
        if not (isclass(value) or isroutine(value)):
            return None
        module, name = getattr(value, "__module__", None) or "", value.__name__
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        return (
            (module, name) if is_standard and getattr(sys.modules.get(module), name, None) is value else None
        )

    def context(self) -> Any:
        """A test may change its folder or set a variable, for the sake of the code that it then calls."""
        added = dict(os.environ.items() - self._first_environment.items())
        added.pop("PYTEST_CURRENT_TEST", None)  # it holds a test's parameters, the right answer among them
        return [os.getcwd(), added]

    def apply_context(self, context: Any) -> None:
        for stream, printed in zip((sys.stdout, sys.stderr), context, strict=True):
            stream.write(printed)

    def lost(self) -> BaseException:
        return SystemExit("fail: the process that ran agents' code ended before it had answered")

    def perform(self, operation: str, *arguments: Any) -> Any:
        """Agents' code may use an object that the check gave it, but not as a way to anything else."""
        if id(arguments[0]) not in self._own:
            raise TypeError("only the check's own objects can be used")
        if operation in _NAMED and not _is_public(arguments[1]):
            raise AttributeError(f"{arguments[1]} is private to the check")
        return super().perform(operation, *arguments)

    def offer(self, value: Any) -> int:
        if any(test(value) for test in (iscode, isframe, ismodule, istraceback)):
            raise TypeError(f"a {type(value).__name__} cannot be passed to agents' code")
        return super().offer(value)


def _is_public(name: object) -> bool:
    return type(name) is str and (name == "__name__" or not name.startswith("_"))


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return _check().ask("exports", self) if name == "__all__" else _check().ask("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        _check().ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        _check().ask("delattr", self, name)

    def __dir__(self) -> list[str]:
        return list(_check().ask("dir", self))


@cache
def _check() -> _Check:
    return _Check()


def stand_in(module: ModuleType, path: str, *folders: str) -> None:
    """Makes an empty module stand for the one in a file. `folders` come first when that one imports."""
    search = [os.path.abspath(each) for each in (*folders, *sys.path)]
    _check().adopt(module, _check().ask("import", module.__name__, path, search))
    module.__class__ = _Module
