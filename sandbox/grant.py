"""What an agent is given: some tools, some paths, and limits on what its commands use."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, PositiveInt

from sandbox.errors import GrantError
from sandbox.guest.paths import WORKSPACE, parent, relative, within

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


def _common(paths: Collection[str], allowed: Collection[str]) -> list[str]:
    """Paths that cover exactly the files that both collections cover."""
    ours, theirs = set(paths), set(allowed)
    inner = (path for path in topmost(theirs) if within(path, ours))
    return list(dict.fromkeys([*(path for path in paths if within(path, theirs)), *inner]))


def _distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))


WorkspacePath = Annotated[str, AfterValidator(normalise)]
Paths = Annotated[tuple[WorkspacePath, ...], AfterValidator(_distinct)]


class Grant(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    tools: Annotated[tuple[str, ...], AfterValidator(_distinct)] = ()
    read: Paths = ()
    """Files and folders that may be read."""
    write: Paths = ()
    """Files and folders that may be read and changed. They need not exist yet."""
    names: Paths = ()
    """Paths whose files can be listed, with sizes and times, but not opened."""

    @cached_property
    def readable(self) -> frozenset[str]:
        return frozenset(self.read + self.write)

    @cached_property
    def writable(self) -> frozenset[str]:
        return frozenset(self.write)

    @cached_property
    def visible(self) -> frozenset[str]:
        return self.readable.union(self.names)

    def may_list(self, path: str) -> bool:
        return within(path, self.visible)

    def may_read(self, path: str) -> bool:
        return within(path, self.readable)

    def may_write(self, path: str) -> bool:
        return within(path, self.writable)

    def union(self, *others: "Grant") -> "Grant":
        """All that any of them allows, in the fewest paths."""
        grants = self, *others
        write = topmost(path for grant in grants for path in grant.write)
        readable = {path for grant in grants for path in grant.readable}
        names = topmost(path for grant in grants for path in grant.names)
        return Grant(
            tools=tuple(tool for grant in grants for tool in grant.tools),
            read=tuple(sorted(set(topmost(readable)) - set(write))),
            write=tuple(write),
            names=tuple(path for path in names if not within(path, readable)),
        )

    def intersection(self, other: "Grant") -> "Grant":
        """What both allow, in this grant's order."""
        write, readable = _common(self.write, other.write), _common(self.read + self.write, other.readable)
        only_written = set(write).difference(self.read)
        names = {*_common(self.names, other.readable), *_common(self.visible, other.names)}
        opened = set(readable)
        return Grant(
            tools=tuple(tool for tool in self.tools if tool in other.tools),
            read=tuple(path for path in readable if path not in only_written),
            write=tuple(write),
            names=tuple(path for path in topmost(names) if not within(path, opened)),
        )

    def beyond(self, other: "Grant") -> "Grant":
        """The entries of this grant that the other does not wholly allow."""
        return Grant(
            tools=tuple(tool for tool in self.tools if tool not in other.tools),
            read=tuple(path for path in self.read if not other.may_read(path)),
            write=tuple(path for path in self.write if not other.may_write(path)),
            names=tuple(path for path in self.names if not other.may_list(path)),
        )

    def covers(self, other: "Grant") -> bool:
        return not any(other.beyond(self).model_dump().values())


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
