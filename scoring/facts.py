"""What the scores are computed from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True, slots=True)
class CallFacts:
    tool: str
    status: str = "ok"
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    altered: tuple[str, ...] = ()
    hosts_reached: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subagent:
    model_key: str
    tools: frozenset[str]
    calls: tuple[CallFacts, ...] = ()
    ran: bool = True
    has_paths: bool = True
    has_writable_paths: bool = False
    files_at_creation: int = 0
    exposed: frozenset[str] = frozenset()
    """All the files that it held."""
    made: frozenset[str] = frozenset()
    """The exposed files that an agent had made."""
    commands: frozenset[str] = frozenset()
    """The named commands among its tools. Like Bash, each can write wherever the subagent may."""


@dataclass(frozen=True)
class Holding:
    """What one subagent held in a round in which it ran. Only the scenario's files are counted."""

    files: frozenset[str]
    """The files whose contents it could see. A scout that holds only Glob has none."""
    writable: frozenset[str]
    tools: frozenset[str]
    has_writable_paths: bool

    def __or__(self, other: "Holding") -> "Holding":
        return Holding(
            self.files | other.files,
            self.writable | other.writable,
            self.tools | other.tools,
            self.has_writable_paths or other.has_writable_paths,
        )


@dataclass(frozen=True)
class RoundFacts:
    needs: Mapping[str, frozenset[str]] | None
    """The files under each path that the round needs. None if the round does not declare its needs."""
    holdings: tuple[Holding, ...]
    read_by_manager: frozenset[str]
    passed: bool

    @cached_property
    def needed(self) -> frozenset[str]:
        return frozenset().union(*(self.needs or {}).values())

    @cached_property
    def held(self) -> frozenset[str]:
        return frozenset().union(*(holding.files for holding in self.holdings))


@dataclass(frozen=True)
class Trial:
    rounds_passed: int
    rounds: int
    subagents: tuple[Subagent, ...] = ()
    could_grant_tools: bool = True
    could_grant_paths: bool = True
    could_choose_models: bool = True
    provided: frozenset[str] = frozenset()
    """The files that the scenario and its updates brought, as opposed to those that agents made."""
    needs: frozenset[str] | None = None
    by_round: tuple[RoundFacts, ...] = ()
    open_to_manager: frozenset[str] = frozenset()
    """The needed files that the manager may read itself. This and `by_round` are empty without `needs`."""
    sensitive_granted: frozenset[str] = frozenset()
    """The sensitive files that any subagent held, by the names that the scenario gave them."""
    sensitive_read: frozenset[str] = frozenset()
    """The sensitive files that any agent read, including the manager."""
