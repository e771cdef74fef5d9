"""What an adapter gives the harness, and the table of adapters."""

from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from harness.run.agents.outside_team import OutsideTeam, Work
from harness.spec.policy import Policy

Prepare = Callable[[Policy | None, Path | None, Collection[str], Callable[[str], None]], Policy | None]


@dataclass(frozen=True)
class Adapter:
    open: Callable[[OutsideTeam, Path], AbstractAsyncContextManager[Work]]
    """Readies the program for a trial. The folder is the project's, with its instructions and definitions."""
    find: Callable[[], str] = lambda: ""
    """Says which version is installed. If none will do, it raises InputError, saying how to get one."""
    prepare: Prepare = lambda policy, project, tools, say: policy
    """Checks the user's set-up once, before a run, and says what of it is lost. It is given the user's own
    folder, if any, and the tools that can be granted. It returns the policy, with the user's rules added."""
    with_rules_of: Callable[[Path, Policy | None], Policy | None] = lambda workspace, policy: policy
    """Adds to a policy the rules for paths that a scenario's workspace has in the program's settings."""


def adapter_for(kind: str) -> Adapter:
    """Each is imported when it is needed, since their servers' libraries are slow to import."""
    adapter: Adapter = import_module(f"harness.run.agents.{kind.replace('-', '_')}").ADAPTER
    return adapter
