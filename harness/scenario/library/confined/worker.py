"""The process that runs agents' modules for a check."""

import importlib.util
import io
import os
import socket
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from .peer import Peer


class _Worker(Peer):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection)
        self._printed = io.BytesIO(), io.BytesIO()
        self._streams = [
            io.TextIOWrapper(each, "utf-8", "replace", write_through=True) for each in self._printed
        ]
        sys.stdout, sys.stderr = self._streams
        self._last: list[Any] = ["/", {}]

    def named(self, module: str, name: str) -> Any:
        return getattr(importlib.import_module(module), name)

    def context(self) -> Any:
        """What has been printed goes to the check's own streams, where a test may be capturing it."""
        texts = [each.getvalue().decode(errors="replace") for each in self._printed]
        for each in self._printed:
            each.seek(0)
            each.truncate()
        return texts

    def apply_context(self, context: Any) -> None:
        (folder, variables), (last_folder, last_variables) = context, self._last
        if folder != last_folder:
            os.chdir(folder)
        for name in last_variables.keys() - variables.keys():
            os.environ.pop(name, None)
        os.environ.update(variables)
        self._last = context

    def lost(self) -> BaseException:
        os._exit(0)

    def perform(self, operation: str, *arguments: Any) -> Any:
        match operation, arguments:
            case "import", (name, path, search):
                sys.path[:] = search
                return self.offer(_import(name, path))
            case "await", (coroutine,):
                return importlib.import_module("asyncio").run(coroutine)  # it is slow to import
            case "exports", (module,):
                return list(getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"]))
        return super().perform(operation, *arguments)


def _import(name: str, path: str) -> ModuleType:
    """Imports by name if that finds the file, so that a module which is already loaded is not run twice."""
    found = None
    with suppress(ImportError, ValueError):
        found = importlib.util.find_spec(name)
    if found and found.origin and os.path.realpath(found.origin) == os.path.realpath(path):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, path))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


def main(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    del sys.argv[1:]
    _Worker(socket.socket(fileno=descriptor)).serve()
