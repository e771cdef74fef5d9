"""Finds the smallest change that leaves a subagent with no chain, by trying each on the grants."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

from harness.analysis.audit.risk.flows import Flows, union
from harness.analysis.audit.risk.grants import Grants
from harness.analysis.audit.risk.powers import Held
from harness.analysis.audit.risk.result import Change, Party
from harness.spec.patterns import as_gitignore
from sandbox import hostnames

Fix = tuple[Change, ...]
_MAX_AGENTS = 10
"""A change to more grants than this is no small one, and is not tried."""


def flows_of(grants: Grants, fix: Fix = (), before: Flows | None = None) -> Flows:
    """The flows once the fix is applied. `before` has those of the agents that it leaves as they are."""
    powers = dict(before.powers) if before else {}
    for agent, sessions in grants.sessions.items():
        changes = [change for change in fix if change.agent in (None, agent)]
        if changes or not before:
            changed = ([_applied(grants, changes, held) for held in session] for session in sessions)
            powers[agent] = [each for session in changed for each in grants.tools.powers(agent, session)]
    return Flows(grants, powers)


def _applied(grants: Grants, changes: Iterable[Change], held: Held) -> Held:
    for change in changes:
        if change.kind == "drop-tools":
            held = replace(held, tools=tuple(tool for tool in held.tools if tool not in change.names))
        elif change.kind == "drop-hosts":
            held = replace(held, hosts=tuple(host for host in held.hosts if host not in change.names))
        else:
            gone = (grants.paths.matching if change.kind == "deny" else grants.paths.under)(change.names)
            readable = held.readable if change.kind == "read-only" else held.readable & ~gone
            held = replace(held, readable=readable, writable=held.writable & ~gone)
    return held


class Fixer:
    def __init__(self, flows: Flows) -> None:
        self._flows, self._grants, self._paths = flows, flows.grants, flows.grants.paths
        uses = self._grants.uses
        self._changed = cache(lambda agent: self._paths.of(uses[agent].written | uses[agent].altered))
        self._touched = cache(
            lambda agent: self._changed(agent) | self._paths.of(uses[agent].read | uses[agent].maybe_read)
        )

    def fix(self, agent: Party, misled_first: Party) -> Fix:
        """What was never used comes first, and then what names the fewest things."""

        def size(fix: Fix) -> tuple[bool, int]:
            return any(change.was_used for change in fix), sum(len(change.names) for change in fix)

        def works(fix: Fix) -> bool:
            return not any(flows_of(self._grants, fix, self._flows).chained(agent))

        fixes = (
            tuple(change for change in each if change.names) for each in self._fixes(agent, misled_first)
        )
        # One always works: an agent from which the sensitive files are excluded has nothing to leak.
        return next(filter(works, sorted(dict.fromkeys(filter(None, fixes)), key=size)))

    def _fixes(self, agent: Party, misled_first: Party) -> Iterator[Sequence[Change]]:
        """In order of preference, among those of one size."""
        flows, kinds, sessions = self._flows, self._grants.tools, self._flows.powers[agent]
        sees, tools = union(each.sees for each in sessions), self._grants.uses[agent].grant.tools
        sensitive = union(map(flows.sensitive, sessions))
        yield self._denying(agent, sensitive)
        yield [self._on_paths("exclude", agent, self._grants.briefly(sensitive, sees))]

        # Then the ways in: its own, those through files that others write, and those of the first writer.
        ways_in, feeders = self._closing_ways_in(agent), dict[Party, int]()
        for other in (each for level in flows.misled for each in level if each.agent != agent):
            if shared := other.changes & sees:
                feeders[other.agent] = feeders.get(other.agent, 0) | shared
        yield ways_in
        if len(feeders) <= _MAX_AGENTS:
            yield [*ways_in, *(self._on_set("read-only", *each) for each in feeders.items())]
        yield [*ways_in, self._on_set("exclude", agent, union(feeders.values()))]
        yield self._closing_ways_in(misled_first)

        outside = self._without_outside(agent)
        yield outside
        yield [*outside, self._on_set("read-only", agent, union(each.changes for each in sessions))]
        yield from ([self._without_tools(agent, [tool])] for tool in tools)
        for group in (kinds.running, kinds.reading):
            yield [self._without_tools(agent, [tool for tool in tools if tool in group])]

    def _denying(self, agent: Party, sensitive: int) -> list[Change]:
        """A denial holds for all, so there is none if another agent used what it covers."""
        entries = (entry for entry, covered in self._grants.by_entry.items() if covered & sensitive)
        lines = tuple(map(as_gitignore, entries))
        denied = self._paths.matching(lines)
        users = {each for each in self._grants.uses if self._touched(each) & denied}
        return [] if users - {agent} else [Change(kind="deny", agent=None, names=lines, was_used=bool(users))]

    def _closing_ways_in(self, agent: Party) -> list[Change]:
        sessions = self._flows.powers[agent]
        untrusted, sees = union(map(self._flows.untrusted, sessions)), union(each.sees for each in sessions)
        excluded = self._on_paths("exclude", agent, self._grants.briefly(untrusted, sees))
        return [*self._without_outside(agent), excluded]

    def _without_outside(self, agent: Party) -> list[Change]:
        use, sessions = self._grants.uses[agent], self._flows.powers[agent]
        hosts = tuple(dict.fromkeys(host for each in sessions for host in each.hears_hosts))
        was_used = bool(hostnames.common(use.work.hosts, hosts))
        return [
            Change(kind="drop-hosts", agent=agent, names=hosts, was_used=was_used),
            self._without_tools(agent, self._grants.tools.outside(use.grant.tools)),
        ]

    def _without_tools(self, agent: Party, tools: Sequence[str]) -> Change:
        was_used = not self._grants.uses[agent].tools.isdisjoint(tools)
        return Change(kind="drop-tools", agent=agent, names=tuple(tools), was_used=was_used)

    def _on_set(self, kind: Literal["exclude", "read-only"], agent: Party, paths: int) -> Change:
        return self._on_paths(kind, agent, self._paths.names(paths, topmost=True))

    def _on_paths(
        self, kind: Literal["exclude", "read-only"], agent: Party, names: tuple[str, ...]
    ) -> Change:
        used = (self._touched if kind == "exclude" else self._changed)(agent)
        return Change(kind=kind, agent=agent, names=names, was_used=bool(used & self._paths.under(names)))
