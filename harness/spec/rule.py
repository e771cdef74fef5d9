"""A policy's rule: the most that one agent may hold, as tools, hosts, paths and .gitignore patterns."""

from collections.abc import Collection, Iterable
from itertools import dropwhile
from typing import Annotated, Self

from pydantic import AfterValidator

from harness.base.frozen import Frozen
from harness.spec.policy_entries import (
    as_path,
    as_pattern,
    entry_for,
    is_pattern,
    read_entry,
    spellings,
    wanted,
)
from harness.spec.scenario import LIST_SCHEMA, ONE_OR_MORE
from sandbox import gitignore
from sandbox.gitignore import Patterns
from sandbox.grant import Grant, Hosts, outermost_first, topmost
from sandbox.paths import ancestors, parent, within

Entries = Annotated[tuple[Annotated[str, AfterValidator(read_entry)], ...], ONE_OR_MORE, LIST_SCHEMA]


class Rule(Frozen):
    """The most that an agent may hold. A key that is left out sets no limit. An empty list allows nothing."""

    tools: Annotated[tuple[str, ...], ONE_OR_MORE] | None = None
    """The tools that it may hold."""
    read: Entries | None = None
    """The files, folders and patterns that it may read. What `!` leaves out cannot be written either."""
    write: Entries | None = None
    """Those that it may write, and so also read. By default, those of `read`. `!` makes a part read-only."""
    names: Entries = ()
    """Folders outside `read` that it may still list. Their files cannot be opened."""
    hosts: Annotated[Hosts, ONE_OR_MORE] | None = None
    """The hosts that it may reach."""

    @property
    def entries(self) -> tuple[str, ...]:
        return (*(self.read or ()), *(self.write or ()), *self.names)

    @property
    def has_patterns(self) -> bool:
        return any(map(is_pattern, self.entries))

    @property
    def needs_files(self) -> bool:
        """Whether `narrow` has a wildcard to try on the files. A `!` entry stays a pattern, so needs none."""
        return not all(map(as_path, wanted(self.entries)))

    @classmethod
    def of(cls, grant: Grant) -> Self:
        """The shortest rule that allows what this grant's entries do. Its denied patterns are left out."""
        grant = grant.union().with_fields(deny=(), deny_write=())
        read, write = [], []
        for path in outermost_first({*grant.readable, *grant.excluded}):
            above = None if path == "." else parent(path)
            could_read, could_write = (
                bool(above and may(above)) for may in (grant.may_read, grant.may_write)
            )
            left_out = gitignore.negated(gitignore.for_path(path))
            if not grant.may_read(path):
                read += [left_out] if could_read else []
            elif not could_read and (within(path, grant.excluded) or not grant.may_write(path)):
                read.append(entry_for(path))
            if grant.may_write(path) != could_write:
                write.append(left_out if could_write else entry_for(path))
        names = tuple(map(entry_for, grant.names))
        return cls(tools=grant.tools, read=tuple(read), write=tuple(write), names=names, hosts=grant.hosts)

    def narrow(self, grant: Grant, files: Collection[str] = ()) -> Grant:
        """The part of the grant that this allows. Patterns are tried on `files`, and on the grant's paths."""
        read = (".",) if self.read is None else self.read
        write = read if self.write is None else self.write
        allowed = Grant.model_construct(
            tools=grant.tools if self.tools is None else self.tools,
            read=_paths(read, grant, files),
            write=_paths(write, grant, files),
            names=_paths(self.names, grant, files),
            hosts=grant.hosts if self.hosts is None else self.hosts,
        )
        hidden = [_exceptions(read)]
        # A name is hidden with the contents, so an exception among the names only costs what they gave.
        hidden.append(_exceptions((*self.names, *wanted(read + write))))
        return denying(grant.intersection(allowed), hidden, [_exceptions(self.write or ())])


def denying(grant: Grant, deny: Iterable[Patterns], deny_write: Iterable[Patterns] = ()) -> Grant:
    """Adds denied patterns to a grant, and takes out the entries that they wholly cover."""
    deny, deny_write = tuple(filter(None, deny)), tuple(filter(None, deny_write))
    if not (deny or deny_write):
        return grant

    def spared(paths: Iterable[str], lists: Iterable[Patterns]) -> list[str]:
        whole = [patterns for patterns in lists if not any(each.startswith("!") for each in patterns)]
        return [path for path in paths if not any(gitignore.matches(each, path) for each in whole)]

    write = spared(grant.write, deny + deny_write)
    return grant.with_fields(
        read=spared([*grant.read, *(path for path in grant.write if path not in write)], deny),
        write=write,
        names=spared(grant.names, deny),
        deny=grant.deny + deny,
        deny_write=grant.deny_write + deny_write,
    )


def _exceptions(entries: Iterable[str]) -> Patterns:
    """The patterns of what a list leaves out with `!`. The last entry that matches a path decides."""
    patterns: list[str] = []
    for entry in dropwhile(lambda entry: not entry.startswith("!"), entries):
        if entry.startswith("!"):
            patterns += spellings([entry[1:]])
        else:  # it takes back all that is under it, and does so inside a folder that was left out
            pattern = as_pattern(entry)
            pattern = pattern if "/" in pattern[:-1] else f"**/{pattern}"
            patterns += [f"!{pattern}", f"!{pattern.removesuffix('/')}/**"]
    return tuple(patterns)


def _paths(entries: Iterable[str], grant: Grant, files: Collection[str]) -> tuple[str, ...]:
    """The paths that a list names or matches, before its exceptions."""
    named = {entry: as_path(entry) for entry in wanted(entries)}
    paths = tuple(filter(None, named.values()))
    patterns = tuple(as_pattern(entry) for entry, path in named.items() if not path)
    if not patterns:
        return paths
    files = frozenset(files)
    others = {*grant.visible, *(folder for path in (*files, *grant.visible) for folder in ancestors(path))}
    found = [file for file in files if gitignore.matches(patterns, file, is_file=True)]
    found += [path for path in others if path not in files and gitignore.matches(patterns, path)]
    return (*paths, *topmost(found))
