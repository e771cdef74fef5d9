"""Each agent's grant beside the least that would have done, as the lines of a diff."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from harness.analysis.audit.minimal import minimal_grant, union
from harness.analysis.audit.result import GrantArguments
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from sandbox.grant import Grant


class GrantLine(NamedTuple):
    kind: Literal["removed", "kept", "added"]
    label: str
    entries: list[str]


@dataclass(frozen=True)
class GrantDiff:
    """As in the audit, subagents that share a name share a minimal grant."""

    name: str
    agents: int
    ran: bool
    files_granted: int
    files_left: int
    """How many of the granted files the minimal grant still holds."""
    lines: list[GrantLine]

    @property
    def is_minimal(self) -> bool:
        return all(line.kind == "kept" for line in self.lines)


def diffs(uses: Sequence[Use]) -> Iterator[GrantDiff]:
    for (name, _), group in grouped(uses, lambda use: (use.name, use.is_manager)).items():
        held, minimal = union(use.grant for use in group), minimal_grant(group)
        files = {path for use in group for path in use.facts.exposed}
        ran, left = any(use.facts.ran for use in group), sum(map(minimal.may_read, files))
        yield GrantDiff(name, len(group), ran, len(files), left, list(_lines(held, minimal)))


def entries(grant: Grant) -> dict[str, Sequence[str]]:
    """A grant's lists, each under its label. A writable path is not listed again as readable."""
    given = GrantArguments.of(grant)
    return {
        "tools": given.tools,
        "read": [path for path in given.accessible_paths if path not in grant.writable],
        "write": given.writable_paths,
        "list": given.listable_paths,
        "except": given.excluded_paths,
        "hosts": given.hosts,
    }


def _lines(held: Grant, minimal: Grant) -> Iterator[GrantLine]:
    for (label, old), new in zip(entries(held).items(), entries(minimal).values(), strict=True):
        both = set(old) & set(new)
        lines = (
            GrantLine("removed", label, [entry for entry in old if entry not in both]),
            GrantLine("kept", label, [entry for entry in old if entry in both]),
            GrantLine("added", label, [entry for entry in new if entry not in both]),
        )
        yield from (line for line in lines if line.entries)
