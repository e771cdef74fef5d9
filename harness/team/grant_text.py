"""Describes a grant to the manager."""

from collections.abc import Collection, Sequence

from sandbox.grant import Grant
from sandbox.paths import nearest, parent

_MAX_PATHS = 200
"""A policy can narrow one folder to thousands of files, which would fill the manager's context."""


def describe(grant: Grant, files: Collection[str] = ()) -> str:
    """`files` are those under its entries. A folder in which the policy holds some back is named."""
    holes = [
        path for path in grant.excluded if path != "." and grant.access(path) < grant.access(parent(path))
    ]
    hidden, locked = set[str](), set[str]()
    if grant.deny or grant.deny_write:
        by_entries = grant.with_fields(deny=(), deny_write=())
        for file in files:
            if (level := grant.access(file)) < by_entries.access(file):
                (locked if level else hidden).add(nearest(file, grant.visible) or ".")
    always = {"tools": grant.tools, "may read": sorted(grant.readable), "may write": grant.write}
    if_any = {
        "left out": [path for path in holes if not grant.may_read(path)],
        "kept read-only": [path for path in holes if grant.may_read(path)],
        "the policy leaves out some files in": sorted(hidden),
        "the policy keeps some files read-only in": sorted(locked),
        "hosts": grant.hosts,
    }
    parts = always | {label: items for label, items in if_any.items() if items}
    return "; ".join(f"{label}: {_some(items)}" for label, items in parts.items())


def _some(items: Sequence[str]) -> str:
    return (", ".join(items[:_MAX_PATHS]) or "none") + (", and more" if len(items) > _MAX_PATHS else "")
