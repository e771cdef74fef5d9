"""The monitor's part in leaving paths out of a granted folder. See `sandbox/holes.py` for the whole.

A mount covers each hidden path, but its name would still be listed, and `grep -r` or pytest would trip over
it. So the monitor takes it out of listings, and fails a call on it as if nothing were there. It also refuses
to make a path that is left out. A program that fools the monitor gains nothing by it.
"""

import errno
import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress

from . import git, linux, procfs
from .attempts import Attempts
from .channel import Channel, Message
from .paths import WORKSPACE, child, folders_of, nearest, parent, relative, unfollowed, within
from .rules import WRITE, Rules
from .syscall_numbers import numbers

_MAKING = ("create", "make", "make_node", "bind")
_REMOVING = ("remove", "remove_folder")
_MAX_LISTING_BYTES = 1 << 16
_LENGTH_AT, _NAME_AT = 16, 19  # in a linux_dirent64


class RenameWanted(Exception):
    """Tells the monitor to have the host do a rename or a hard link. See `sandbox/renames.py`."""

    def __init__(self, channel: Channel, old: str, new: str, keeps_old: bool) -> None:
        self._channel, self._request = channel, (old, new, keeps_old)

    def ask_host(self, listener: int, cookie: int) -> None:
        from .opener import Opener

        self._channel.on_renamed = lambda call, code: Opener(listener, int(call), 0).respond(0, code)
        self._channel.send({"rename": [str(cookie), *self._request]})


