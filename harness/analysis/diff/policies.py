"""What a policy's new version allows beyond the old one. Each rule is compared with its own old self."""

from collections.abc import Iterator, Sequence

from harness.analysis.diff.globs import name_includes, names_overlap
from harness.analysis.diff.path_lists import newly_allowed, no_longer_denied
from harness.analysis.diff.result import Change
from harness.spec.policy import Policy
from harness.spec.policy_entries import wanted
from harness.spec.rule import Rule
from sandbox import hostnames

_NO_LIMIT = Rule()


def widenings(old: Policy, new: Policy) -> Iterator[Change]:
    for key in ("deny", "deny_write"):
        yield from _denied(key, old, new)
    yield from _hosts("hosts", old.hosts, new.hosts)
    yield from of_rule("manager", old.manager or _NO_LIMIT, new.manager or _NO_LIMIT)
    yield from of_rule("ceiling", old.ceiling, new.ceiling)
    yield from _roles(old, new)
    yield from _by_name(old, new)
    yield from _accepted(old, new)
    for leak in (each for each in new.known_leaks if each not in old.known_leaks):
        yield Change("known_leaks", "setting", leak, f"accepts {leak}")


def of_rule(where: str, old: Rule, new: Rule) -> Iterator[Change]:
    if old == new:
        return
    if old.tools is not None and new.tools is None:
        yield _removed(f"{where}.tools")
    elif old.tools is not None:
        added = (tool for tool in new.tools or () if tool not in old.tools)
        yield from (Change(f"{where}.tools", "tool", tool, f"adds {tool}") for tool in added)
    (could_write, could_read), (writes, reads) = _paths(old), _paths(new)
    for key, before, after in (("write", could_write, writes), ("read", could_read, reads)):
        changes = list(_allowed(f"{where}.{key}", before, after, getattr(new, key) or ()))
        if getattr(new, key) is not None:
            yield from changes
        elif getattr(old, key) is not None and any(newly_allowed(before, after)):
            yield _removed(
                f"{where}.{key}", "all of `read` is writable" if key == "write" and new.read else ""
            )
    yield from _allowed(f"{where}.names", (*old.names, *could_read), (*new.names, *reads), new.names)
    yield from _hosts(f"{where}.hosts", old.hosts, new.hosts)


def _paths(rule: Rule) -> tuple[Sequence[str], Sequence[str]]:
    """The entries of what may be written, and of what may be read."""
    read = (".",) if rule.read is None else rule.read
    return (read, read) if rule.write is None else (rule.write, (*wanted(rule.write), *read))


def _allowed(where: str, old: Sequence[str], new: Sequence[str], own: Sequence[str]) -> Iterator[Change]:
    """`own` are the entries under this key. The others of `new` are reported under theirs."""
    had, has = set(old), set(own)
    for entry, exception in newly_allowed(old, new):
        if exception and (entry in has or where.endswith(".read")):
            of = "" if entry in had else f" of {entry}"
            yield Change(where, "path", exception[1:], f"no longer leaves {exception[1:]} out{of}")
        elif entry in has:
            yield Change(where, "path", entry, f"adds {entry}")


def _removed(where: str, result: str = "") -> Change:
    return Change(where, "limit", where, f"is removed, so {result or 'it sets no limit'}")


def _hosts(where: str, old: Sequence[str] | None, new: Sequence[str] | None) -> Iterator[Change]:
    if old is not None and new is None:
        yield _removed(where)
    elif old is not None:
        added = (host for host in new or () if not hostnames.allows(old, host))
        yield from (Change(where, "host", host, f"adds {host}") for host in added)


def _denied(key: str, old: Policy, new: Policy) -> Iterator[Change]:
    before = getattr(old, key)
    # What moves from `deny_write` to `deny` is still not writable.
    unmoved = {gap.entry for gap in no_longer_denied(before, new.deny)}
    for entry, exception in no_longer_denied(before, getattr(new, key)):
        if entry in unmoved and exception:
            yield Change(key, "deny", exception, f"{exception} makes an exception to {entry}")
        elif entry in unmoved:
            yield Change(key, "deny", entry, f"no longer denies all of {entry}")


def _roles(old: Policy, new: Policy) -> Iterator[Change]:
    """Roles only limit, so a policy's first ones are no widening. Nor is one that an old role includes."""
    if old.roles and not new.roles:
        yield _removed("roles", "no role limits a subagent")
    for name, rule in new.roles.items() if old.roles else ():
        if name in old.roles:
            yield from of_rule(f"roles.{name}", old.roles[name], rule)
        elif all(any(of_rule("", each, rule)) for each in old.roles.values()):
            limits = rule.model_dump(exclude_defaults=True, exclude={"description"})
            listed = "; ".join(f"{key}: {', '.join(items) or 'none'}" for key, items in limits.items())
            yield Change("roles", "role", name, f"adds the role {name} ({listed or 'no limit'})")


def _by_name(old: Policy, new: Policy) -> Iterator[Change]:
    """Compares each pair of an old and a new rule that one subagent could get by its name."""
    pairs = [(name, old.rule_named(name), new.rule_named(name)) for name in old.subagents | new.subagents]
    before, after = _patterns(old), _patterns(new)
    for i, (old_pattern, old_rule) in enumerate(before):
        for j, (pattern, rule) in enumerate(after):
            earlier = (each for each, _ in (*before[:i], *after[:j]))
            is_hidden = any(name_includes(e, old_pattern) or name_includes(e, pattern) for e in earlier)
            if not is_hidden and names_overlap(old_pattern, pattern):
                pairs.append((old_pattern if rule is _NO_LIMIT else pattern, old_rule, rule))
    for name, old_rule, rule in pairs:
        changes = list(of_rule(f"subagents.{name}", old_rule, rule))
        yield from [_removed(f"subagents.{name}")] if changes and rule == _NO_LIMIT else changes


def _patterns(policy: Policy) -> list[tuple[str, Rule]]:
    return [*(each for each in policy.subagents.items() if set(each[0]) & set("*?[")), ("*", _NO_LIMIT)]


def _accepted(old: Policy, new: Policy) -> Iterator[Change]:
    """The rules that say what `--baseline` accepts. Without one, it accepts what the policy allows."""
    if old.manager_granted or new.manager_granted:
        before, after = (each.manager_granted or each.manager or _NO_LIMIT for each in (old, new))
        yield from of_rule("manager_granted", before, after)
    fallback = new.ceiling if old.granted and not new.roles else None
    pairs = {"granted": (old.granted, new.granted or fallback)}
    for job in old.granted_to | new.granted_to:
        was = old.granted_to.get(job) if old.granted_to else old.granted
        pairs[f"granted_to.{job}"] = was, new.granted_to.get(job) if new.granted_to else new.granted
    for where, (was, now) in pairs.items():
        if now:
            allowed: list[Rule] = [was] if was else [*old.roles.values()] or [old.ceiling]
            yield from min((list(of_rule(where, each, now)) for each in allowed), key=len)
