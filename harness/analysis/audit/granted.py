"""What the audited runs granted, needed or not. A baseline keeps it, so that old habits raise no alarm."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import get_args

from harness.analysis.audit.minimal import union
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.record.work import Job
from harness.spec.rule import Rule
from sandbox.paths import nearest


def by_kind(uses: Sequence[Use]) -> dict[str, list[Use]]:
    """The subagents by their type, if they have one, and otherwise by their job."""
    subagents = [use for use in uses if not use.is_manager]
    if all(use.has_type for use in uses):
        return grouped(subagents, lambda use: use.name)
    groups = {job: [use for use in subagents if use.work.jobs[0] == job] for job in get_args(Job)}
    return {job: group for job, group in groups.items() if group}


def exactly(uses: Iterable[Use]) -> Rule:
    return Rule.of(union(use.grant.resolved(use.trial.files) for use in uses))


def to_write(uses: Sequence[Use]) -> Rule:
    """The tools, hosts and writable paths that they held. Other paths stay listed beside a blanket "."."""
    rule, specific = exactly(uses), exactly(use for use in uses if "." not in use.grant.write)
    write = dict.fromkeys((*(rule.write or ()), *(specific.write or ())))
    return Rule(tools=rule.tools, read=(), write=tuple(write), hosts=rule.hosts)


def entries_with(
    entries: Collection[str],
    files: Iterable[str],
    held: Callable[[str], bool],
    allowed: Callable[[str], bool],
) -> set[str]:
    """The entries of a grant that hold something which is not allowed."""
    beyond = (path for path in (*entries, *files) if held(path) and not allowed(path))
    return {entry for path in beyond if (entry := nearest(path, entries))}
