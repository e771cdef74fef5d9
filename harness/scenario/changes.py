"""Decides which of the agents' changes go into the patch, and applies them. The check sees only those."""

import filecmp
import mmap
import os
import re
import stat
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from harness.record.events import FileChange
from harness.scenario.ignore import is_version_control, why_ignored
from harness.scenario.origin import MASK, Origin
from sandbox import tree
from sandbox.grant import MAX_PATH_BYTES
from sandbox.paths import ancestors, folders_of, open_folder, parent, within

_ANY_MASK = re.compile(MASK + rb"[0-9a-f]{1,8}", re.IGNORECASE)
"""Matches a mask, even one that was cut short or changed to another case."""


def left_out(
    changes: Collection[FileChange],
    origin: Origin,
    before: Path,
    after: Path,
    protects: Callable[[str], bool],
    trusts_link: Callable[[str, str], bool],
) -> dict[str, str]:
    """The changes to leave out, with reasons. `before` and `after` are the workspace then and now."""
    reasons = _moved_masks(changes, before, after) if origin.masks else {}
    dependencies = set(origin.lent)

    def is_withheld(path: str) -> bool:
        """False for a file that the user named inside a withheld folder."""
        return within(path, origin.withheld) and not (tree.mode(before, path) or path in origin.never_ignored)

    def is_safe_link(link: str, target: str) -> bool:
        destination = tree.destination_of(after, link)
        leaves = os.path.normpath(os.path.join(parent(link), target)).split("/")[0] in ("", "..")
        if destination is None or leaves or os.path.basename(link).lower() == ".gitmodules":
            return False  # git refuses a .gitmodules that is a link
        return trusts_link(link, destination) and not is_withheld(destination)

    for change in changes:
        if protects(change.path):
            reasons[change.path] = "protected"
        elif is_withheld(change.path):
            reasons[change.path] = "withheld"
        elif is_version_control(change.path) or change.path in dependencies:
            reasons[change.path] = why_ignored(change.path)
        elif len(os.fsencode(change.path)) > MAX_PATH_BYTES:
            reasons[change.path] = "too long a path"
        elif change.link and not is_safe_link(change.path, change.link):
            reasons[change.path] = "a link to something that the agents were not given"
    staying = {path for path in reasons if is_file_or_link(before, path)}
    holders = folders_of((*staying, *origin.withheld))
    for change in (each for each in changes if each.link or each.size is not None):
        if change.path in holders or within(change.path, staying):
            reasons.setdefault(change.path, "in the way of a file that stays")
    return reasons


def apply(changes: Iterable[FileChange], files: Path, root: Path) -> None:
    """Changes `root` as `git apply` would. `files` has the new contents, and no agent may be running there.

    Git keeps no empty folder, no time and no mode but the executable bit, so neither does this.
    """
    changes = [change for change in changes if not _is_same_file(root, files, change)]
    for change in (each for each in changes if is_file_or_link(root, each.path)):
        (root / change.path).unlink()
        with suppress(OSError):
            for folder in list(ancestors(change.path))[:-1]:
                (root / folder).rmdir()
    for change in (each for each in changes if each.link or each.size is not None):
        with open_folder(root, parent(change.path), tree.make_folder) as opened:
            tree.remove(new := root / change.path)
            if change.link:
                tree.make_link(change.link, new.name, opened)
                continue
            with open_folder(files, parent(change.path)) as source:
                tree.copy_file(new.name, source, opened)
        new.chmod(0o755 if _is_executable(files, change.path) else 0o644)
        os.utime(new)


def _moved_masks(changes: Collection[FileChange], before: Path, after: Path) -> dict[str, str]:
    """The files that a mask was copied or moved to, or moved from. A secret must stay in its own file."""
    gained, lost = {}, {}
    for change in changes:
        old, new = _masks_in(before, change.path), _masks_in(after, change.path)
        named = _ANY_MASK.findall(os.fsencode(f"{change.path} {change.link}"))
        gained[change.path], lost[change.path] = new.union(named) - old, old - new
    moved = set[bytes]().union(*gained.values())
    return {
        path: "a masked secret was copied or moved" for path in gained if gained[path] or lost[path] & moved
    }


def _masks_in(root: Path, path: str) -> set[bytes]:
    if not stat.S_ISREG(tree.mode(root, path)):
        return set()
    with tree.open_path(root, path) as file:
        if not os.fstat(file.fileno()).st_size:  # an empty file cannot be mapped
            return set()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return set(_ANY_MASK.findall(content))


def is_file_or_link(root: Path, path: str) -> bool:
    return stat.S_ISREG(mode := tree.mode(root, path)) or stat.S_ISLNK(mode)


def _is_executable(root: Path, path: str) -> bool:
    return bool(tree.mode(root, path) & stat.S_IXUSR)


def _is_same_file(root: Path, files: Path, change: FileChange) -> bool:
    if change.size is None or not stat.S_ISREG(tree.mode(root, change.path)):
        return False
    if _is_executable(root, change.path) != _is_executable(files, change.path):
        return False
    return filecmp.cmp(root / change.path, files / change.path, shallow=False)
