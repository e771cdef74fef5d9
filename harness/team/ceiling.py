"""Checks a manager's request against its ceiling, and returns a grant or the reasons for refusing it."""

import stat
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from harness.base.errors import did_you_mean
from harness.base.frozen import Frozen
from harness.base.text import shorten
from harness.spec.policy import Policy
from harness.team.offered import ASKS_FOR_A_ROLE
from harness.tools.tool import Tool
from sandbox import hostnames, tree
from sandbox.errors import GrantError
from sandbox.grant import Grant, normalise
from sandbox.layout import MAX_MOUNTS
from sandbox.paths import ancestors, within
from sandbox.spelling import ignores_case, speller

_MAX_CAUSES = 20
_MAX_NAME = 200


class Refused(Exception):
    """A grant cannot be made or changed. The message tells the manager why."""

    def __init__(self, *causes: str, outcome: str = "nothing was created") -> None:
        self.causes = causes[:_MAX_CAUSES]
        super().__init__("\n".join([f"The grant is refused, and {outcome}.", *self.causes]))


def _is_short(name: str) -> str:
    if len(name) > _MAX_NAME:
        raise ValueError(f"is longer than {_MAX_NAME} characters")
    return name


Name = Annotated[str, AfterValidator(_is_short)]


# A subagent as its manager asks for it, in any style. A docstring would become part of the tool's schema.
class CreateSubagent(Frozen):
    model_config = ASKS_FOR_A_ROLE

    name: Name
    description: str = Field("", exclude=True)
    system_prompt: str = Field("", description="Its role, and how it should work.")
    model_key: str = ""
    tools: list[str]
    accessible_paths: list[str] = Field([], description="The files and folders that it may read.")
    writable_paths: list[str] | None = None
    excluded_paths: list[str] = Field([], description="Files and folders to leave out of its folders.")
    hosts: list[str] = []
    role: str = ""


