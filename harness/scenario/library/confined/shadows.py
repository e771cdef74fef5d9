"""Keeps a file that agents planted, such as json.py, from being imported in place of the real module.

Python looks first in the working folder for `python3 -c` and `python3 -m`, and beside a script.
"""

from __future__ import annotations

import marshal
import os
import sys
from _frozen_importlib_external import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec


class _InstalledFirst:
    def __init__(self, by_agents: list[str], unasked: list[str]) -> None:
        self._by_agents, self._unasked = set(by_agents), set(unasked)
        self._runs_agents_code = os.path.abspath(sys.argv[0]) in self._by_agents
        """Agents' own program gets its own modules, whatever their names."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if self._runs_agents_code or not (found := PathFinder.find_spec(name, path)) or not found.origin:
            return None
        if path is None and os.path.abspath(found.origin) in self._unasked:
            elsewhere = [each for each in sys.path if not _is_in_workspace(each)]
            if (installed := PathFinder.find_spec(name, elsewhere)) and installed.origin:
                return installed
        self._runs_agents_code = os.path.abspath(found.origin) in self._by_agents
        return found


def _is_in_workspace(folder: str) -> bool:
    return f"{os.path.abspath(folder)}/".startswith("/workspace/")


with open(os.path.join(os.path.dirname(__file__), "modules_by_agents"), "rb") as _file:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _InstalledFirst(*marshal.load(_file)))
