"""Reads the witness's events, which are opens and changes under a folder, from inotify. Linux only.

Only watchdog's low-level binding is used. Its observers deliver events late, on a thread, and drop the
kernel's notice that the queue overflowed. The witness needs both the timing and that notice.
"""

import ctypes
import fcntl
import os
import struct
import termios
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from watchdog.observers.inotify_c import InotifyConstants as In
from watchdog.observers.inotify_c import inotify_add_watch, inotify_init

from sandbox import tree
from sandbox.guest.paths import parent, within

_ARRIVED = In.IN_CREATE | In.IN_MOVED_TO
_CHANGED = In.IN_MODIFY | In.IN_ATTRIB | In.IN_DELETE | In.IN_MOVED_FROM | _ARRIVED
_MASK = In.IN_OPEN | _CHANGED | In.IN_MOVE_SELF | In.IN_EXCL_UNLINK
_HEADER = struct.Struct("iIII")
_OPEN, _HEADER_BYTES = In.IN_OPEN, _HEADER.size


class Events(NamedTuple):
    opened: set[str]
    changed: set[str]


def _checked(result: int) -> int:
    if result == -1:
        raise OSError(ctypes.get_errno(), "inotify's limit on watches or instances was reached")
    return result


def _name(padded: str) -> str:
    name = padded.rstrip("\0")
    return name if name.isascii() else os.fsdecode(name.encode("latin-1"))


class _Place(NamedTuple):
    above: int
    """The watch on the folder above."""
    name: str


class _Folders:
    """Each watched folder's path at the time of the event being read, which may be several moves ago."""

    def __init__(self, root_watch: int) -> None:
        self._root_watch = root_watch
        self._places: dict[int, _Place] = {}
        self._departures: dict[_Place, int] = {}
        self._arrivals: dict[int, _Place] = {}
        self._prefixes: dict[int, str | None] = {}

    def prefix(self, watch: int) -> str | None:
        """The folder's path as a prefix for its entries. None if it was moved to an unwatched place."""
        if watch not in self._prefixes:
            at = watch
            names: list[str] = []
            while at in self._places and len(names) <= len(self._places):  # lost events could leave a loop
                at, name = self._places[at]
                names.append(f"{name}/")
            self._prefixes[watch] = "".join(reversed(names)) if at == self._root_watch else None
        return self._prefixes[watch]

    def add(self, watch: int, place: _Place) -> None:
        """A known folder keeps its place, since the events that tell of its move are still to be read."""
        if watch not in self._places:
            self._places[watch] = place
            self._prefixes.clear()

    def note_move(self, place: _Place, mask: int, cookie: int) -> None:
        if mask & In.IN_MOVED_FROM:
            self._departures[place] = cookie
        elif mask & In.IN_MOVED_TO:
            self._arrivals[cookie] = place

    def relocate(self, watch: int) -> None:
        """Handles the folder's own move event, which follows those of its old and new parents."""
        self._prefixes.clear()
        if old := self._places.pop(watch, None):
            cookie = self._departures.pop(old, 0)
            if new := self._arrivals.pop(cookie, None):
                self._places[watch] = new


class Queue:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.descriptor = _checked(inotify_init())
        self._events = Events(set(), set())
        self.gap: str | None = None
        """Why some events were missed, if any were."""
        os.set_blocking(self.descriptor, False)
        os.set_inheritable(self.descriptor, False)
        try:
            self._watch_all()
            self._drain()  # our own walk made these events, and in a large tree they overflow the queue
        except OSError:
            self.close()
            raise

    def take(self) -> Events:
        """Returns the events that `read` has gathered since the last call."""
        events, self._events = self._events, Events(set(), set())
        return events

    def read(self, searched: Container[str]) -> None:
        """Empties the kernel's queue. Opens in the `searched` folders are of no interest, and are dropped."""
        if not (data := self._drain()):
            return
        try:
            arrived, overflowed = self._parse(data, searched)
            if overflowed:
                self.gap = "events came faster than they could be read, and some were lost"
                self._watch_all()
            else:
                for place in arrived:
                    self._watch_under(place)
        except OSError as error:
            self.gap = error.strerror

    def _drain(self) -> bytes:
        """Takes only the events that are there now: reading until none is left could go on for ever."""
        [size] = struct.unpack("I", fcntl.ioctl(self.descriptor, termios.FIONREAD, bytes(4)))
        return os.read(self.descriptor, size) if size else b""

    def _parse(self, data: bytes, searched: Container[str]) -> tuple[set[_Place], bool]:
        """Returns the folders that have arrived, and whether events were lost."""
        folders, (opened, changed), arrived, overflowed = self._folders, self._events, set(), False
        text, at, end, unpack = data.decode("latin-1"), 0, len(data), _HEADER.unpack_from
        prefixes: dict[int, str | None] = {}
        while at < end:
            watch, mask, cookie, length = unpack(data, at)
            at += _HEADER_BYTES + length
            if mask == _OPEN:  # nearly every event
                if watch not in prefixes:
                    prefix = folders.prefix(watch)
                    prefixes[watch] = None if prefix is None or within(parent(prefix), searched) else prefix
                if (prefix := prefixes[watch]) is not None:
                    opened.add(prefix + _name(text[at - length : at]))
            elif mask & In.IN_MOVE_SELF:
                folders.relocate(watch)
                prefixes.clear()
            elif mask & In.IN_Q_OVERFLOW:
                overflowed = True
            elif length and mask & _CHANGED:
                name = _name(text[at - length : at])
                if (prefix := folders.prefix(watch)) is not None:
                    changed.add(prefix + name)
                if mask & In.IN_ISDIR:
                    folders.note_move(place := _Place(watch, name), mask, cookie)
                    if mask & _ARRIVED:
                        arrived.add(place)
        return arrived, overflowed

    def close(self) -> None:
        os.close(self.descriptor)

    def _watch_all(self) -> None:
        root_watch = self._add_watch(self._root)
        self._folders = _Folders(root_watch)
        with os.scandir(self._root) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    self._watch_under(_Place(root_watch, entry.name))

    def _watch_under(self, top: _Place) -> None:
        if (prefix := self._folders.prefix(top.above)) is None:
            return
        watches = {parent(prefix + top.name): top.above}
        for path, folder, _ in tree.walk(self._root, prefix + top.name, self._note_locked):
            watches[path] = self._add_watch(f"/proc/self/fd/{folder}")
            self._folders.add(watches[path], _Place(watches[parent(path)], os.path.basename(path)))

    def _note_locked(self, folder: str) -> None:
        self.gap = "a folder was locked before it could be watched"

    def _add_watch(self, folder: str | Path) -> int:
        return _checked(inotify_add_watch(self.descriptor, os.fsencode(folder), _MASK))