class Holes:
    def __init__(self, setup: Message, channel: Channel) -> None:
        self._channel = channel
        major, minor, *_ = os.uname().release.replace("-", ".").split(".")
        self.waits_killably = (int(major), int(minor)) >= (5, 19)
        """Whether a signal can be kept from restarting a call that we have begun to carry out."""
        self._unpinned = setup["mounts"].keys() - setup["holes"]["pinned"]
        self._rules: Rules = setup["rules"]
        self._mounts, self._ways = setup["mounts"], setup["ways"]
        self._existing, self.hidden = set(setup["holes"]["existing"]), set(setup["holes"]["hidden"])
        self._above = folders_of(self._existing)
        self._with_hidden_entries = set(map(parent, self.hidden))
        unfollowed.update(f"{WORKSPACE}/{name}" for name in self.hidden)

    def screen(self, attempts: Attempts, action: str, flags: int, path: str, target: str = "/") -> None:
        """Raises OSError if the call names a hidden path, or would make or change one that is left out."""
        name, new = relative(path), relative(target)
        if name is not None:
            if action in _MAKING or (action == "open" and flags & os.O_CREAT):
                self._check_new(attempts, name, is_folder=action == "make")
            elif within(name, self.hidden):
                is_routine = attempts.task in attempts.git_tasks and name.endswith(git.SETTINGS_FILES)
                is_look = action == "look" or (action == "open" and flags & os.O_PATH)
                if not is_routine:
                    (attempts.probed if is_look else attempts.sought).add(name)
                raise FileNotFoundError(errno.ENOENT, name)
            elif action in _REMOVING and name in self._existing and self._is_left_out(name):
                _refuse(attempts, name)
            elif action in _REMOVING and name in self._above and self._rules.level(name) == WRITE:
                reason = f"{name} cannot be removed, since part of it is left out of your grant."
                attempts.reasons[reason] = None
        if new is not None:
            self._check_new(attempts, new, is_folder=os.path.isdir(path))
        if action == "rename":
            self._check_move(attempts, name, new)

    def check_pins(self, attempts: Attempts, source: str, destination: str, keeps_old: bool) -> None:
        """Raises RenameWanted if only a pinned folder's mount would make this rename or link fail."""
        old, new, mounts = relative(source), relative(destination), self._mounts
        if old is None or new is None or old in mounts or new in mounts or not self.waits_killably:
            return
        is_split = nearest(old, mounts) != nearest(new, mounts)
        if not is_split or nearest(old, self._unpinned) != nearest(new, self._unpinned):
            return
        if self._rules.level(old) != WRITE or not os.path.lexists(old):  # such as an O_TMPFILE
            return
        changed = (new,) if keeps_old else (old, new)
        if not all(os.access(parent(name), os.W_OK | os.X_OK) for name in changed):
            os.stat(parent(new))  # a missing folder has an error of its own
            raise PermissionError(errno.EACCES, new)
        (attempts.link if keeps_old else attempts.rename)(source, destination, 0, by_host=True)
        raise RenameWanted(self._channel, old, new, keeps_old)

    def answer_listing(self, listener: int, cookie: int, tid: int, arguments: Sequence[int]) -> bool:
        """Answers a `getdents64` without the hidden names. False if the folder has none.

        The task's descriptor is replaced by ours, since that is the only way to move its position on.
        """
        from .opener import Opener  # few sandboxes need it, and each import slows their start

        descriptor, address, size = arguments[0] & 0xFFFFFFFF, arguments[1], arguments[2] & 0xFFFFFFFF
        opener, link = Opener(listener, cookie, tid), f"/proc/{tid}/fd/{descriptor}"
        folder = None
        with suppress(OSError):
            folder = relative(os.readlink(link))
        if folder is None or folder not in self._with_hidden_entries:
            return False
        _, position, _, flags, *_ = procfs.read(f"/proc/{tid}/fdinfo/{descriptor}").split() or [b"0"] * 4
        ours, number = os.open(link, os.O_RDONLY | os.O_DIRECTORY), numbers(os.uname().machine)["getdents64"]
        try:
            os.lseek(ours, int(position), os.SEEK_SET)
            kept = b""
            while not kept and (data := linux.read_entries(number, ours, min(size, _MAX_LISTING_BYTES))):
                kept = b"".join(row for name, row in _entries(data) if child(folder, name) not in self.hidden)
            with open(f"/proc/{tid}/mem", "r+b", buffering=0) as memory:
                os.pwrite(memory.fileno(), kept, address & 0x00FFFFFFFFFFFFFF)
            opener.replace(descriptor, ours, int(flags, 8))
            if not opener.respond(len(kept), 0):  # the call will be made again
                os.lseek(ours, int(position), os.SEEK_SET)
        finally:
            os.close(ours)
        return True

    def _is_left_out(self, name: str) -> bool:
        """Whether the grant forbids writing it, though the folder that holds it is mounted writable."""
        if self._rules.level(name) == WRITE:
            return False
        mount = self._mounts[nearest(parent(name), self._mounts) or "."]
        return bool(mount["writable"] and (mount["granted"] or self._rules.level(parent(name)) == WRITE))

    def _check_new(self, attempts: Attempts, name: str, is_folder: bool) -> None:
        if within(name, self.hidden) or (
            self._is_left_out(name) and not os.path.lexists(name) and not (is_folder and name in self._ways)
        ):
            _refuse(attempts, name)

    def _check_move(self, attempts: Attempts, old: str | None, new: str | None) -> None:
        if new and new in self._existing and self._is_left_out(new):
            _refuse(attempts, new)
        is_hole = old and old in self._existing and self._is_left_out(old)
        if old and (is_hole or (old in self._above and self._rules.level(old) == WRITE)):
            _refuse(attempts, old, "cannot be moved, since some of it is left out of what you may write")
        if old is not None and new is not None and not os.path.islink(old):
            for folder, folders, files in os.walk(old):
                for name in (*folders, *files):
                    self._check_new(attempts, f"{new}{folder[len(old) :]}/{name}", name in folders)


def _refuse(attempts: Attempts, name: str, reason: str = "is left out of what you may write") -> None:
    attempts.refused.add(name)
    attempts.reasons[f"forbidden: {name} {reason}."] = None
    raise PermissionError(errno.EACCES, reason)


def _entries(data: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and the bytes of each entry in a listing."""
    at = 0
    while at < len(data):
        row = data[at : at + struct.unpack_from("H", data, at + _LENGTH_AT)[0]]
        yield os.fsdecode(row[_NAME_AT:].partition(b"\0")[0]), row
        at += len(row)
