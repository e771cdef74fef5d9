"""The sentences and diffs that the terminal and the reports of an audit share."""

from harness.analysis.audit.result import AgentAudit, Audit, GrantArguments
from harness.base.text import shorten

_MAX_ADDED = 20


def verdict(audit: Audit) -> str:
    if audit.verified is None:
        return "These grants are not verified. --verify replays the work under them."
    return "Verified: the work replays the same under these grants." if audit.verified else "NOT VERIFIED."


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
