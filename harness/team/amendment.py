"""Works out the grant that an amendment gives, or a narrowing for one run."""

from collections.abc import Collection, Iterable

from pydantic import AliasChoices, Field

from harness.base.frozen import Frozen
from harness.team.ceiling import Check
from sandbox import hostnames
from sandbox.errors import GrantError
from sandbox.grant import Grant, outermost_first
from sandbox.paths import within


# These classes have no docstrings, which would become part of the tools' schemas.
class GrantKeys(Frozen):
    tools: list[str] = Field(default_factory=list)
    accessible_paths: list[str] = Field(
        default_factory=list, validation_alias=AliasChoices("accessible_paths", "read")
    )
    writable_paths: list[str] = Field(
        default_factory=list, validation_alias=AliasChoices("writable_paths", "write")
    )
    excluded_paths: list[str] = Field(default_factory=list)
    hosts: list[str] = Field(default_factory=list)


class Narrowing(Frozen):
    tools: list[str] | None = Field(None, description="For this run, only these of its tools.")
    accessible_paths: list[str] | None = Field(None, description="For this run, only these of its paths.")
    writable_paths: list[str] | None = Field(
        None, description="For this run, it may write only these. [] makes the run read-only."
    )

    @property
    def narrows(self) -> bool:
        return (self.tools, self.accessible_paths, self.writable_paths) != (None, None, None)


def amended(grant: Grant, add: GrantKeys, remove: GrantKeys, check: Check) -> tuple[Grant, Grant]:
    """The new grant, and the part of it that `add` names. Raises `Refused`."""
    check.count(*add.model_dump().values(), *remove.model_dump().values())
    check.choices("tool", add.tools, check.ceiling.grant.tools)
    read, write = check.paths(add.accessible_paths, write=False), check.paths(add.writable_paths, write=True)
    added = Grant(tools=tuple(add.tools), read=read, write=write, hosts=check.hosts(add.hosts))
    wider = _joined(grant, added)

    # A removal that matches nothing is refused, since it is likely to be a slip that leaves the access.
    check.causes += [f"It has no tool '{tool[:80]}'." for tool in remove.tools if tool not in grant.tools]
    taken = check.inside([*remove.accessible_paths, *add.excluded_paths], wider.readable)
    locked = check.inside(remove.writable_paths, wider.writable, "writable paths")
    restored = check.each(remove.excluded_paths, lambda named: _excluded(check.spelt(named), grant))
    dropped = check.each(remove.hosts, lambda named: _whole_host(hostnames.normalise_host(named), grant))
    hosts = [host for host in grant.hosts if not hostnames.allows(dropped, host)]
    both = [*set(add.tools).intersection(remove.tools), *set(taken).intersection(read + write + restored)]
    both += [*set(locked).intersection(write), *hostnames.common(added.hosts, dropped)]
    check.causes += [f"'{name}' is both added and removed." for name in sorted(both)]
    check.finish()

    new = grant.with_fields(
        tools=[tool for tool in wider.tools if tool not in remove.tools],
        hosts=[*hosts, *added.hosts],
        excluded=[path for path in grant.excluded if path not in restored],
    )
    # The nearest entry decides, so one call can add a folder and remove a file in it, or the reverse.
    for path in outermost_first({*taken, *locked, *read, *write}):
        new = _without(new, path) if path in taken else _read_only(new, path) if path in locked else new
        new = _joined(
            new, Grant(read=[*{path} & added.readable - added.writable], write=[*{path} & added.writable])
        )
    return new.with_fields(read=[path for path in new.read if path not in new.writable]), added


def narrowed(grant: Grant, narrowing: Narrowing, check: Check) -> Grant:
    """The most that one run may hold, to be intersected with the grant. Raises `Refused`."""

    def held(named: str, write: bool) -> str:
        if not (grant.may_write if write else grant.may_read)(path := check.spelt(named)):
            raise GrantError(f"Its grant does not let it {'write' if write else 'read'} all of '{path}'")
        return path

    tools = grant.tools if narrowing.tools is None else narrowing.tools
    check.count(narrowing.accessible_paths or (), narrowing.writable_paths or ())
    check.causes += [f"It has no tool '{tool[:80]}'." for tool in tools if tool not in grant.tools]
    read: Collection[str] = ["."]
    if narrowing.accessible_paths is not None:
        read = check.each(narrowing.accessible_paths, lambda named: held(named, write=False))
    writers = check.ceiling.writing_tools
    if narrowing.writable_paths is not None:
        write: Collection[str] = check.each(narrowing.writable_paths, lambda named: held(named, write=True))
    else:  # as when it is created, paths are not writable by default without a tool that writes
        write = () if writers.isdisjoint(tools) and not writers.isdisjoint(grant.tools) else read
    if check.causes:
        check.causes.append("A run can only narrow a grant. Use AmendGrant to widen it.")
    check.finish()
    return Grant(tools=tuple(tools), read=tuple(read), write=tuple(write), hosts=grant.hosts)


def _joined(grant: Grant, more: Grant) -> Grant:
    """Unlike a union, this keeps what was left out inside the added folders."""
    return grant.with_fields(
        tools=grant.tools + more.tools, read=grant.read + more.read, write=grant.write + more.write
    )


def _without(grant: Grant, path: str) -> Grant:
    rest = grant.with_fields(read=_outside(grant.read, path), write=_outside(grant.write, path))
    return rest.with_fields(excluded=(*rest.excluded, path)) if rest.may_read(path) else rest


def _read_only(grant: Grant, path: str) -> Grant:
    inner = [entry for entry in grant.write if within(entry, (path,))]
    rest = grant.with_fields(read=(*grant.read, *inner), write=_outside(grant.write, path))
    if not rest.may_write(path):
        return rest
    return rest.with_fields(excluded=(*rest.excluded, path), read=(*rest.read, path))


def _outside(entries: Iterable[str], path: str) -> list[str]:
    return [entry for entry in entries if not within(entry, (path,))]


def _excluded(path: str, grant: Grant) -> str:
    if path not in grant.excluded:
        raise GrantError(f"'{path}' is not one of its excluded paths")
    return path


def _whole_host(host: str, grant: Grant) -> str:
    overlapping = [each for each in grant.hosts if hostnames.common([each], [host])]
    if not overlapping:
        raise GrantError(f"It has no host '{host}'")
    if wider := [each for each in overlapping if not hostnames.allows([host], each)]:
        raise GrantError(f"'{host}' is part of '{wider[0]}', which can only be removed whole")
    return host
