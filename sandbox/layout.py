"""Turns a grant into mounts.

Folders and read-only files are mounted straight from the workspace. The folders that lead to them belong
to the sandbox's own *stage*, which holds nothing else. A writable file cannot be a mount, since `sed -i`
and most editors replace it, and nor can a path that does not exist yet. Each of those is a *copy* in a
writable folder of the stage, which `stage.py` keeps in step with the workspace.
"""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sandbox import tree
from sandbox.errors import GrantError
from sandbox.grant import Grant, nameable, topmost
from sandbox.guest.paths import ancestors, child, nearest, open_folder, parent

MAX_MOUNTS = 1000
MAX_SIBLINGS = 200

Identity = tuple[int, int]
"""A device and inode on the host, which tell when a path has been replaced."""


class Mount(NamedTuple):
    writable: bool
    is_folder: bool = True
    identity: Identity | None = None
    """The source's. None on the stage."""

    @property
    def granted(self) -> bool:
        return self.identity is not None


@dataclass
class Layout:
    mounts: dict[str, Mount] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """The stage's folders."""
    copies: set[str] = field(default_factory=set)
    stood_in_for: dict[str, Identity] = field(default_factory=dict)
    """Read-only folders in whose place there is a stage folder. It moves or goes when they do."""
    links: dict[str, str] = field(default_factory=dict)
    """The links in those."""

    @property
    def real_folders(self) -> list[str]:
        """The workspace's folders whose identity this layout rests on."""
        mounted = (path for path, mount in self.mounts.items() if mount.granted and mount.is_folder)
        return [*mounted, *self.stood_in_for]

    def accepts_strays(self, path: str) -> bool:
        """Whether a write here lands on the stage, where it lasts only until its call ends."""
        mount = self.mounts[nearest(path, self.mounts) or "."]
        return mount.writable and not mount.granted


def outermost_first(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: (path != ".", path))


def plan(root: Path, grant: Grant) -> Layout:
    """A path behind a link, or that is a link or a special file, is left out: nothing is followed."""
    layout = Layout()
    for path in topmost(grant.readable):
        if not grant.may_write(path):
            _mount(layout, path, _reachable(root, path), writable=False)
    for path in topmost(grant.writable):
        try:
            found = tree.look(root, path)
        except OSError:
            continue
        if found and not stat.S_ISREG(found.st_mode):
            _mount(layout, path, found, writable=True)
            continue
        above = next(folder for folder in ancestors(path) if folder == "." or tree.mode(root, folder))
        if not grant.may_read(above) or above in layout.stood_in_for or _stand_in(layout, root, above):
            layout.copies.add(path)
        elif found:  # it can still be written in place
            _mount(layout, path, found, writable=True)
        else:
            raise GrantError(
                f"'{path}' does not exist, and cannot be made writable inside the read-only '{above}', which "
                f"has more than {MAX_SIBLINGS} entries or a name that is not UTF-8. Grant a path elsewhere."
            )
    for path in layout.stood_in_for.keys() | layout.copies:
        layout.mounts.pop(path, None)
    _add_stage(layout)
    if len(layout.mounts) > MAX_MOUNTS:
        raise GrantError(f"the grant needs more than {MAX_MOUNTS} mounts. Grant folders in place of files.")
    return layout


def _reachable(root: Path, path: str) -> os.stat_result | None:
    try:
        return tree.look(root, path)
    except OSError:
        return None


def _mount(layout: Layout, path: str, found: os.stat_result | None, writable: bool) -> None:
    if found and (stat.S_ISDIR(found.st_mode) or stat.S_ISREG(found.st_mode)):
        layout.mounts[path] = Mount(writable, stat.S_ISDIR(found.st_mode), (found.st_dev, found.st_ino))


def _stand_in(layout: Layout, root: Path, path: str) -> bool:
    """Mounts a read-only folder's entries one by one, so that a copy can sit among them."""
    try:
        with open_folder(root, path) as folder:
            names = os.listdir(folder)
            if len(names) > MAX_SIBLINGS or not all(map(nameable, names)):
                return False
            for name in names:
                found = os.lstat(name, dir_fd=folder)
                if stat.S_ISLNK(found.st_mode):
                    layout.links[child(path, name)] = os.readlink(name, dir_fd=folder)
                elif child(path, name) not in layout.mounts:
                    _mount(layout, child(path, name), found, writable=False)
            own = os.fstat(folder)
            layout.stood_in_for[path] = own.st_dev, own.st_ino
    except OSError:
        return False
    return True


def _add_stage(layout: Layout) -> None:
    stand_ins = set(layout.stood_in_for)
    anchors = layout.mounts.keys() | stand_ins
    wanted = {".", *(folder for path in anchors | layout.copies for folder in ancestors(path))}
    layout.folders = {
        folder for folder in wanted | stand_ins if nearest(folder, anchors) not in layout.mounts
    }
    writable = set(map(parent, layout.copies))
    for folder in layout.folders:
        # A mount point cannot be renamed, so no command can make the mounts under it answer to other names.
        if folder == "." or folder in writable or folder in stand_ins or parent(folder) in writable:
            layout.mounts[folder] = Mount(writable=folder in writable)
