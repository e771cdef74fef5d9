"""Works out the grant that an amendment gives, or a narrowing for one run."""

from collections.abc import Collection

from pydantic import AliasChoices, Field

from harness.base.frozen import Frozen
from harness.team.ceiling import Ceiling, GrantChecker
from sandbox import hostnames
from sandbox.errors import GrantError
from sandbox.grant import Grant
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


def amended(grant: Grant, add: GrantKeys, remove: GrantKeys, check: GrantChecker) -> tuple[Grant, Grant]:
    """The new grant, and the part of it that `add` names. Raises `Refused`."""
    check.count(*add.model_dump().values(), *remove.model_dump().values())
    check.choices("tool", add.tools, check.ceiling.grant.tools)
    read, write = check.paths(add.accessible_paths, write=False), check.paths(add.writable_paths, write=True)
    added = Grant(tools=tuple(add.tools), read=read, write=write, hosts=check.hosts(add.hosts))

    # A removal that matches nothing is refused, since it is likely to be a slip that leaves the access.
    check.causes += _not_held(remove.tools, grant)
    taken = check.inside([*remove.accessible_paths, *add.excluded_paths], grant.readable | added.readable)
    locked = check.inside(remove.writable_paths, grant.writable | added.writable, "writable paths")
    restored = check.each(remove.excluded_paths, lambda named: _excluded(check.spelt(named), grant))
    dropped = check.each(remove.hosts, lambda named: _whole_host(hostnames.normalise_host(named), grant))
    hosts = [host for host in grant.hosts if not hostnames.allows(dropped, host)]
    both = [*set(add.tools).intersection(remove.tools), *set(taken).intersection(read + write + restored)]
    both += [*set(locked).intersection(write), *hostnames.common(added.hosts, dropped)]
    check.causes += [f"'{name}' is both added and removed." for name in sorted(both)]
    check.finish()

    # The nearest entry decides, so one call can add a folder and remove a file in it, or the reverse.
    gone, unwritable = set(taken), {*taken, *locked}
    write = (*(path for path in grant.write if not within(path, unwritable)), *write)
    read = (*(path for path in grant.read + grant.write if not within(path, gone)), *read)
    new = Grant(
        tools=tuple(tool for tool in grant.tools + added.tools if tool not in remove.tools),
        read=tuple(path for path in read if path not in write),
        write=write,
        excluded=tuple(path for path in grant.excluded if path not in restored),
        hosts=(*hosts, *added.hosts),
    )
    new = new.with_fields(excluded=(*new.excluded, *filter(new.may_read, taken)))
    holes = tuple(filter(new.may_write, locked))
    return new.with_fields(excluded=new.excluded + holes, read=new.read + holes), added


def narrowed(grant: Grant, narrowing: Narrowing, check: GrantChecker) -> Grant:
    """The most that one run may hold, to be intersected with the grant. Raises `Refused`."""

    def held(named: str, write: bool) -> str:
        if not (grant.may_write if write else grant.may_read)(path := check.spelt(named)):
            raise GrantError(f"Its grant does not let it {'write' if write else 'read'} all of '{path}'")
        return path

    tools = grant.tools if narrowing.tools is None else narrowing.tools
    check.count(narrowing.accessible_paths or (), narrowing.writable_paths or ())
    check.causes += _not_held(tools, grant)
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


def hidden_narrowing(ceiling: Ceiling) -> frozenset[str]:
    """The arguments that narrow a run, if the trial does not offer them."""
    return frozenset(() if ceiling.offers_changes else Narrowing.model_fields)


def _not_held(tools: Collection[str], grant: Grant) -> list[str]:
    return [f"It has no tool '{tool[:80]}'." for tool in tools if tool not in grant.tools]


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
