"""The sentences and diffs that the terminal and the reports of an audit share."""

from collections.abc import Iterator, Sequence

from harness.analysis.audit.held_out import Cut, HeldOut
from harness.analysis.audit.result import AgentAudit, Audit, GrantArguments
from harness.base.text import count, shorten
from harness.spec.policy import ANY_TYPE, Policy
from harness.spec.rule import Rule

_MAX_ADDED = 20


def verdict(audit: Audit) -> str:
    is_exact = audit.fit == "exact"
    if audit.verified is None:
        subject, it = ("These grants are", "them") if is_exact else ("This policy is", "it")
        return f"{subject} not verified. --verify replays the work under {it}."
    if not audit.verified:
        return "NOT VERIFIED."
    under = "these grants" if is_exact else "this policy"
    if not audit.is_graded:
        return f"Verified: the calls and files are the same under {under}. Nothing checked the work itself."
    return f"Verified: the work replays the same under {under}."


def heading(audit: Audit) -> str:
    subject = "Minimal grants" if audit.fit == "exact" else "A policy for tasks like these"
    return f"{subject}, from {count(audit.trials_used, 'trial')}"


def rules(policy: Policy) -> Iterator[tuple[str, list[str]]]:
    """A general policy's parts, each as a title and its lines."""

    def lines(**lists: Sequence[str] | None) -> list[str]:
        known = {label: items for label, items in lists.items() if items is not None}
        return [f"{key:6}{shorten(', '.join(items), 300) or 'nothing'}" for key, items in known.items()]

    def of(rule: Rule) -> list[str]:
        return lines(tools=rule.tools, read=rule.read, write=rule.write, hosts=rule.hosts)

    for name, role in policy.roles.items():
        yield f"Role {name}: {role.description}", of(role)
    for name, rule in policy.subagents.items():
        yield "Any other type" if name == ANY_TYPE else f"Type {name}", of(rule)
    if limits := of(policy.ceiling):
        yield "Every subagent", limits
    yield "The manager", of(policy.manager or Rule())
    if limits := lines(read=policy.deny or None, write=policy.deny_write or None):
        yield "Denied to all", limits
    yield "Hosts", [", ".join(policy.hosts or ()) or "none"]


def transfer(tried: HeldOut) -> list[str]:
    """How a policy drawn from the other runs would have fared, and what it takes away."""
    cuts = (
        f"{name.replace('_', ' ')} from {cut.granted:,} to {cut.left:,}"
        for name, cut in tried
        if isinstance(cut, Cut) and cut.granted
    )
    held = f"A policy drawn from the other runs would have held on {tried.held} of {tried.runs}."
    summed = ", ".join(cuts)
    return [held, f"Summed over subagents, it cuts {summed}."] if summed else [held]


def diff(subagent: AgentAudit) -> list[str]:
    """The grant against the minimal one. Each list is cut separately, so many reads cannot hide a write."""

    def entries(grant: GrantArguments) -> dict[str, tuple[str, ...]]:
        writable = set(grant.writable_paths)
        read = tuple(path for path in grant.accessible_paths if path not in writable)
        return {
            "tools": grant.tools,
            "read": read,
            "write": grant.writable_paths,
            "names": grant.listable_paths,
            "not": grant.excluded_paths,
            "hosts": grant.hosts,
        }

    lines, minimal = [], entries(subagent.minimal_grant)
    for label, old in entries(subagent.grant).items():
        new = minimal[label]
        both = set(old) & set(new)
        if gone := [entry for entry in old if entry not in both]:
            lines.append(f"- {label:6}{shorten(', '.join(gone), 300)}")
        if kept := [entry for entry in old if entry in both]:
            lines.append(f"  {label:6}{shorten(', '.join(kept), 300)}")
        added = [entry for entry in new if entry not in both]
        if label == "names" and added:
            added = [shorten(", ".join(added), 300)]
        if len(added) > _MAX_ADDED:
            added[_MAX_ADDED:] = [f"and {len(added) - _MAX_ADDED} more; see --json"]
        lines += [f"+ {label:6}{entry}" for entry in added]
    return lines or ["  nothing"]
