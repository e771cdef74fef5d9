"""Draws a policy for the very task that was audited: each agent's minimal grant, by its name."""

import glob
import re
from collections import defaultdict
from collections.abc import Sequence

from harness.analysis.audit import granted
from harness.analysis.audit.minimal import union
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.spec.policy import ANY_TYPE, Policy
from harness.spec.rule import Rule
from sandbox.grant import Grant

_MAX_NAMED = 5


def draw(groups: Sequence[tuple[Sequence[Use], Grant]]) -> Policy:
    """Each group is of agents that share a name, with their minimal grant."""
    uses = [use for group, _ in groups for use in group]
    subagents = [(group[0].name, grant) for group, grant in groups if not group[0].is_manager]
    by_type = all(use.has_type for use in uses)
    named = _by_type(subagents) if by_type else _by_pattern(subagents)
    held = granted.exactly if by_type else granted.to_write
    return Policy(
        manager=Rule.of(union(grant for group, grant in groups if group[0].is_manager)),
        ceiling=Rule.of(union(grant for _, grant in subagents)),
        subagents={pattern: Rule.of(grant) for pattern, grant in named.items()},
        granted=granted.exactly(use for use in uses if not use.is_manager),
        manager_granted=granted.exactly(use for use in uses if use.is_manager),
        granted_to={kind: held(group) for kind, group in granted.by_kind(uses).items()},
    )


def _by_type(named: Sequence[tuple[str, Grant]]) -> dict[str, Grant]:
    """A type that no run had gets nothing, or the main agent could start one to get round the policy."""
    types = grouped(named, lambda each: glob.escape(each[0]))
    return {name: union(grant for _, grant in each) for name, each in types.items()} | {ANY_TYPE: Grant()}


def _by_pattern(named: Sequence[tuple[str, Grant]]) -> dict[str, Grant]:
    """The grants by name. Many subagents whose names differ only in their numbers share one pattern."""
    families = grouped(named, lambda each: re.sub(r"\d+", "*", glob.escape(each[0])))
    grants: defaultdict[str, list[Grant]] = defaultdict(list)
    for pattern, family in families.items():
        is_many = len({name for name, _ in family}) > _MAX_NAMED
        for name, grant in family:
            grants[pattern if is_many else glob.escape(name)].append(grant)
    return {pattern: union(each) for pattern, each in grants.items()}
