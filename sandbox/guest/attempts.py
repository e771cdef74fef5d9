"""Records what one tool call tried to do to the workspace. The host turns this into touches.

The monitor calls the method that `syscalls.py` names for a system call, before that call runs. So each method
predicts the outcome from the file's present state and its mount. Paths arrive absolute, with links resolved.
"""

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress

from . import git, sqlite
from .paths import nearest, relative, shortcut
from .rules import LIST, Rules

SANITIZER_OPTIONS = "/opt/harness/sanitizer-options"
"""A file that does not exist. Sanitizers are told to open it, which shows that a leak check was skipped."""

_RENAME_NOREPLACE, _RENAME_EXCHANGE = 1, 2
_AT_REMOVEDIR = 0x200
_NAME_MAX = 255


class SideFileWanted(Exception):
    """Tells the monitor to answer an open with a private file instead of running it. See `sqlite.py`."""


def _mode(path: str) -> int:
    """The path's `st_mode`, or 0 if nothing is there."""
    try:
        return os.lstat(shortcut(path)).st_mode
    except OSError:
        return 0


def _has_parent(path: str) -> bool:
    return stat.S_ISDIR(_mode(os.path.dirname(path)))


def _may_change_entry(path: str) -> bool:
    """Whether the folder above lets this name be added or removed."""
    folder, name = os.path.split(path)
    return len(os.fsencode(name)) <= _NAME_MAX and os.access(shortcut(folder or "/"), os.W_OK | os.X_OK)


