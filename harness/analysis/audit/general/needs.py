"""What any group of the audited agents needed, leaving out what a general policy never allows."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from harness.analysis.audit.general.areas import Areas
from harness.analysis.audit.use import Use
from harness.spec import file_kinds
from sandbox.grant import Grant
from sandbox.paths import ancestors


class Needs:
    def __init__(self, uses: Sequence[Use], more: Mapping[Use, Grant]) -> None:
        """`more` is what agents turned out to need beyond what they touched."""
        self.uses, self.areas, self._more = uses, Areas(uses), more
        self.managers = [use for use in uses if use.is_manager]
        self.subagents = [use for use in uses if not use.is_manager]
        testing = [use for use in uses if use.work.runs]
        self.built = self.changed(testing).difference(*(use.work.edited for use in testing))
        """What builds and tests wrote."""

    def more(self, uses: Iterable[Use]) -> Grant:
        return Grant().union(*(_relevant(self._more[use], use) for use in uses if use in self._more))

    def read(self, uses: Sequence[Use]) -> set[str]:
        paths = {path for use in uses for path in (use.work.read | use.maybe_read) - use.work.changed}
        return (paths - self.areas.sensitive).union(self.more(uses).read)

    def changed(self, uses: Sequence[Use]) -> set[str]:
        paths = {path for use in uses for path in use.work.changed_files | use.maybe_written}
        # Unlike Python's tools, JavaScript's may fail if they cannot write their cache.
        paths.update(path for use in uses for path in use.written if "node_modules/." in path)
        paths -= {path for path in paths & self.areas.files if file_kinds.is_release(path)}
        return (paths - self.areas.sensitive).union(self.more(uses).write)

    def tools(self, uses: Sequence[Use]) -> set[str]:
        return set(self.more(uses).tools).union(*(use.tools for use in uses))

    def offered(self, tools: Collection[str], to_manager: bool = False) -> tuple[str, ...]:
        """Those of the tools that subagents, or the manager, can hold, in their usual order."""
        starts = (use.trial.started for use in self.managers)
        known = (tool for each in starts for tool in (each.grant if to_manager else each.ceiling).tools)
        return tuple(tool for tool in dict.fromkeys(known) if tool in tools)

    def hosts(self, uses: Iterable[Use]) -> tuple[str, ...]:
        return tuple(sorted({host for use in uses for host in use.hosts}))

    def fewer_hosts(self, uses: Sequence[Use]) -> tuple[str, ...] | None:
        """None where the policy's own list says as much."""
        return None if self.hosts(uses) == self.hosts(self.uses) else self.hosts(uses)


def _relevant(more: Grant, use: Use) -> Grant:
    """Without write access to what it never changed, which a guess can bring in along with what helped."""
    changed = {each for path in use.written | use.altered for each in (path, *ancestors(path))}
    return more.with_fields(write=[path for path in more.write if path in changed])
