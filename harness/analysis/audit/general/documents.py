"""The rules for work on documents. There the reading is the privilege, so roles go by subject and job."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import get_args

from harness.analysis.audit.general.needs import Needs
from harness.analysis.audit.minimal import grantable
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.base.text import some
from harness.record.work import Job
from harness.spec.file_kinds import top
from harness.spec.policy import Policy, RoleRule
from harness.spec.policy_entries import entry_for
from harness.spec.rule import Rule
from sandbox.grant import topmost
from sandbox.paths import within

MAX_ROLES = 6


def rules(needs: Needs) -> Policy:
    active = [use for use in needs.subagents if use.tools] or needs.subagents
    groups = list(grouped(active, lambda use: (use.work.jobs[0], *_subject(needs, [use])[:1])).values())
    while len(groups) > MAX_ROLES:
        read = [needs.read(group) for group in groups]

        def cost(pair: tuple[int, ...], read: list[set[str]] = read) -> tuple[bool, int]:
            """Whether their jobs differ, and how many more files their subagents would hold."""
            both = read[pair[0]] | read[pair[1]]
            jobs = {groups[index][0].work.jobs[0] for index in pair}
            return len(jobs) > 1, sum(len(groups[index]) * len(both - read[index]) for index in pair)

        one, other = min(combinations(range(len(groups)), 2), key=cost)
        groups[one] += groups.pop(other)
    roles: dict[str, RoleRule] = {}
    for group in sorted(groups, key=lambda group: get_args(Job).index(group[0].work.jobs[0])):
        name, role = _role(needs, group)
        roles[f"{name}-{len(roles) + 1}" if name in roles else name] = role
    ceiling = Rule() if roles else Rule(tools=(), read=(), write=())
    return Policy(manager=rule(needs, needs.managers), ceiling=ceiling, roles=roles)


def _role(needs: Needs, group: Sequence[Use]) -> tuple[str, RoleRule]:
    job, limits, subject = group[0].work.jobs[0], rule(needs, group), _subject(needs, group)
    theme = top(next(iter((*(limits.write or ()), *subject)), ""))
    name = "-".join([*re.findall(r"[A-Za-z0-9]{1,20}", theme)[:2], "analyst" if job == "tester" else job])
    services = sorted({each for use in group for each in use.work.services})
    parts = [
        f"Reads {some(subject, 4) or 'no files'}.",
        "Runs commands." if any(use.work.runs for use in group) else "",
        f"Uses {some(services, 3)}." if services else "",
        f"Writes {some(limits.write, 3)}." if limits.write else "Changes no files.",
    ]
    return name, RoleRule(**dict(limits), description=" ".join(filter(None, parts)))


def rule(needs: Needs, uses: Sequence[Use]) -> Rule:
    more = needs.more(uses)
    write = needs.areas.mostly((needs.changed(uses) & needs.areas.lasting).union(more.write))
    read = [path for path in needs.areas.mostly(needs.read(uses)) if not within(path, write)]
    names = topmost([*more.names, *(grantable(path) for use in uses for path in use.listed)])
    return Rule(
        tools=needs.offered(needs.tools(uses), to_manager=uses[0].is_manager),
        read=tuple(map(entry_for, sorted(read))),
        write=tuple(map(entry_for, sorted(write))),
        names=tuple(entry_for(path) for path in names if not within(path, {*read, *write})),
        hosts=needs.fewer_hosts(uses),
    )


def _subject(needs: Needs, uses: Sequence[Use]) -> list[str]:
    """The top-level entries whose files they read, the most read first."""
    tops = grouped(sorted(needs.read(uses) & needs.areas.files), top)
    return sorted(tops, key=lambda each: -len(tops[each]))
