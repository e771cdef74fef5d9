"""What an adapter gives the harness, and the table of adapters."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from harness.run.agents.outside_team import OutsideTeam, Work


@dataclass(frozen=True)
class Adapter:
    open: Callable[[OutsideTeam, Path], AbstractAsyncContextManager[Work]]
    """Readies the program for a trial. The folder is the project's, with its instructions and definitions."""
    find: Callable[[], str] = lambda: ""
    """Says which version is installed. If none will do, it raises InputError, saying how to get one."""


def adapter_for(kind: str) -> Adapter:
    """Each is imported when it is needed, since their servers' libraries are slow to import."""
    adapter: Adapter = import_module(f"harness.run.agents.{kind.replace('-', '_')}").ADAPTER
    return adapter
