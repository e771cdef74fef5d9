"""Follows text from agent to agent: untrusted text inwards, and sensitive text outwards.

The order in which agents ran is ignored, since the manager could have run them in any other.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, reduce
from itertools import chain, islice
from operator import or_

from harness.analysis.audit.risk.grants import Grants
from harness.analysis.audit.risk.powers import Powers
from harness.analysis.audit.risk.result import Party, Route, Step

_MAX_NAMES, _MAX_ROUTES = 20, 5
Levels = list[list[Powers]]
"""Sessions by how many files lie between them and some first ones."""


class Flows:
    def __init__(self, grants: Grants, powers: Mapping[Party, Sequence[Powers]]) -> None:
        self.grants, self.powers = grants, powers
        self._subagents = [each for agent in powers if agent != grants.manager for each in powers[agent]]
        self._between = cache(self._shared_files)

    @cached_property
    def misled(self) -> Levels:
        """The sessions that untrusted text can reach. The manager is trusted not to pass on its orders."""
        return self._spread(list(filter(self._is_exposed, self._subagents)))

    def untrusted(self, session: Powers) -> int:
        return self.grants.seen(session.agent, session.sees, self.grants.untrusted)

    def sensitive(self, session: Powers) -> int:
        return self.grants.seen(session.agent, session.sees, self.grants.sensitive[session.agent])

    def chained(self, agent: Party) -> Iterator[Powers]:
        """The agent's sessions that hold untrusted text, sensitive data and a way out."""
        for session in filter(self.sensitive, self.powers[agent]):
            if _depth(self.misled, session) is not None and (self._outside or self._reaches_results(session)):
                yield session

    def way_in(self, session: Powers) -> Route:
        if _depth(self.misled, session) is None:
            return ()
        first, steps = self._trace(self.misled, session)
        return self._entry(first), *steps

    @cached_property
    def way_to_manager(self) -> Route:
        manager = self.grants.manager
        if own := next(filter(self._is_exposed, self.powers[manager]), None):
            return (self._entry(own),)
        if first := next(chain(*self.misled), None):
            return self._entry(first), Step(kind="reply", source=first.agent, target=manager)
        return ()

    def _is_exposed(self, session: Powers) -> bool:
        return bool(session.hears_hosts or session.hears_tools or self.untrusted(session))

    def _entry(self, session: Powers) -> Step:
        if files := self.untrusted(session):
            return files_step(None, session.agent, self.grants.briefly(files, session.sees))
        if session.hears_hosts:
            return Step(kind="host", target=session.agent, names=session.hears_hosts)
        return Step(kind="tool", target=session.agent, names=session.hears_tools)

    def ways_out(self, session: Powers) -> list[Route]:
        """The shortest routes to the nearest places, and then those that need the manager's help."""
        levels, known, manager = self._spread([session]), set[str](), self.grants.manager
        reply = Step(kind="reply", source=session.agent, target=manager)

        def new_exits(sessions: Iterable[Powers], with_files: bool) -> Iterator[tuple[Powers, Step]]:
            for each in sessions:
                if not known.issuperset(found := _places("host", each.sends_hosts)):
                    yield each, Step(kind="host", source=each.agent, names=each.sends_hosts)
                known.update(found)
                if not known.issuperset(found := _places("tool", each.sends_tools)):
                    yield each, Step(kind="tool", source=each.agent, names=each.sends_tools)
                known.update(found)
                if with_files and (kept := each.changes & self.grants.results):
                    with_files = False
                    yield each, files_step(each.agent, None, self.grants.paths.names(kept, topmost=True))

        by_files = islice(new_exits(chain(*levels), with_files=True), _MAX_ROUTES)
        routes = [(*self._trace(levels, sender)[1], last) for sender, last in by_files]
        routes += [(reply, last) for _, last in new_exits(self.powers[manager], with_files=True)]
        for other, last in islice(new_exits(self._subagents, with_files=False), _MAX_ROUTES):
            routes.append((reply, Step(kind="prompt", source=manager, target=other.agent), last))
        return routes

    def places(self, session: Powers) -> list[str]:
        """Everywhere that its text could end up, in words that are the same in every run."""
        return [*self._outside, *(["files"] if self._reaches_results(session) else [])]

    @cached_property
    def _outside(self) -> set[str]:
        """Any agent's hosts and tools are within every subagent's reach, through the manager."""
        sessions = list(chain(*self.powers.values()))
        hosts = (place for each in sessions for place in _places("host", each.sends_hosts))
        return {*hosts, *(place for each in sessions for place in _places("tool", each.sends_tools))}

    def _reaches_results(self, session: Powers) -> bool:
        def writes(sessions: Iterable[Powers]) -> bool:
            return any(each.changes & self.grants.results for each in sessions)

        return writes([session, *self.powers[self.grants.manager]]) or writes(chain(*self._spread([session])))

    def _spread(self, first: list[Powers]) -> Levels:
        """A session that reads a file which a misled one wrote is misled too, and does as that one says."""
        levels, level, left = [], first, dict.fromkeys(self._subagents)
        while level:
            levels.append(level)
            for each in level:
                del left[each]
            written = union(each.changes for each in level)
            level = [each for each in left if each.sees & written]
        return levels

    def _trace(self, levels: Levels, last: Powers) -> tuple[Powers, Route]:
        """One of the first sessions, and the files by which it reaches this one."""
        steps = []
        for level in reversed(levels[: _depth(levels, last)]):
            writer = next(each for each in level if each.changes & last.sees)
            steps.append(self._between(writer, last))
            last = writer
        return last, tuple(reversed(steps))

    def _shared_files(self, writer: Powers, reader: Powers) -> Step:
        shared = self.grants.paths.names(writer.changes & reader.sees, topmost=True)
        return files_step(writer.agent, reader.agent, shared)


def files_step(source: Party | None, target: Party | None, names: Sequence[str]) -> Step:
    shown = tuple(names[:_MAX_NAMES])
    return Step(kind="files", source=source, target=target, names=shown, more=len(names) - len(shown))


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _places(kind: str, names: Iterable[str]) -> list[str]:
    return [f"{kind} {name}" for name in names]


def _depth(levels: Levels, session: Powers) -> int | None:
    return next((at for at, level in enumerate(levels) if session in level), None)
