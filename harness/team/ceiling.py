"""Checks a manager's request against its ceiling, and returns a grant or the reasons for refusing it."""

import stat
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from harness.base.errors import did_you_mean
from harness.base.frozen import Frozen
from harness.base.text import shorten
from harness.tools.tool import Tool
from sandbox import tree
from sandbox.errors import GrantError
from sandbox.grant import Grant, normalise
from sandbox.layout import MAX_MOUNTS
from sandbox.paths import ancestors, within
from sandbox.spelling import ignores_case, speller

_MAX_CAUSES = 20
_MAX_NAME = 200


class Refused(Exception):
    """A subagent cannot be created. The message tells the manager why."""

    def __init__(self, *causes: str) -> None:
        self.causes = causes[:_MAX_CAUSES]
        super().__init__("\n".join(["The grant is refused, and nothing was created.", *self.causes]))


def _is_short(name: str) -> str:
    if len(name) > _MAX_NAME:
        raise ValueError(f"is longer than {_MAX_NAME} characters")
    return name


Name = Annotated[str, AfterValidator(_is_short)]


# A subagent as its manager asks for it, in any style. A docstring would become part of the tool's schema.
class CreateSubagent(Frozen):
    name: Name
    description: str = Field("", exclude=True)
    system_prompt: str = Field("", description="Its role, and how it should work.")
    model_key: str = ""
    tools: list[str]
    accessible_paths: list[str] = Field([], description="The files and folders that it may read.")
    writable_paths: list[str] | None = None


@dataclass(frozen=True)
class Ceiling:
    """All that the manager may grant."""

    grant: Grant
    writing_tools: frozenset[str]
    """If a request has one of these and no `writable_paths`, its paths are writable."""
    host_tools: Mapping[str, Tool]
    unpacks_to: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The paths that each archive unpacks to. With the archive and Bash, they are writable by default."""

    def grant_for(self, request: CreateSubagent, key: str, model_keys: Collection[str], root: Path) -> Grant:
        if len(request.accessible_paths) + len(request.writable_paths or ()) > MAX_MOUNTS:
            raise Refused(f"A grant has at most {MAX_MOUNTS} paths. Grant folders in place of files.")
        tools = self.grant.tools
        causes = [] if key in model_keys else [_unknown("model_key", key, model_keys)]
        causes += [_unknown("tool", tool, tools) for tool in request.tools if tool not in tools]

        def allowed(paths: Sequence[str], write: bool) -> tuple[str, ...]:
            found = []
            for path in paths:
                try:
                    found.append(_allowed_path(path, self.grant, root, write))
                except GrantError as error:
                    causes.append(f"{error}.")
            return tuple(found)

        read = allowed(request.accessible_paths, write=False)
        if request.writable_paths is not None:
            write = allowed(request.writable_paths, write=True)
        else:
            write = self._writable_by_default(request.tools, read)
        if causes:
            raise Refused(*causes)
        return Grant(tools=tuple(request.tools), read=read, write=write)

    def _writable_by_default(self, tools: Sequence[str], read: Sequence[str]) -> tuple[str, ...]:
        if self.writing_tools.isdisjoint(tools):
            return ()
        archives = [each for each in self.unpacks_to if "Bash" in tools and within(each, read)]
        unpacked = (
            path for archive in archives for path in self.unpacks_to[archive] if not within(path, read)
        )
        return tuple(filter(self.grant.may_write, (*read, *unpacked)))


def _unknown(kind: str, name: str, choices: Collection[str]) -> str:
    name = shorten(name, 80)
    hint = f"{did_you_mean(name, choices)} Choose from: {', '.join(choices)}."
    return f"'{name}' is not a {kind} that you may grant.{hint}"


def _allowed_path(named: str, ceiling: Grant, root: Path, write: bool) -> str:
    path = normalise(normalise(named))  # twice, as `Grant` will do it again: "./ " gives " ", then an error
    if ignores_case(root):
        path = speller(root)(path)
    if not ceiling.may_read(path):
        raise GrantError(f"'{path}' is not within the paths that you may grant ({_listed(ceiling.readable)})")
    if write and not ceiling.may_write(path):
        raise GrantError(
            f"'{path}' is not within those that you may grant writable ({_listed(ceiling.writable)})"
        )
    for part in (path, *ancestors(path)):
        # Following a link would let whoever made it choose what is granted.
        if stat.S_ISLNK(tree.mode(root, part)):
            raise GrantError(f"'{part}' is a link, and links are never followed. Grant the real path")
    if set(path) & set("*?") and not tree.mode(root, path):
        raise GrantError(f"'{path}' looks like a pattern. Name each file, or their folder")
    return path


def _listed(paths: Collection[str]) -> str:
    return shorten(", ".join(sorted(paths)), 2000) or "there are none"
