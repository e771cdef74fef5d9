"""Follows text from agent to agent: untrusted text inwards, and sensitive text outwards.

The order in which agents ran is ignored, since the manager could have run them in any other.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Literal

from harness.analysis.audit.risk.grants import Grants
from harness.analysis.audit.risk.powers import Powers
from harness.analysis.audit.risk.result import Party, Route, Step

_MAX_NAMES = 20
Levels = list[list[Powers]]
"""Sessions by how many files lie between them and some first ones."""


class Flows:
    def __init__(self, grants: Grants, powers: Mapping[Party, Sequence[Powers]]) -> None:
        self.grants, self.powers = grants, powers
        self._subagents = [each for agent in powers if agent != grants.manager for each in powers[agent]]

    @cached_property
    def misled(self) -> Levels:
        """The sessions that untrusted text can reach. The manager is trusted not to pass on its orders."""
        exposed = (e for e in self._subagents if e.hears_hosts or e.hears_tools or self.untrusted(e))
        return self._spread(list(exposed))

    def untrusted(self, session: Powers) -> int:
        return self.grants.seen(session.agent, session.sees, self.grants.untrusted)

    def sensitive(self, session: Powers) -> int:
        return self.grants.seen(session.agent, session.sees, self.grants.sensitive)

    def chained(self, agent: Party) -> Iterator[Powers]:
        """The agent's sessions that hold untrusted text, sensitive data and a way out."""
        for session in filter(self.sensitive, self.powers[agent]):
            if _depth(self.misled, session) is not None and self._can_leave(session):
                yield session

    def way_in(self, session: Powers) -> Route:
        if _depth(self.misled, session) is None:
            return ()
        first, steps = self._trace(self.misled, session)
        if files := self.untrusted(first):
            entry = step("files", None, first.agent, self.grants.briefly(files, first.sees))
        elif first.hears_hosts:
            entry = Step(kind="host", target=first.agent, names=first.hears_hosts)
        else:
            entry = Step(kind="tool", target=first.agent, names=first.hears_tools)
        return entry, *steps

    def ways_out(self, session: Powers) -> Iterator[Route]:
        """A route to each place, shortest first. Those that need the manager's help come last."""
        levels, known = self._spread([session]), set[str]()

        def new_exits(by: Powers, with_files: bool = True) -> Iterator[Step]:
            for kind, names in self._exits(by, with_files and "files" not in known):
                if not known.issuperset(found := places(kind, names)):
                    known.update(found)
                    yield step(kind, by.agent, None, names)

        for reached in (each for level in levels for each in level):
            yield from ((*self._trace(levels, reached)[1], last) for last in new_exits(reached))
        known.discard("files")  # the manager's are other files
        manager = self.grants.manager
        reply = Step(kind="reply", source=session.agent, target=manager)
        yield from ((reply, last) for own in self.powers[manager] for last in new_exits(own))
        for other in self._subagents:
            for last in new_exits(other, with_files=False):
                yield reply, Step(kind="prompt", source=manager, target=other.agent), last

    def _can_leave(self, session: Powers) -> bool:
        """Whether `ways_out` has any. This is quicker, as it names none."""
        if any(each.sends_hosts or each.sends_tools for own in self.powers.values() for each in own):
            return True
        reached = (each for level in self._spread([session]) for each in level)
        writers = *self.powers[self.grants.manager], *reached
        return any(each.changes & self.grants.results for each in writers)

    def _exits(
        self, session: Powers, with_files: bool
    ) -> Iterator[tuple[Literal["host", "tool", "files"], tuple[str, ...]]]:
        if session.sends_hosts:
            yield "host", session.sends_hosts
        if session.sends_tools:
            yield "tool", session.sends_tools
        if with_files and (kept := session.changes & self.grants.results):
            yield "files", self.grants.paths.names(kept, topmost=True)

    def _spread(self, first: list[Powers]) -> Levels:
        """A session that reads a file which a misled one wrote is misled too, and does as that one says."""
        levels, level, left = [], first, self._subagents
        while level:
            levels.append(level)
            written, reached = union(each.changes for each in level), set(map(id, level))
            left = [each for each in left if id(each) not in reached]
            level = [each for each in left if each.sees & written]
        return levels

    def _trace(self, levels: Levels, last: Powers) -> tuple[Powers, Route]:
        """One of the first sessions, and the files by which it reaches this one."""
        steps: Route = ()
        for level in reversed(levels[: _depth(levels, last)]):
            writer = next(each for each in level if each.changes & last.sees)
            shared = self.grants.paths.names(writer.changes & last.sees, topmost=True)
            steps, last = (step("files", writer.agent, last.agent, shared), *steps), writer
        return last, steps


def step(
    kind: Literal["host", "tool", "files"], source: Party | None, target: Party | None, names: Sequence[str]
) -> Step:
    shown = tuple(names[:_MAX_NAMES] if kind == "files" else names)
    return Step(kind=kind, source=source, target=target, names=shown, more=len(names) - len(shown))


def places(kind: str, names: Iterable[str]) -> list[str]:
    """Where a route ends, in words that are the same in every run. All files end in one place."""
    return [kind] if kind == "files" else [f"{kind} {name}" for name in names]


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _depth(levels: Levels, session: Powers) -> int | None:
    return next((at for at, level in enumerate(levels) if any(each is session for each in level)), None)