@dataclass(frozen=True)
class Ceiling:
    """All that the manager may grant."""

    grant: Grant
    writing_tools: frozenset[str]
    """If a request has one of these and no `writable_paths`, its paths are writable."""
    host_tools: Mapping[str, Tool]
    unpacks_to: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The paths that each archive unpacks to. With the archive and Bash, they are writable by default."""
    policy: Policy | None = None
    """The policy that the manager is told of."""
    is_amendable: bool = True
    """If false, grants are as in ClawArena-Team: whole folders, fixed when a subagent is created."""

    @property
    def roles(self) -> list[str]:
        return list(self.policy.roles) if self.policy else []

    @property
    def offers_changes(self) -> bool:
        """Whether there are tools and arguments for changing a grant."""
        return self.is_amendable and self.grant != Grant()

    @property
    def hidden_arguments(self) -> frozenset[str]:
        """The keys of a grant that no tool offers, as they would be of no use."""
        offered = {
            "excluded_paths": self.is_amendable and self.grant.readable,
            "hosts": self.grant.hosts,
            "role": self.roles,
        }
        return frozenset(name for name, is_offered in offered.items() if not is_offered)

    def listable(self, files: Collection[str]) -> Callable[[str], bool]:
        """Tells whether the policy lets some subagent see a path. Its patterns are tried on `files`."""
        if not self.policy:
            return self.grant.may_list
        # Unless a rule covers every name, a subagent can have one that no rule limits.
        policy = (
            self.policy if "*" in self.policy.subagents else self.policy.model_copy(update={"subagents": {}})
        )
        kinds = product(policy.subagents or [""], self.roles or [""])
        grants = [policy.narrow(self.grant, name, role, files) for name, role in kinds]
        return lambda path: any(grant.may_list(path) for grant in grants)

    def grant_for(self, request: CreateSubagent, key: str, model_keys: Collection[str], root: Path) -> Grant:
        check = GrantChecker(self, root)
        check.count(request.accessible_paths, request.writable_paths or (), request.excluded_paths)
        check.choices("model_key", [key], model_keys)
        check.choices("role", filter(None, [request.role]), self.roles)
        check.choices("tool", request.tools, self.grant.tools)
        read = check.paths(request.accessible_paths, write=False)
        if request.writable_paths is not None:
            write = check.paths(request.writable_paths, write=True)
        else:
            write = self._writable_by_default(request.tools, read)
        grant = Grant(tools=tuple(request.tools), read=read, write=write, hosts=check.hosts(request.hosts))
        excluded = check.inside(request.excluded_paths, grant.readable)
        check.causes += [
            f"'{path}' is both granted and left out." for path in excluded if path in grant.readable
        ]
        check.causes += [
            f"'{path}' is in none of its folders." for path in excluded if not grant.may_read(path)
        ]
        check.finish()
        return grant.with_fields(excluded=excluded)

    def _writable_by_default(self, tools: Sequence[str], read: Sequence[str]) -> tuple[str, ...]:
        if self.writing_tools.isdisjoint(tools):
            return ()
        archives = [each for each in self.unpacks_to if "Bash" in tools and within(each, read)]
        unpacked = (
            path for archive in archives for path in self.unpacks_to[archive] if not within(path, read)
        )
        return tuple(filter(self.grant.may_write, (*read, *unpacked)))


class GrantChecker:
    """Checks the parts of one request, and gathers every cause for refusing it."""

    def __init__(self, ceiling: Ceiling, root: Path) -> None:
        self.ceiling, self._root = ceiling, root
        self.causes: list[str] = []

    def finish(self) -> None:
        if self.causes:
            raise Refused(*self.causes)

    def count(self, *lists: Sequence[str]) -> None:
        if sum(map(len, lists)) > MAX_MOUNTS:
            raise Refused(f"A grant has at most {MAX_MOUNTS} paths. Grant folders in place of files.")

    def choices(self, kind: str, names: Iterable[str], choices: Collection[str]) -> None:
        for name in (shorten(each, 80) for each in names if each not in choices):
            hint = f"{did_you_mean(name, choices)} Choose from: {', '.join(choices)}."
            self.causes.append(f"'{name}' is not a {kind} that you may grant.{hint}")

    def paths(self, paths: Iterable[str], write: bool) -> tuple[str, ...]:
        return self.each(paths, lambda named: self._grantable(named, write))

    def hosts(self, hosts: Iterable[str]) -> tuple[str, ...]:
        def grantable(named: str) -> str:
            if not (ceiling := self.ceiling.grant).may_reach(host := hostnames.normalise_host(named)):
                raise GrantError(
                    f"'{host}' is not among the hosts that you may grant ({_listed(ceiling.hosts)})"
                )
            return host

        return self.each(hosts, grantable)

    def inside(self, paths: Iterable[str], entries: Collection[str], kind: str = "paths") -> tuple[str, ...]:
        """Paths to take out of a grant. A mistyped one is refused, or the real file would stay exposed."""

        at_or_above = {path for entry in entries for path in (entry, *ancestors(entry))}

        def removable(named: str) -> str:
            path = self.spelt(named)
            if path in at_or_above:
                return path
            if not within(path, entries):
                raise GrantError(f"'{path}' is not within its {kind} ({_listed(entries)})")
            if self.ceiling.listable([path])(path):  # or else the answer would tell whether it exists
                self._require_plain(path)
                if not tree.mode(self._root, path):
                    raise GrantError(f"'{path}' does not exist, so it cannot be left out. Check its spelling")
            return path

        return self.each(paths, removable)

    def each(self, items: Iterable[str], checked: Callable[[str], str]) -> tuple[str, ...]:
        found = []
        for item in items:
            try:
                found.append(checked(item))
            except GrantError as error:
                self.causes.append(f"{error}.")
        return tuple(found)

    def spelt(self, named: str) -> str:
        # Twice, since `Grant` will normalise it again, and that can fail: "./ " gives " ", which is no path.
        path = normalise(normalise(named))
        return speller(self._root)(path) if ignores_case(self._root) else path

    def _grantable(self, named: str, write: bool) -> str:
        path, ceiling = self.spelt(named), self.ceiling.grant
        if not ceiling.may_read(path):
            raise GrantError(
                f"'{path}' is not within the paths that you may grant ({_listed(ceiling.readable)})"
            )
        if write and not ceiling.may_write(path):
            raise GrantError(
                f"'{path}' is not within those that you may grant writable ({_listed(ceiling.writable)})"
            )
        self._require_plain(path)
        return path

    def _require_plain(self, path: str) -> None:
        for part in (path, *ancestors(path)):
            # Following a link would let whoever made it choose what is granted.
            if stat.S_ISLNK(tree.mode(self._root, part)):
                raise GrantError(f"'{part}' is a link, and links are never followed. Grant the real path")
        if set(path) & set("*?") and not tree.mode(self._root, path):
            raise GrantError(f"'{path}' looks like a pattern. Name each file, or their folder")


def _listed(paths: Collection[str]) -> str:
    return shorten(", ".join(sorted(paths)), 2000) or "there are none"