def _has_entries(folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return any(entries)
    except OSError:
        return False


def _is_removable(path: str, mode: int) -> bool:
    return _may_change_entry(path) and not (stat.S_ISDIR(mode) and _has_entries(path))


def _is_routine_for_git(name: str, mode: int, flags: int) -> bool:
    """Git lists every folder, and opens its settings with O_NOFOLLOW, which it never uses to show a file."""
    if flags & (os.O_ACCMODE | os.O_CREAT | os.O_TRUNC):
        return False
    return stat.S_ISDIR(mode) or (
        bool(flags & os.O_NOFOLLOW) and os.path.basename(name) in git.SETTINGS_FILES
    )


def _files_under(folder: str) -> Iterator[str]:
    pending = [folder]
    while pending:
        try:
            entries = list(os.scandir(pending.pop()))
        except OSError:
            continue
        pending += (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
        yield from (entry.path for entry in entries if entry.is_file(follow_symlinks=False))


def _renamed_files(source: str, destination: str) -> Iterator[tuple[str, str]]:
    """The old and new name of each regular file, for a rename within the workspace."""
    old, new, mode = relative(source), relative(destination), _mode(source)
    if old is None or new is None or "." in (old, new):
        return
    for file in [old] if stat.S_ISREG(mode) else _files_under(old) if stat.S_ISDIR(mode) else ():
        yield file, new + file[len(old) :]


class Attempts:
    def __init__(self, mounts: Mapping[str, Mapping[str, bool]], rules: Rules | None = None) -> None:
        self._mounts = mounts
        self._rules = rules if rules and rules.has_names else None
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.altered: set[str] = set()
        """Changes that are not to a regular file's content or name: folders, links, modes and times."""
        self.refused: set[str] = set()
        """Writes that no mount allows."""
        self.sought: set[str] = set()
        """Paths that are not in the sandbox, which the call tried to open or change."""
        self.probed: set[str] = set()
        """Paths that are not in the sandbox, which the call only asked about, as with `stat`."""
        self.listed: set[str] = set()
        self.moved: list[tuple[str, str]] = []
        """The old and new names of regular files that it tried to rename or give a hard link."""
        self.consulted: set[str] = set()
        """The folders, and the files such as .gitignore, that git opened unasked."""
        self.git_tasks: dict[int, list[str]] = {}
        """For each git process, the paths that it opened, in order. Those in the workspace are relative."""
        self.programs: dict[str, set[int]] = {}
        """Each program that was started, with the tasks that started it."""
        self.reasons: dict[str, None] = {}
        """What to tell the agent of the calls that `holes.py` refused."""
        self.skipped_leak_check = self.made_nameless_file = False
        self.task = 0
        """The task whose system call is being noted."""
        self._refused_read_writes: set[tuple[int, str]] = set()
        """Refused opens for both reading and writing. SQLite starts with one even for a query, so it is a
        refused write only if its task does not then open the file for reading."""

    def report(self) -> dict[str, list[object]]:
        kinds = ("read", "written", "altered", "refused", "sought", "probed", "listed", "moved")
        self.refused.update(name for _, name in self._refused_read_writes)
        paths = {kind: list(getattr(self, kind)) for kind in (*kinds, "consulted", "programs")}
        return paths | {"by_git": list(self.git_tasks.values())}

    def count(self) -> int:
        kinds = self.read, self.written, self.altered, self.refused, self.sought, self.probed, self.listed
        return sum(map(len, kinds)) + len(self.moved) + len(self.programs)

    def open(self, path: str, flags: int) -> None:
        if (name := relative(path)) is None:
            self._open_outside(path, flags)
            return
        mode = _mode(name)
        access = flags & os.O_ACCMODE
        if self.task in self.git_tasks:
            if _is_routine_for_git(name, mode, flags):
                self.consulted.add(name)
                return
            self.git_tasks[self.task].append(name)
        if flags & os.O_PATH:
            self.look(path, 0)
        elif not mode and flags & os.O_CREAT:
            if access == os.O_RDWR and self._is_beside_read_only_database(name):
                raise SideFileWanted
            self._make(path, self.written)
        elif not mode:
            self._note_missing(name, self.sought)
        elif stat.S_ISDIR(mode):
            self.listed.add(name)
            self.made_nameless_file |= flags & os.O_TMPFILE == os.O_TMPFILE
        elif not stat.S_ISREG(mode) or flags & os.O_DIRECTORY or (flags & os.O_CREAT and flags & os.O_EXCL):
            return
        else:
            if self._rules:
                self._deny_if_placeholder(name, self.sought if access == os.O_RDONLY else self.refused)
            if access != os.O_RDONLY or flags & os.O_TRUNC:
                self._open_to_write(name, flags)
            elif mode & stat.S_IRUSR or os.access(name, os.R_OK):  # the first test spares a system call
                self.read.add(name)
                if self._refused_read_writes:
                    self._refused_read_writes.discard((self.task, name))

    def create(self, path: str, flags: int) -> None:
        self.open(path, os.O_WRONLY | os.O_CREAT)

    def truncate(self, path: str, flags: int) -> None:
        self.open(path, os.O_WRONLY)

    def run(self, path: str, flags: int) -> None:
        if (name := self._existing(path)) and stat.S_ISREG(_mode(path)) and os.access(name, os.X_OK):
            self._deny_if_placeholder(name, self.sought)
            self.read.add(name)

    def look(self, path: str, flags: int) -> None:
        if (name := relative(path)) is not None:
            self._note_missing(name, self.probed)

    def alter(self, path: str, flags: int) -> None:
        if name := self._existing(path):
            self._deny_if_placeholder(name, self.refused)
            self._note_change(name, self.altered)

    def make(self, path: str, flags: int) -> None:
        self._make(path, self.altered)

    bind = make

    def make_node(self, path: str, mode: int) -> None:
        self._make(path, self.written if stat.S_IFMT(mode) in (0, stat.S_IFREG) else self.altered)

    def remove(self, path: str, flags: int) -> None:
        if not (name := self._existing(path)):
            return
        mode = _mode(path)
        self._deny_if_placeholder(name, self.refused)
        if not self._writable(name) or name in self._mounts:
            self._note_change(name, None)
        elif stat.S_ISDIR(mode) == bool(flags & _AT_REMOVEDIR) and _is_removable(path, mode):
            with suppress(OSError):  # a new file that is removed while empty may be written afterwards
                self.made_nameless_file |= name in self.written and not os.lstat(name).st_size
            self._changes_for(mode).add(name)

    def remove_folder(self, path: str, flags: int) -> None:
        self.remove(path, _AT_REMOVEDIR)

    def link(self, source: str, destination: str, flags: int, by_host: bool = False) -> None:
        # A hard link gives access to the content, so it counts as a read of the source.
        unnamed = source.endswith(" (deleted)")
        if not (unnamed or self._existing(source)):
            return
        if by_host or self._one_writable_mount(source, destination, moves=False):
            mode = stat.S_IFREG if unnamed else _mode(source)
            if not stat.S_ISDIR(mode) and not _mode(destination) and _may_change_entry(destination):
                self.open(source, os.O_RDONLY)
                self._make(destination, self._changes_for(mode))
                if stat.S_ISREG(mode) and not unnamed:
                    self.moved.append((str(relative(source)), str(relative(destination))))

    def rename(self, source: str, destination: str, flags: int, by_host: bool = False) -> None:
        if not (self._existing(source) or _mode(source)):
            return
        if not (by_host or self._one_writable_mount(source, destination, moves=True)):
            self.moved += _renamed_files(source, destination)  # `mv` goes on to copy them
            return
        if not (_may_change_entry(source) and _may_change_entry(destination)):
            return
        for name in (str(relative(source)), str(relative(destination))):
            if _mode(name):
                self._deny_if_placeholder(name, self.refused)
        moved, replaced = _mode(source), _mode(destination)
        if flags & _RENAME_EXCHANGE:
            if replaced:
                self._move(destination, source)
                self._move(source, destination)
        elif f"{destination}/".startswith(f"{source}/"):
            return
        elif not replaced:
            self._move(source, destination)
        elif not flags & _RENAME_NOREPLACE:
            alike = stat.S_ISDIR(moved) == stat.S_ISDIR(replaced)
            if alike and _is_removable(destination, replaced):
                self._changes_for(replaced).add(str(relative(destination)))
                self._move(source, destination)

    def _open_outside(self, path: str, flags: int) -> None:
        if path == SANITIZER_OPTIONS:
            self.skipped_leak_check = True
        elif path == git.HEAD and os.path.exists(git.STORE):
            self.git_tasks.setdefault(self.task, [])
        elif path.startswith(git.OBJECTS) or (self.task in self.git_tasks and flags & os.O_CREAT):
            self.git_tasks.setdefault(self.task, []).append(path)

    def _open_to_write(self, name: str, flags: int) -> None:
        reads = flags & os.O_ACCMODE != os.O_WRONLY
        sees_content = reads and not flags & os.O_TRUNC
        if self._writable(name):
            if os.access(name, os.W_OK | os.R_OK if reads else os.W_OK):
                self.written.add(name)
                if sees_content:
                    self.read.add(name)
        elif sees_content:
            self._refused_read_writes.add((self.task, name))
        else:
            self.refused.add(name)

    def _move(self, source: str, destination: str) -> None:
        mode = _mode(source)
        self._changes_for(mode).update((str(relative(source)), str(relative(destination))))
        for names in _renamed_files(source, destination):
            self.written.update(names)
            self.moved.append(names)

    def _is_beside_read_only_database(self, name: str) -> bool:
        database = sqlite.database_of(name)
        if database is None or database not in self.read:
            return False
        return not self._writable(database) and sqlite.is_in_wal_mode(database)

    def _deny_if_placeholder(self, name: str, kind: set[str]) -> None:
        """Fails a call on a file that is granted by name only, so that no one takes its zeros for content."""
        is_own = name in self.written or name in self.altered
        if self._rules and self._rules.level(name) == LIST and not is_own:
            kind.add(name)
            raise PermissionError(errno.EACCES, name)

    def _one_writable_mount(self, source: str, destination: str, moves: bool) -> bool:
        """Whether a rename or link can work. Across mounts it fails, and `mv` copies, which is seen too."""
        old, new = relative(source), relative(destination)
        changed = [name for name in ((old, new) if moves else (new,)) if name is not None]
        refused = [name for name in changed if not self._writable(name)]
        self.refused.update(refused)
        if refused or old is None or new is None or (moves and old in self._mounts):
            return False
        return nearest(old, self._mounts) == nearest(new, self._mounts)

    def _changes_for(self, mode: int) -> set[str]:
        return self.written if stat.S_ISREG(mode) else self.altered

    def _mount(self, name: str) -> Mapping[str, bool]:
        return self._mounts[nearest(name, self._mounts) or "."]

    def _writable(self, name: str) -> bool:
        return self._mount(name)["writable"]

    def _existing(self, path: str) -> str | None:
        name = relative(path)
        if name is None or _mode(path):
            return name
        self._note_missing(name, self.sought)
        return None

    def _note_missing(self, name: str, kind: set[str]) -> None:
        # What is missing from a granted folder is missing from the workspace too.
        if not self._mount(name)["granted"]:
            kind.add(name)

    def _note_change(self, name: str, kind: set[str] | None) -> None:
        if not self._writable(name):
            self.refused.add(name)
        elif kind is not None:
            kind.add(name)

    def _make(self, path: str, kind: set[str]) -> None:
        name = relative(path)
        if name is None or _mode(path):
            return
        if _has_parent(path):
            self._note_change(name, kind if _may_change_entry(path) else None)
        elif not (self._writable(name) and self._mount(name)["granted"]):
            self.refused.add(name)
