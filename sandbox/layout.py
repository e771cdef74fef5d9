"""Plans the mounts that enforce a grant.

A sandbox's /workspace is its *stage*: a private folder on the host that starts with nothing but the folders
leading to granted paths. Each granted path then gets there in one of three ways:
- A folder or a read-only file is mounted from the real workspace.
- A writable file is *copied* to the stage, and `stage.py` syncs it around each call. A mount would break `sed
  -i` and most editors, which replace the file. The same goes for a path that does not exist yet.
- A path that is granted by name only is *mirrored* on the stage by `mirror.py`. So are read-only paths when
  there are too many to mount.

A *hole* is a path with less access than the mounted folder that it lies in. It gets a mount of its own: a
read-only one of itself, or a *cover* from the stage. The folders above it are *pinned*: each is mounted on
itself, so that no command can rename it and take the hole to a granted path. See `holes.py`.

On a disk that ignores case, another spelling of a hole may miss the mount over it. So there a writable folder
above a hole is *split*: it is a folder of the stage, and each of its entries gets there as a granted path.
"""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sandbox import tree
from sandbox.errors import GrantError
from sandbox.grant import Access, Grant, nameable, outermost_first
from sandbox.guest.paths import ancestors, child, folders_of, nearest, open_folder, parent, within
from sandbox.guest.rules import Rules
from sandbox.spelling import ignores_case, rules_on

MAX_MOUNTS = 1000
MAX_SIBLINGS = 200

Identity = tuple[int, int]
"""A device and an inode on the host. They change when a path is replaced."""

Steps = dict[str, tuple[int, int]]
"""The paths at which a grant's access changes, outermost first, each with its level and its folder's."""


class Mount(NamedTuple):
    writable: bool
    is_folder: bool = True
    identity: Identity | None = None
    """The identity of the workspace path that is mounted. None for a path of the stage."""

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
    ways: set[str] = field(default_factory=lambda: {"."})
    """The folders above the granted paths."""
    holes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The holes that exist, each with a value that changes when its mount must be made again."""
    pinned: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    """The holes whose names are not shown."""
    split: set[str] = field(default_factory=set)

    @property
    def writable_folders(self) -> set[str]:
        """The stage's folders in which a command can make files."""
        return self.split.union(map(parent, self.copies))

    @property
    def real_folders(self) -> list[str]:
        """The workspace's folders that are mounted or expanded. Replacing one makes the layout stale."""
        mounted = (path for path, mount in self.mounts.items() if mount.granted and mount.is_folder)
        return [*mounted, *self.expanded]

    def is_writable(self, path: str) -> bool:
        """Whether it lies in a folder of the workspace that is mounted writable."""
        mount = self.mounts[nearest(path, self.mounts) or "."]
        return mount.writable and mount.granted

    def accepts_strays(self, path: str) -> bool:
        """Whether an ungranted file can be made here: beside a copy, where it is removed after the call."""
        mount = self.mounts[nearest(path, self.mounts) or "."]
        return mount.writable and not mount.granted


def plan(root: Path, grant: Grant, steps: Steps) -> Layout:
    """The grant's layout. No link is followed: links, paths behind them and special files are left out."""
    return _first_that_fits(_layouts(root, grant, steps))


def plan_in_place(root: Path, grant: Grant, paths: Collection[str]) -> Layout:
    """A layout of mounts alone, for a container that we do not run. `paths` are all the files and folders.

    Nothing is copied or mirrored, so the stage's folders stay empty, and writable files are mounted.
    """
    steps = steps_of(root, grant, paths if grant.has_exceptions else ())
    layout = _plan(root, steps, set(), in_place=True)
    if layout.holes and ignores_case(root):
        level = rules_on(root, grant).level
        above = {folder for path in layout.holes for folder in ancestors(path) if level(folder)}
        steps |= {path: (level(path), Access.NONE) for path in paths if parent(path) in above}
        steps = {path: steps[path] for path in outermost_first(steps.keys() - above) if nameable(path)}
        layout = _plan(root, steps, set(), in_place=True)
        layout.split = {folder for folder in above if level(folder) == Access.WRITE}
    return _first_that_fits([layout])


def _first_that_fits(layouts: Iterable[Layout]) -> Layout:
    for layout in layouts:
        if len(layout.mounts) <= MAX_MOUNTS:
            return layout
    if not layout.holes:
        raise GrantError(f"the grant needs more than {MAX_MOUNTS} mounts. Grant folders in place of files.")
    raise GrantError(
        f"the grant needs more than {MAX_MOUNTS} mounts, since {len(layout.holes):,} paths are left "
        f"out of writable folders, as in '{parent(min(layout.holes))}'. Leave out whole folders instead."
    )


def steps_of(root: Path, grant: Grant, edges: Iterable[str] = ()) -> Steps:
    """`edges` are the paths at which the grant's patterns begin or cease to match. `holes.py` finds them."""
    rules, points = rules_on(root, grant), {*grant.visible, *grant.excluded, *edges}
    if grant.deny or grant.deny_write:
        points.update([folder for path in points for folder in ancestors(path)])
    steps: Steps = {}
    for path in outermost_first(points):
        inherited = steps[above][0] if (above := nearest(path, steps)) else Access.NONE
        if (level := rules.level(path)) != inherited:
            steps[path] = level, inherited
    return steps


def _layouts(root: Path, grant: Grant, steps: Steps) -> Iterator[Layout]:
    """Each has fewer mounts than the last, and more to copy."""
    layout, split, mirrored = _plan(root, steps, set()), set[str](), set[str]()
    if layout.holes and ignores_case(root):
        steps, split, mirrored = _around_holes(root, rules_on(root, grant), steps, layout.holes)
        layout = _plan(root, steps, mirrored, split)
    yield layout
    above_writable = folders_of(grant.writable)
    read_only = {path for path, (level, _) in steps.items() if level == Access.READ}
    yield _plan(root, steps, mirrored | (read_only - above_writable), split)
    if grant.has_exceptions:
        yield _plan(root, steps, read_only, split)


