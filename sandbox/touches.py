"""Turns a guest's report of attempts into the touches that are recorded.

That takes the real workspace, which the guest cannot see: a path that is missing from the sandbox is a denial
only if it exists there. What programs look for unasked, such as caches, is not a denial.
"""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sandbox import tree
from sandbox.connection import Attempts
from sandbox.grant import Access, Grant, topmost
from sandbox.guest.paths import within
from sandbox.guest.sqlite import database_of
from sandbox.layout import Layout
from sandbox.spelling import ignores_case, rules_on, speller
from sandbox.tools import Touches

IGNORE_FILES = {".gitignore", ".ignore", ".rgignore"}
"""Search tools open these, unasked, in every folder on the way to their target."""

PROBED_NAMES = IGNORE_FILES | {
    *(".git", ".hg", ".jj", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pyvenv.cfg"),
    *("conftest.py", "__init__.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
}
"""Programs routinely ask whether these exist, which is no denial. Opening one is."""

CACHES = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".benchmarks"),
    *(".eslintcache", ".stylelintcache", ".parcel-cache", ".sass-cache"),
    *("node_modules/.cache", "node_modules/.vite", "node_modules/.vite-temp"),
)
"""Tools read and write these unasked."""


def classify(
    attempts: Attempts, root: Path, grant: Grant, layout: Layout, discarded: Iterable[str], by_command: bool
) -> Touches:
    if ignores_case(root):
        attempts = attempts.respelled(speller(root))
    level = rules_on(root, grant).level

    def allowed(paths: set[str], entries: frozenset[str], least: Access) -> set[str]:
        if grant.has_exceptions:
            return {path for path in paths if level(path) >= least}
        return _inside(paths, entries)

    changed = attempts.written | attempts.altered
    outside = changed - allowed(changed, grant.writable, Access.WRITE)
    if grant.has_exceptions:  # a left-out folder may be made on the way to a granted path
        outside -= {path for path in attempts.altered & layout.ways if layout.is_writable(path)}

    # A file that came and went beside a copy, such as that of `sed -i`, harmed nothing.
    refused = {path for path in outside if not layout.accepts_strays(path) or tree.mode(root, path)}
    refused |= {path for path in (*attempts.refused, *discarded) if level(path) < Access.WRITE}
    refused |= attempts.refused & layout.pinned
    named = set(attempts.sought)
    if by_command:
        named = {path for path in named if not _routine_open(path)}
        unseen = attempts.probed - allowed(attempts.probed, grant.visible, Access.LIST)
        unseen = {path for path in unseen if not _is_idle_side_file(root, path, attempts.read)}
        named |= {path for path in unseen if PROBED_NAMES.isdisjoint(path.split("/"))}
    named = {path for path in named - layout.ways if level(path) < Access.READ and _exists(root, path)}
    denied = {path for path in refused | named if not (by_command and is_cache(path))}
    return Touches(
        read=tuple(sorted(allowed(attempts.read, grant.readable, Access.READ))),
        written=tuple(sorted(attempts.written - outside)),
        altered=tuple(sorted(attempts.altered - outside)),
        denied=tuple(sorted(denied)),
        listed=tuple(topmost(attempts.listed)),
        moved=tuple((old, new) for old, new in attempts.moved if new in attempts.written),
        programs=tuple(sorted(attempts.programs)) if by_command else (),
    )


def unread_logs(touches: Touches) -> list[str]:
    """The write-ahead logs that SQLite looked for and was denied. It then reads the database without them."""
    return [path for path in touches.denied if path.endswith("-wal") and database_of(path) in touches.read]


def _is_idle_side_file(root: Path, path: str, read: set[str]) -> bool:
    """Whether it is the -shm file, or an empty -wal file, of a SQLite database that was read."""
    if database_of(path) not in read:
        return False
    found = tree.reachable(root, path)
    return path.endswith("-shm") or not (found and found.st_size)


def is_cache(path: str) -> bool:
    return any(f"/{cache}/" in f"/{path}/" for cache in CACHES)


def _inside(paths: set[str], roots: frozenset[str]) -> set[str]:
    """The paths that lie under `roots`. Many share a folder, so each folder is looked up once."""
    covered = cache(lambda folder: within(folder or ".", roots))
    return {path for path in paths if covered(path.rpartition("/")[0]) or path in roots}


def _exists(root: Path, path: str) -> bool:
    """Whether it is in the real workspace, perhaps through a link that was outside the guest's grant."""
    return bool(tree.mode(root, path) or tree.mode(root, tree.destination_of(root, path) or path))


def _routine_open(path: str) -> bool:
    return os.path.basename(path) in IGNORE_FILES or f"/{path}".endswith("/.git/info/exclude")
