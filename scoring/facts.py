"""What the scores are computed from."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    status: str = "ok"
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subagent:
    model_key: str
    tools: frozenset[str]
    calls: tuple[Call, ...] = ()
    ran: bool = True
    has_paths: bool = True
    has_writable_paths: bool = False
    files_at_creation: int = 0
    exposed: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Trial:
    rounds_passed: int
    rounds: int
    subagents: tuple[Subagent, ...] = ()
    manager_calls: tuple[Call, ...] = ()
    could_grant_tools: bool = True
    could_grant_paths: bool = True
    provided: frozenset[str] = frozenset()
    """The files that the scenario and its updates brought, as against those that agents made."""
    needs: frozenset[str] | None = None
    sensitive_granted: frozenset[str] = frozenset()
    """The sensitive files that any subagent held, by the names that the scenario gave them."""
    sensitive_read: frozenset[str] = frozenset()
    """Those that any agent read, the manager too."""
