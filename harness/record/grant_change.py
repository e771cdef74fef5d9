"""Describes, for people, each event that changes a grant or asks for a change."""

from harness.base.text import one_line, path_list
from harness.record import events as e
from sandbox.grant import Grant

GrantEvent = e.GrantAmended | e.AccessRequested | e.AccessAnswered | e.SubagentStarted
_ANSWERS = {
    "granted": "goes on with what it asked for",
    "changed": "goes on with more, but not with all that it asked for",
    "refused": "goes on without what it asked for",
}


def change_in(event: GrantEvent) -> str:
    """What happened to the event's subagent, to follow its name. Empty for a run that was not narrowed."""
    match event:
        case e.GrantAmended(before=before, grant=after):
            lost = before.beyond(after)
            lost = lost.with_fields(
                read=[path for path in lost.read + lost.write if not after.may_read(path)]
            )
            parts = {"gains": _items(after.beyond(before)), "loses": _items(lost)}
            told = ", and ".join(f"{verb} {items}" for verb, items in parts.items() if items)
            return told or "is amended, to no effect"
        case e.SubagentStarted(narrowed=True, grant=Grant() as grant):
            return f"is narrowed for one run to {_items(grant.union()) or 'nothing'}"
        case e.SubagentStarted(narrowed=True):
            return "is narrowed for one run to its first grant"
        case e.AccessRequested():
            return f"asks for {_items(event.wanted) or 'more'}: {one_line(event.reason, 400)}"
        case e.AccessAnswered():
            return _ANSWERS[event.answer]
    return ""


def _items(grant: Grant) -> str:
    parts = {
        "tools": grant.tools,
        "read": grant.read,
        "write": grant.write,
        "but for": grant.excluded,
        "hosts": grant.hosts,
    }
    return "; ".join(f"{label} {path_list(items)}" for label, items in parts.items() if items)
