"""A policy's rule: the most that one agent may hold, as tools, hosts, paths and .gitignore patterns."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile
from typing import Annotated, Self

from pydantic import AfterValidator, WithJsonSchema

from harness.base.frozen import Frozen
from harness.spec.scenario import ONE_OR_MORE
from sandbox import gitignore
from sandbox.gitignore import Patterns
from sandbox.grant import Grant, Hosts, normalise, outermost_first, topmost
from sandbox.paths import WORKSPACE, ancestors, parent, within


def is_pattern(entry: str) -> bool:
    """Any other entry is a path from the top of the workspace, even with brackets, as in app/[id]."""
    return entry.startswith("!") or "*" in entry or "?" in entry


def entry_for(path: str) -> str:
    """The entry that stands for exactly this path."""
    return gitignore.for_path(path) if is_pattern(path) else path


def _entry(text: str) -> str:
    if is_pattern(text) or text.startswith("/!"):
        return gitignore.checked(text)
    return entry_for(normalise(text if text.startswith(WORKSPACE) else re.sub("^/(?=.)", "", text)))


Entries = Annotated[
    tuple[Annotated[str, AfterValidator(_entry)], ...],
    ONE_OR_MORE,
    WithJsonSchema({"type": ["array", "string"], "items": {"type": ["string", "number"]}}),
]


class Rule(Frozen):
    """The most that an agent may hold. A key that is left out sets no limit. An empty list allows nothing."""

    tools: Annotated[tuple[str, ...], ONE_OR_MORE] | None = None
    """The tools that it may hold."""
    read: Entries | None = None
    """The files, folders and patterns that it may read. What `!` leaves out cannot be written either."""
    write: Entries | None = None
    """Those that it may write, and so also read. By default, those of `read`."""
    names: Entries = ()
    """Folders outside `read` that it may still list. Their files cannot be opened."""
    hosts: Annotated[Hosts, ONE_OR_MORE] | None = None
    """The hosts that it may reach."""

    @property
    def entries(self) -> tuple[str, ...]:
        return (*(self.read or ()), *(self.write or ()), *self.names)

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
        if unlisted := _exceptions(self.names):
            hidden.append((*unlisted, *(gitignore.negated(_pattern(each)) for each in _wanted(read + write))))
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


def _wanted(entries: Iterable[str]) -> Iterator[str]:
    return (entry for entry in entries if not entry.startswith("!"))


def _is_path(entry: str) -> bool:
    return not (is_pattern(entry) or entry.startswith("/"))


def _pattern(entry: str) -> str:
    return gitignore.for_path(entry) if _is_path(entry) else entry


def _exceptions(entries: Iterable[str]) -> Patterns:
    """The patterns of what a list leaves out with `!`, and does not take back later."""
    tail = dropwhile(lambda entry: not entry.startswith("!"), entries)
    return tuple(gitignore.negated(_pattern(entry)) for entry in tail)


def _paths(entries: Iterable[str], grant: Grant, files: Collection[str]) -> tuple[str, ...]:
    """The paths that a list names or matches, before its exceptions."""
    paths, patterns = [], []
    for entry in _wanted(entries):
        if _is_path(entry):
            paths.append(entry)
        elif re.fullmatch(r"/?(\*\*/)?\*\*?", entry):
            paths.append(".")
        else:  # `src/**` is taken as the folder, so that new files can be made in it
            patterns.append(re.sub(r"^/?(.+?)(/\*\*)?/\*\*?$", r"/\1/", entry))
    if not patterns:
        return tuple(paths)
    others = {*grant.visible, *(folder for path in (*files, *grant.visible) for folder in ancestors(path))}
    found = [file for file in files if gitignore.matches(tuple(patterns), file, is_file=True)]
    found += [path for path in others if path not in files and gitignore.matches(tuple(patterns), path)]
    return (*paths, *topmost(found))
