"""Plans the mounts that enforce a grant.

A sandbox's /workspace is its *stage*: a private folder on the host that starts with nothing but the folders
leading to granted paths. Each granted path then gets there in one of three ways:
- A folder or a read-only file is mounted from the real workspace.
- A writable file is *copied* to the stage, and `stage.py` syncs it around each call. A mount would break `sed
  -i` and most editors, which replace the file. The same goes for a path that does not exist yet.
- A path that is granted by name only is *mirrored* on the stage by `mirror.py`. So are read-only paths when
  there are too many to mount.
"""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sandbox import tree
from sandbox.errors import GrantError
from sandbox.grant import Grant, nameable, topmost
from sandbox.guest.paths import ancestors, child, nearest, open_folder, parent, within

MAX_MOUNTS = 1000
MAX_SIBLINGS = 200

Identity = tuple[int, int]
"""A device and an inode on the host. They change when a path is replaced."""


class Mount(NamedTuple):
    writable: bool
    is_folder: bool = True
    identity: Identity | None = None
    """The identity of the workspace path that is mounted. None for a folder of the stage."""

    @property
    def granted(self) -> bool:
        return self.identity is not None


@dataclass
class Layout:
    mounts: dict[str, Mount] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """The stage's folders."""
    copies: set[str] = field(default_factory=set)
    """The writable paths that are copied to the stage."""
    expanded: dict[str, Identity] = field(default_factory=dict)
    """Read-only folders that hold a copy. Each is a stage folder, with its entries mounted one by one."""
    links: dict[str, str] = field(default_factory=dict)
    """The symbolic links in the expanded folders, with their targets."""
    mirrored: set[str] = field(default_factory=set)
    """The paths that are mirrored, each with all that is under it."""
    read_only_copies: set[str] = field(default_factory=set)
    """The mirrored paths that are readable, and so are mirrored with their contents."""

    @property
    def real_folders(self) -> list[str]:
        """The workspace's folders that are mounted or expanded. Replacing one makes the layout stale."""
        mounted = (path for path, mount in self.mounts.items() if mount.granted and mount.is_folder)
        return [*mounted, *self.expanded]

    def accepts_strays(self, path: str) -> bool:
        """Whether an ungranted file can be made here: beside a copy, where it is removed after the call."""
        mount = self.mounts[nearest(path, self.mounts) or "."]
        return mount.writable and not mount.granted


def plan(root: Path, grant: Grant) -> Layout:
    """The grant's layout. No link is followed: links, paths behind them and special files are left out."""
    layout = _plan(root, grant, mount_read_only=True)
    if len(layout.mounts) > MAX_MOUNTS:
        layout = _plan(root, grant, mount_read_only=False)
    if len(layout.mounts) > MAX_MOUNTS:
        raise GrantError(f"the grant needs more than {MAX_MOUNTS} mounts. Grant folders in place of files.")
    return layout


def _plan(root: Path, grant: Grant, mount_read_only: bool) -> Layout:
    layout, above_writable = Layout(), {folder for path in grant.writable for folder in ancestors(path)}
    for path in topmost(grant.readable):
        if grant.may_write(path):
            continue
        if mount_read_only or path in above_writable:
            _mount(layout, path, tree.reachable(root, path), writable=False)
        elif _is_file_or_folder(tree.mode(root, path)):
            layout.read_only_copies.add(path)
    names = (path for path in topmost(grant.names) if not grant.may_read(path))
    layout.mirrored = layout.read_only_copies | {path for path in names if tree.mode(root, path)}
    for path in topmost(grant.writable):
        try:
            found = tree.look(root, path)
        except OSError:
            continue
        if found and not stat.S_ISREG(found.st_mode):
            _mount(layout, path, found, writable=True)
            continue
        above = next(folder for folder in ancestors(path) if folder == "." or tree.mode(root, folder))
        if not grant.may_read(above) or above in layout.expanded or _expand(layout, root, above):
            layout.copies.add(path)
        elif found:  # it can still be written in place
            _mount(layout, path, found, writable=True)
        else:
            raise GrantError(
                f"'{path}' does not exist, and cannot be made writable inside the read-only '{above}', which "
                f"has more than {MAX_SIBLINGS} entries or a name that is not UTF-8. Grant a path elsewhere."
            )
    for path in layout.expanded.keys() | layout.copies:
        layout.mounts.pop(path, None)
    _add_stage(layout, root)
    return layout


def _is_file_or_folder(mode: int) -> bool:
    return stat.S_ISDIR(mode) or stat.S_ISREG(mode)


def _mount(layout: Layout, path: str, found: os.stat_result | None, writable: bool) -> None:
    if found and _is_file_or_folder(found.st_mode):
        layout.mounts[path] = Mount(writable, stat.S_ISDIR(found.st_mode), (found.st_dev, found.st_ino))


def _expand(layout: Layout, root: Path, path: str) -> bool:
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
            layout.expanded[path] = own.st_dev, own.st_ino
    except OSError:
        return False
    return True


def _mirrored_folders(layout: Layout, root: Path, folder: str) -> set[str]:
    """The mirrored folders directly inside `folder`."""
    if not layout.mirrored:
        return set()
    entries = next((entries for _, _, entries in tree.walk(root, folder)), [])
    inside = (child(folder, entry.name) for entry in entries if entry.is_dir(follow_symlinks=False))
    return {path for path in inside if within(path, layout.mirrored) and nameable(path)}


def _add_stage(layout: Layout, root: Path) -> None:
    expanded = set(layout.expanded)
    anchors = layout.mounts.keys() | expanded
    writable, shown = set(map(parent, layout.copies)), anchors | layout.copies | layout.mirrored
    wanted = {".", *(folder for path in shown for folder in ancestors(path))}
    for folder in writable:  # each becomes a read-only mount below, or it would be writable like its parent
        wanted |= _mirrored_folders(layout, root, folder) - layout.copies
    layout.folders = {folder for folder in wanted | expanded if nearest(folder, anchors) not in layout.mounts}
    for folder in layout.folders:
        # A mount point cannot be renamed, so a command cannot move the mounts under it to other paths.
        if folder == "." or folder in writable or folder in expanded or parent(folder) in writable:
            layout.mounts[folder] = Mount(writable=folder in writable)
