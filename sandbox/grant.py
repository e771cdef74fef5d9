"""What an agent is given: some tools, paths and hosts, and limits on what its commands use."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from enum import IntEnum
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, PositiveInt

from sandbox import gitignore, hostnames
from sandbox.errors import GrantError
from sandbox.gitignore import Patterns
from sandbox.guest import rules
from sandbox.guest.paths import WORKSPACE, ancestors, nearest, parent, relative, within
from sandbox.guest.rules import Rules

MAX_PATH_BYTES = 1024
MAX_NAME_BYTES = 255
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def normalise(path: str) -> str:
    """The workspace path for `docs`, `./docs/` or `/workspace/docs`."""
    if not path.strip():
        raise GrantError("a path is empty; the whole workspace is '.'")
    if not nameable(path) or "\0" in path:
        raise GrantError(f"{path!a} is not a name that can be mounted; grant its folder")
    encoded = os.fsencode(path)
    if len(encoded) > MAX_PATH_BYTES or max(map(len, encoded.split(b"/"))) > MAX_NAME_BYTES:
        raise GrantError(f"'{path[:60]}...' is too long for a path")
    name = relative(posixpath.normpath(posixpath.join(WORKSPACE, path)).replace("//", "/"))
    if name is None:
        raise GrantError(f"'{path}' is outside the workspace")
    return name


def nameable(path: str) -> bool:
    """Whether the path is valid UTF-8. Docker's API would turn any other into the name of another file."""
    return not _SURROGATE.search(path)


def topmost(paths: Iterable[str]) -> list[str]:
    """The paths that lie under no other of them, sorted. They cover the same files."""
    roots = set(paths)
    return sorted(path for path in roots if path == "." or not within(parent(path), roots))


def outermost_first(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: (path != ".", path))


def common(paths: Collection[str], allowed: Collection[str]) -> list[str]:
    """Paths that cover exactly the files that both collections cover."""
    ours, theirs = set(paths), set(allowed)
    inner = (path for path in topmost(theirs) if within(path, ours))
    return list(dict.fromkeys([*(path for path in paths if within(path, theirs)), *inner]))


def _distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))


WorkspacePath = Annotated[str, AfterValidator(normalise)]
Paths = Annotated[tuple[WorkspacePath, ...], AfterValidator(_distinct)]
Hosts = Annotated[
    tuple[Annotated[str, AfterValidator(hostnames.normalise_host)], ...], AfterValidator(_distinct)
]


class Access(IntEnum):
    """What a grant allows on one path. Each level includes those below it."""

    NONE = rules.NONE
    LIST = rules.LIST
    READ = rules.READ
    WRITE = rules.WRITE


