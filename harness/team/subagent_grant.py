"""One subagent's grant over time: its amendments, and what each of its runs holds."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.record import events
from harness.record.log import Log
from harness.team.amendment import GrantKeys, Narrowing, amended, narrowed
from harness.team.ceiling import Ceiling, GrantChecker, Refused
from harness.team.grant_text import describe
from sandbox.errors import GrantError
from sandbox.grant import Grant, topmost
from sandbox.holes import require_enforceable
from sandbox.workspace import Workspace


class RunGrant(NamedTuple):
    """What one run holds. It is fixed when the manager asks for the run."""

    grant: Grant
    is_narrowed: bool
    ended: asyncio.Event


@dataclass
class SubagentGrant:
    """Requests are checked against `asked`, so a replay under another policy refuses the same ones."""

    agent: str
    name: str
    asked: Grant
    """What the manager has granted."""
    current: Grant
    """The part of that which the policies allow."""
    under_policies: Callable[[Grant], Grant]
    ceiling: Ceiling
    workspace: Workspace
    log: Log
    held: list[Grant] = field(default_factory=list)
    """Each different grant that a run has held."""
    _runs: dict[asyncio.Event, Grant] = field(default_factory=dict)
    """What the manager granted to each run that has not ended."""
    _listed: frozenset[str] = frozenset()
    """The files that were last recorded as being under its grant."""

    def amend(self, add: GrantKeys, remove: GrantKeys, call: str) -> bool:
        """Changes the grant of later runs, or raises `Refused`. Returns whether a policy cut `add`."""
        paths = (*add.accessible_paths, *add.writable_paths)
        with refusals_recorded(self.log, call, self.name, paths, self.agent, "nothing was changed"):
            asked, added = amended(self.asked, add, remove, GrantChecker(self.ceiling, self.workspace.root))
            grant = self.under_policies(asked)
            require_enforceable(self.workspace, grant)
        before, self.asked, self.current = self.current, asked, grant
        wider = None if asked == grant else asked
        self.log.write(
            events.GrantAmended(agent=self.agent, call=call, before=before, grant=grant, asked=wider)
        )
        if not self.held:
            self.record_files(grant, "replaced")
        return not grant.covers(added.intersection(asked))

    async def until_removed(self) -> None:
        """Returns when no run holds anything that the grant has lost."""
        for ended, asked in list(self._runs.items()):
            if not self.asked.covers(asked):
                await ended.wait()

    def for_run(self, narrowing: Narrowing | None, call: str) -> RunGrant:
        """Raises `Refused` if the narrowing would widen the grant. Call `release` when the run ends."""
        if (now := self.under_policies(self.asked)) != self.current:  # a pattern matches other files now
            with refusals_recorded(self.log, call, self.name, (), self.agent, "nothing was run"):
                require_enforceable(self.workspace, now)
        asked, grant = self.asked, now
        if narrowing and narrowing.narrows:
            paths = (*(narrowing.accessible_paths or ()), *(narrowing.writable_paths or ()))
            with refusals_recorded(self.log, call, self.name, paths, self.agent, "nothing was run"):
                most = narrowed(asked, narrowing, GrantChecker(self.ceiling, self.workspace.root))
                asked, grant = most.intersection(asked), most.intersection(grant)
                require_enforceable(self.workspace, grant)
        self._runs[ended := asyncio.Event()] = asked
        return RunGrant(grant, not grant.covers(now), ended)

    def release(self, run: RunGrant) -> None:
        self._runs.pop(run.ended, None)
        run.ended.set()

    def start(self, grant: Grant) -> None:
        """Notes that a run now holds this grant."""
        if not self.held and grant != self.current:
            self.record_files(grant, "replaced")
        if grant not in self.held:
            self.held.append(grant)

    def describe(self, grant: Grant) -> str:
        has_patterns = grant.deny or grant.deny_write
        return describe(grant, self.workspace.files_under(topmost(grant.readable)) if has_patterns else ())

    def record_files(self, grant: Grant, when: events.ListedWhen) -> None:
        """Records which files have entered or left the subagent's grant since the last listing."""
        before, now = self._listed, self.workspace.files_under(topmost(grant.readable))
        self._listed = now = frozenset(filter(grant.may_read, now)) if grant.has_exceptions else now
        added = now if when == "replaced" else now - before
        self.log.write(
            events.GrantListed(
                agent=self.agent, when=when, added=tuple(sorted(added)), removed=tuple(sorted(before - now))
            )
        )


@contextmanager
def refusals_recorded(
    log: Log, call: str, name: str, paths: tuple[str, ...], agent: str | None, outcome: str
) -> Iterator[None]:
    """Records a refused grant, and raises `Refused` with a message that ends in the `outcome`."""
    try:
        yield
    except (Refused, GrantError) as error:
        causes = error.causes if isinstance(error, Refused) else (str(error),)
        log.write(events.GrantRefused(call=call, name=name, causes=causes, paths=paths, agent=agent))
        raise Refused(*causes, outcome=outcome) from None