def _around_holes(
    root: Path, rules: Rules, steps: Steps, holes: Iterable[str]
) -> tuple[Steps, set[str], set[str]]:
    """Steps that mount no folder above a hole, with the folders to split and the paths to mirror."""
    above = {folder for path in holes for folder in ancestors(path) if rules.level(folder) >= Access.READ}
    split = {folder for folder in above if rules.level(folder) == Access.WRITE}
    steps, mirrored = dict(steps), above - split
    for folder in above:
        for entry in next((entries for _, _, entries in tree.walk(root, folder)), []):
            level = rules.level(path := child(folder, entry.name))
            if entry.is_dir(follow_symlinks=False) and nameable(path):
                steps[path] = level, Access.NONE
            elif folder in split:
                is_file = entry.is_file(follow_symlinks=False)
                steps[path] = level if is_file else min(level, Access.LIST), Access.NONE
                mirrored.add(path)
    return {path: steps[path] for path in outermost_first(steps.keys() - split)}, split, mirrored


def _plan(
    root: Path, steps: Steps, to_mirror: set[str], split: Iterable[str] = (), in_place: bool = False
) -> Layout:
    layout, files = Layout(split=set(split)), []
    layout.ways.update(folder for path, (level, _) in steps.items() if level for folder in ancestors(path))
    for path, (level, inherited) in steps.items():
        around = _real_mount_at(layout, parent(path)) if level < inherited else None
        try:
            found = tree.look(root, path)
        except OSError as error:
            if around and isinstance(error, PermissionError):
                raise GrantError(f"'{path}' is left out, but a folder above it is locked") from None
            continue
        if around:
            if found:
                _add_hole(layout, root, path, level, found, around)
        elif level == Access.WRITE and not in_place and not (found and not stat.S_ISREG(found.st_mode)):
            files.append((path, found))
        elif level == Access.WRITE or (level == Access.READ and path not in to_mirror):
            _mount(layout, path, found, writable=level == Access.WRITE)
        elif level == Access.READ and found and _is_file_or_folder(found.st_mode):
            layout.read_only_copies.add(path)
        elif level == Access.LIST and found:
            layout.mirrored.add(path)
    layout.mirrored |= layout.read_only_copies
    for path, found in files:
        _add_writable_file(layout, root, path, found)
    for path in layout.expanded.keys() | layout.copies:
        layout.mounts.pop(path, None)
    _add_stage(layout, root)
    return layout


def _real_mount_at(layout: Layout, folder: str) -> str | None:
    """The mount through which a sandbox sees this folder of the workspace, if it does."""
    top = nearest(folder, layout.mounts)
    return top if top and layout.mounts[top].granted else None


def _add_hole(layout: Layout, root: Path, path: str, level: int, found: os.stat_result, around: str) -> None:
    is_folder, is_link = stat.S_ISDIR(found.st_mode), stat.S_ISLNK(found.st_mode)
    if not is_link and not nameable(path):
        raise GrantError(f"{path!a} is left out, but is not a name that can be mounted; leave out its folder")
    layout.holes[path] = found.st_dev, found.st_ino
    if level == Access.NONE and not (is_folder and path in layout.ways):
        layout.hidden.add(path)
    if level == Access.READ and _is_file_or_folder(found.st_mode):
        _mount(layout, path, found, writable=False)
    elif not is_link:
        layout.mounts[path] = Mount(writable=False, is_folder=is_folder)
        if level == Access.LIST:
            layout.mirrored.add(path)
            layout.holes[path] += () if is_folder else (found.st_mode, found.st_size, found.st_mtime_ns)
    if layout.mounts[around].writable:
        for folder in takewhile(lambda folder: folder != around, ancestors(path)):
            _mount(layout, folder, tree.reachable(root, folder), writable=True)
            layout.pinned.add(folder)


def _add_writable_file(layout: Layout, root: Path, path: str, found: os.stat_result | None) -> None:
    """It may not exist yet."""
    above = next(folder for folder in ancestors(path) if folder == "." or tree.mode(root, folder))
    around = _real_mount_at(layout, above)
    if around and layout.mounts[around].writable:  # it lies in a hole that does not exist yet either
        return
    if not around or above in layout.expanded or _expand(layout, root, above):
        layout.copies.add(path)
    elif found:  # it can still be written in place
        _mount(layout, path, found, writable=True)
    else:
        raise GrantError(
            f"'{path}' does not exist, and cannot be made writable inside the read-only '{above}', which "
            f"has more than {MAX_SIBLINGS} entries or a name that is not UTF-8. Grant a path elsewhere."
        )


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
    covers = {path for path, mount in layout.mounts.items() if mount.is_folder and not mount.granted}
    own = covers.union(layout.expanded)
    anchors, real = layout.mounts.keys() | own, layout.mounts.keys() - covers
    writable, shown = layout.writable_folders, anchors | layout.copies | layout.mirrored | layout.split
    wanted = {".", *layout.split, *(folder for path in shown for folder in ancestors(path))}
    for folder in writable:  # each becomes a read-only mount below, or it would be writable like its parent
        wanted |= _mirrored_folders(layout, root, folder) - layout.copies
    layout.folders = {folder for folder in wanted | own if nearest(folder, anchors) not in real}
    for folder in layout.folders:
        # A mount point cannot be renamed, so a command cannot move the mounts under it to other paths.
        if folder == "." or folder in writable or folder in own or parent(folder) in writable:
            layout.mounts[folder] = Mount(writable=folder in writable)