class Grant(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    tools: Annotated[tuple[str, ...], AfterValidator(_distinct)] = ()
    read: Paths = ()
    """Files and folders that may be read."""
    write: Paths = ()
    """Files and folders that may be read and changed. They need not exist yet."""
    names: Paths = ()
    """Paths whose files can be listed, with sizes and times, but not opened."""
    excluded: Paths = ()
    """Paths that get nothing from the granted folders above them. An entry at or below one still counts."""
    deny: Annotated[tuple[Patterns, ...], AfterValidator(_distinct)] = ()
    """A policy's lists of .gitignore patterns. What any list matches is out, whatever else is granted."""
    deny_write: Annotated[tuple[Patterns, ...], AfterValidator(_distinct)] = ()
    """The same, but what they match may still be read."""
    hosts: Hosts = ()
    """The hosts that its commands may reach, as `HOST` or `HOST:PORT`."""

    @cached_property
    def readable(self) -> frozenset[str]:
        """The entries that allow reading. Parts of them may be left out, so ask `may_read` about a file."""
        return frozenset(self.read + self.write)

    @cached_property
    def writable(self) -> frozenset[str]:
        return frozenset(self.write)

    @cached_property
    def visible(self) -> frozenset[str]:
        return self.readable.union(self.names)

    @property
    def has_exceptions(self) -> bool:
        """Whether anything may be left out of a granted folder."""
        return bool(self.excluded or self.deny or self.deny_write)

    @cached_property
    def _levels(self) -> dict[str, Access]:
        """The level at each entry, which holds below it as far as the next entry."""
        own = dict.fromkeys(self.names, Access.LIST) | dict.fromkeys(self.read, Access.READ)
        own |= dict.fromkeys(self.write, Access.WRITE)
        levels, excluded = {".": Access.NONE}, set(self.excluded)
        for path in outermost_first(own.keys() | excluded):
            inherited = Access.NONE if path in excluded else levels[nearest(path, levels) or "."]
            levels[path] = max(inherited, own.get(path, Access.NONE))
        return levels

    def _by_entries(self, path: str) -> Access:
        return self._levels[nearest(path, self._levels) or "."]

    @cached_property
    def rules(self) -> Rules:
        deny, deny_write = ([*map(gitignore.sources, each)] for each in (self.deny, self.deny_write))
        return Rules(self._levels, deny, deny_write)

    def access(self, path: str) -> Access:
        return Access(self.rules.level(path))

    def may_list(self, path: str) -> bool:
        return self.access(path) >= Access.LIST

    def may_read(self, path: str) -> bool:
        return self.access(path) >= Access.READ

    def may_write(self, path: str) -> bool:
        return self.access(path) == Access.WRITE

    def may_reach(self, host: str) -> bool:
        return hostnames.allows(self.hosts, host)

    def with_fields(self, **fields: object) -> "Grant":
        """Use this in place of `model_copy`, which would carry over the cached properties."""
        return Grant.model_validate({name: getattr(self, name) for name in Grant.model_fields} | fields)

    def resolved(self, paths: Iterable[str]) -> "Grant":
        """The same grant with no patterns, for a workspace that holds these paths."""
        if not (self.deny or self.deny_write):
            return self
        points = {each for path in (*paths, *self._levels) for each in (path, *ancestors(path))}
        return self.with_fields(**_entries(points, self.access), deny=(), deny_write=())

    def union(self, *others: "Grant") -> "Grant":
        """All that any of them allows, in the fewest paths. Only patterns that they all deny are kept."""
        grants = self, *others
        points = {path for grant in grants for path in grant._levels}
        with_paths = [grant for grant in grants if grant.visible] or [self]
        with_writes = [grant for grant in grants if grant.write] or [Grant()]
        # Without exclusions they are simply joined, since an audit may unite thousands.
        plain = [grant for grant in grants if not grant.excluded]
        joined = {key: tuple(path for each in plain for path in getattr(each, key)) for key in _PATH_KEYS}
        parts = [Grant.model_construct(None, **joined), *(grant for grant in grants if grant.excluded)]
        return Grant.model_validate(
            {
                "tools": [tool for grant in grants for tool in grant.tools],
                **_entries(points, lambda path: max(part._by_entries(path) for part in parts)),
                "deny": _in_all([grant.deny for grant in with_paths]),
                "deny_write": _in_all([grant.deny_write for grant in with_writes]),
                "hosts": [host for grant in grants for host in grant.hosts],
            }
        )

    def intersection(self, other: "Grant") -> "Grant":
        """What both allow. Where nothing is excluded, the entries keep this grant's order."""
        if self.excluded or other.excluded:
            points = self._levels.keys() | other._levels.keys()
            entries = _entries(points, lambda path: min(self._by_entries(path), other._by_entries(path)))
        else:
            write = common(self.write, other.write)
            readable = common(self.read + self.write, other.readable)
            only_written, opened = set(write).difference(self.read), set(readable)
            names = {*common(self.names, other.readable), *common(self.visible, other.names)}
            entries = {
                "read": [path for path in readable if path not in only_written],
                "write": write,
                "names": [path for path in topmost(names) if not within(path, opened)],
            }
        return Grant.model_validate(
            {
                "tools": [tool for tool in self.tools if tool in other.tools],
                **entries,
                "deny": self.deny + other.deny,
                "deny_write": self.deny_write + other.deny_write,
                "hosts": hostnames.common(self.hosts, other.hosts),
            }
        )

    def beyond(self, other: "Grant") -> "Grant":
        """This grant's entries that the other lacks, and the paths that only the other excludes.

        Patterns are tried only on those paths. To compare them file by file, pass `resolved` grants.
        """

        def lacking(entries: Iterable[str], level: Access) -> tuple[str, ...]:
            holes = (path for path in other.excluded if self.access(path) == level)
            return tuple(
                path for path in (*entries, *holes) if other.access(path) < level <= self.access(path)
            )

        return Grant(
            tools=tuple(tool for tool in self.tools if tool not in other.tools),
            read=lacking(self.read, Access.READ),
            write=lacking(self.write, Access.WRITE),
            names=lacking(self.names, Access.LIST),
            hosts=tuple(host for host in self.hosts if not other.may_reach(host)),
        )

    def covers(self, other: "Grant") -> bool:
        return not any(other.beyond(self).model_dump().values())


_PATH_KEYS = {"names": Access.LIST, "read": Access.READ, "write": Access.WRITE}


def _entries(points: Iterable[str], level_at: Callable[[str], Access]) -> dict[str, list[str]]:
    """The fewest entries under which each of these paths has its level."""
    levels, excluded = {".": Access.NONE}, []
    for path in outermost_first(points):
        level, inherited = level_at(path), levels[nearest(path, levels) or "."]
        if level != inherited:
            levels[path] = level
        if level < inherited:
            excluded.append(path)
    lists = {key: sorted(path for path in levels if levels[path] == at) for key, at in _PATH_KEYS.items()}
    return lists | {"excluded": excluded}


def _in_all(lists: list[tuple[Patterns, ...]]) -> list[Patterns]:
    return [patterns for patterns in lists[0] if all(patterns in each for each in lists)]


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    processes: PositiveInt = 512
    """The most processes and threads in one sandbox."""
    memory_mb: PositiveInt = 2048
    """The most memory for all of a sandbox's processes together."""
    tmp_mb: PositiveInt = 256
    """The size of a sandbox's /tmp, and of its /dev/shm."""
    disk_mb: PositiveInt = 1024
    """The most that all the sandboxes on one workspace may add to it."""
    output_kb: PositiveInt = 64
    """How much of a command's stdout, and of its stderr, is kept. The middle is what is cut."""
