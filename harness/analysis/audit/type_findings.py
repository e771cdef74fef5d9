"""Findings for the user's own agent. Its grants go by type, so each is about a type, over all runs."""

from collections.abc import Iterable, Iterator, Sequence

from harness.analysis.audit.findings import Finding, finding, of_grant
from harness.analysis.audit.minimal import union
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.base.text import count, some
from harness.record.trial_record import TrialRecord
from sandbox import hostnames
from sandbox.grant import topmost
from sandbox.paths import ancestors, within


def unused(uses: Iterable[Use]) -> Iterator[Finding]:
    """What was granted to a type, and used by none of its subagents."""
    for group in grouped(uses, lambda use: (use.trial.planned.scenario, use.name, use.is_manager)).values():
        yield from _unused(group)


def _unused(uses: Sequence[Use]) -> Iterator[Finding]:
    first, held = uses[0], union(use.grant for use in uses)
    changed = {path for use in uses for path in use.written | use.maybe_written | use.altered}
    if idle := [root for root in held.write if not any(within(path, (root,)) for path in changed)]:
        found = of_grant(
            "write-unused", first, "could write, and never did. A policy can make read-only", idle
        )
        anywhere = {"message": "could write, and never did. A policy can make it read-only"}
        yield found.model_copy(update=anywhere) if idle == ["."] else found
    reached = {host for use in uses for host in use.work.hosts}
    if hosts := [host for host in held.hosts if not hostnames.common([host], reached)]:
        yield of_grant("hosts-unused", first, f"could reach {some(hosts)}, and never did")
    if tools := [tool for tool in held.tools if not any(tool in use.tools for use in uses)]:
        yield of_grant("tools-unused", first, f"never used {', '.join(tools)}")
    exposed = {path for use in uses if not use.is_manager for path in use.facts.exposed}
    if files := exposed.difference(*(use.read | use.written | use.maybe_read for use in uses)):
        message = f"never touched {len(files):,} of {count(len(exposed), 'file')}. A policy can leave out"
        yield of_grant("paths-untouched", first, message, _by_folder(files, exposed - files))


def _by_folder(files: set[str], touched: set[str]) -> list[str]:
    """A folder stands for its files if none of them was touched."""
    in_use = {".", *(folder for file in touched for folder in ancestors(file))}
    return list(topmost({path for file in files for path in (file, *ancestors(file))} - in_use))


def merged(found: Iterable[Finding], trials: Iterable[TrialRecord]) -> Iterator[Finding]:
    """Joins the findings that differ only in which subagent of a type they are about, and in their paths."""
    by_id = {(str(trial.run), trial.planned.id): trial for trial in trials}
    alike = grouped(found, lambda each: (each.kind, each.level, each.scenario, each.agent, each.what))
    for first, *others in alike.values():
        paths = set(first.paths).union(*(each.paths for each in others))
        if len(paths) == len(first.paths) or first.message == first.what:
            yield first.model_copy(update={"paths": tuple(sorted(paths))})
        else:
            trial = by_id[first.run, first.trial]
            joined = finding(first.kind, trial, first.agent, first.round, first.call, first.what, paths)
            yield joined.model_copy(update={"level": first.level})
