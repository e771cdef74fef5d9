"""The monitor: it learns which file each system call of a command names, notes that, and lets it run.

The filter in `seccomp.py` *traps* such a call: the task waits while the monitor reads the path from its
memory and follows it as the kernel would. This happens for every open, so it has to be quick.
"""

import errno
import os
import stat
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from fcntl import ioctl

from . import sqlite
from .attempts import Attempts, SideFileWanted
from .channel import Message
from .following import DeadEnd, is_system, resolve_for
from .holes import Holes, RenameWanted
from .linux import ADDFD, NOTIF_ADDFD, NOTIF_RECV, NOTIF_SEND, NOTIF_SET_FLAGS, NOTIFICATION, RESPONSE
from .paths import mount_point
from .syscall_numbers import numbers
from .syscalls import AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, TRAPPED, Place, Syscall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .guard import Guard

_SYNC_WAKE_UP = _CONTINUE = 1
_BLANK = bytes(NOTIFICATION.size)
_AT_FDCWD = -100 & 0xFFFFFFFF
_AF_UNIX = struct.pack("H", 1)
_PATH_MAX = 4096

_RELINKING = {"rename", "link", "make", "remove", "remove_folder"}
_MAKING_LINKS = (TRAPPED["symlink"], TRAPPED["symlinkat"])
_CREAT_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


def _descriptor(position: int | None, arguments: Sequence[int]) -> int:
    return _AT_FDCWD if position is None else arguments[position] & 0xFFFFFFFF


def _make_guard(listener: int, setup: Message) -> "Guard":
    from .guard import Guard  # only a check needs it, and each import slows a sandbox's start

    return Guard(listener, setup)


class Monitor:
    def __init__(self, listener: int, machine: str, guard: Message | None, holes: Holes | None) -> None:
        self.listener, self.holes = listener, holes
        self.calls = {number: TRAPPED[name] for name, number in numbers(machine).items() if name in TRAPPED}
        self.relinking: set[int] = set()
        """Tasks that may be in the middle of a call that changes where a path leads."""
        self.starting: dict[int, tuple[str, str]] = {}
        """For each task's last `execve`, which may yet fail: the path that it named, and where that leads."""
        self.before_bind: Callable[[int], None] | None = None
        """Is told each IP port that a command is about to take."""
        self._memory: dict[int, int] = {}
        self._proc = mount_point("/proc")
        # A guard hands over descriptors, which Linux can since 5.9. An older one fails here with EINVAL.
        with suppress(FileNotFoundError):
            ioctl(listener, NOTIF_ADDFD, ADDFD.pack(0, 0, listener, 0, 0))
        # Since Linux 6.6 the caller can hand us its CPU, which makes a trap three times quicker.
        with suppress(OSError):
            ioctl(listener, NOTIF_SET_FLAGS, _SYNC_WAKE_UP)
        self.guard = _make_guard(listener, guard) if guard else None

    def answer(self, attempts: Attempts | None = None) -> None:
        """Takes one waiting call, notes it in `attempts` if given, and lets it run."""
        try:
            cookie, tid, _, number, _, _, *arguments = NOTIFICATION.unpack(
                ioctl(self.listener, NOTIF_RECV, _BLANK)
            )
        except FileNotFoundError:  # a signal interrupted the call
            return
        try:
            if self.holes and self.calls[number].action == "list":
                self.relinking.discard(tid)
                if self.holes.answer_listing(self.listener, cookie, tid, arguments):
                    return
            elif attempts is not None:
                self._note(attempts, tid, self.calls[number], arguments)
                if self.guard and self._ask_guard(self.guard, cookie, tid, self.calls[number], arguments):
                    return
            response = RESPONSE.pack(cookie, 0, 0, _CONTINUE)
        except RenameWanted as wanted:
            wanted.ask_host(self.listener, cookie)
            return
        except SideFileWanted:
            self._answer_with_side_file(cookie, tid)
            return
        except OSError as error:  # a call whose path we cannot learn must not run
            response = RESPONSE.pack(cookie, 0, -(error.errno or errno.EPERM), 0)
        try:  # noqa: SIM105 (suppress is slow, and this runs for every open)
            ioctl(self.listener, NOTIF_SEND, response)
        except FileNotFoundError:
            pass

    def forget(self, tid: int) -> None:
        """Closes our handle on a task's memory, when it has ended or has called `execve`."""
        self.starting.pop(tid, None)
        if (memory := self._memory.pop(tid, None)) is not None:
            os.close(memory)

    def may_block(self, tid: int, call: Syscall, arguments: Sequence[int]) -> bool:
        """Whether the call could wait for ever, and so must stay open to signals."""
        with suppress(OSError, DeadEnd):
            if call.action in ("open", "create"):
                path = self._locate(tid, call.place, arguments, follow=True)
                return path is not None and stat.S_ISFIFO(os.stat(path).st_mode)
        return False

    def _note(self, attempts: Attempts, tid: int, call: Syscall, arguments: Sequence[int]) -> None:
        action, follow, destination = call.action, call.follows, call.destination
        flags = 0 if call.flags is None else arguments[call.flags] & 0xFFFFFFFF
        if action in _RELINKING:
            self.relinking.add(tid)
        else:
            self.relinking.discard(tid)

        if action == "open":
            follow = not (flags & os.O_NOFOLLOW or (flags & os.O_CREAT and flags & os.O_EXCL))
        elif action == "link":
            follow = bool(flags & AT_SYMLINK_FOLLOW)
        elif action == "bind":
            if self._bytes(tid, arguments[1], len(_AF_UNIX)) != _AF_UNIX:
                if self.before_bind:
                    self.before_bind(int.from_bytes(self._bytes(tid, arguments[1] + 2, 2), "big"))
                return
            arguments = (0, arguments[1] + len(_AF_UNIX))
        elif follow:
            follow = not flags & AT_SYMLINK_NOFOLLOW

        attempts.task = tid
        try:
            path = self._locate(tid, call.place, arguments, follow, action)
            if action == "run":
                asked = self._text(tid, arguments[call.place[1] or 0])
                self.starting[tid] = asked, path or asked
            if destination is not None:
                purpose = "make" if os.path.isdir(path or "") else ""  # only a folder's name may end in "/"
                target = self._locate(tid, destination, arguments, False, purpose)
                if self.holes:
                    self.holes.screen(attempts, action, flags, path or "/", target or "/")
                    if action == "link" or not flags:
                        self.holes.check_pins(attempts, path or "/", target or "/", action == "link")
                getattr(attempts, action)(path or "/", target or "/", flags)
            elif path is not None:
                if self.holes:
                    self.holes.screen(attempts, action, flags, path)
                getattr(attempts, action)(path, flags)
        except DeadEnd as end:
            attempts.look(end.path, 0)

    def _answer_with_side_file(self, cookie: int, tid: int) -> None:
        from .opener import Opener  # few commands need it, and each import slows a sandbox's start

        opener = Opener(self.listener, cookie, tid)
        try:
            opener.hand_over(sqlite.private_side_file(), os.O_CLOEXEC)
        except OSError as error:
            opener.respond(0, error.errno or errno.EIO)

    def _ask_guard(
        self, guard: "Guard", cookie: int, tid: int, call: Syscall, arguments: Sequence[int]
    ) -> bool:
        """Whether the guard has answered the call."""
        descriptor_at, path_at = call.place
        if call in _MAKING_LINKS:
            guard.link(tid)
        if call.action not in ("open", "create", "run") or path_at is None:
            return False
        named = self._text(tid, arguments[path_at])
        base = "/" if named.startswith("/") else self._base(tid, _descriptor(descriptor_at, arguments))
        if call.action == "run":
            guard.run(cookie, tid, base, named)
            return False
        flags = _CREAT_FLAGS if call.flags is None else arguments[call.flags] & 0x7FFFFFFF
        return guard.open(cookie, tid, base, named, flags, mode=arguments[(call.flags or 0) + 1])

    def _base(self, tid: int, descriptor: int) -> str:
        """The folder that a relative path starts from."""
        entry = f"{tid}/cwd" if descriptor == _AT_FDCWD else f"{tid}/fd/{descriptor}"
        try:
            return os.readlink(entry, dir_fd=self._proc)
        except FileNotFoundError:
            raise OSError(errno.EBADF, "no such descriptor") from None

    def _locate(
        self, tid: int, place: Place, arguments: Sequence[int], follow: bool, action: str = ""
    ) -> str | None:
        """The absolute path that the call names, or None if it cannot be in the workspace."""
        descriptor_at, path_at = place
        path = self._text(tid, arguments[path_at]) if path_at is not None and arguments[path_at] else ""
        if path.startswith("/"):
            if is_system(path):
                return None
            base = "/"
        else:
            descriptor = _descriptor(descriptor_at, arguments)
            base = self._base(tid, descriptor)
            if not path:
                return None if descriptor == _AT_FDCWD else base
            if not follow and "/" not in path and path not in (".", "..") and base != "/":
                return f"{base}/{path}"
        return resolve_for(tid, base, path, follow, action)

    def _text(self, tid: int, address: int) -> str:
        text, end, _ = self._bytes(tid, address, 256).partition(b"\0")
        if not end:
            text, end, _ = self._bytes(tid, address, _PATH_MAX).partition(b"\0")
        if not end:
            raise OSError(errno.ENAMETOOLONG, "the path has no end")
        return text.decode("utf-8", "surrogateescape")

    def _bytes(self, tid: int, address: int, size: int) -> bytes:
        if (memory := self._memory.get(tid)) is None:
            memory = self._memory[tid] = os.open(f"{tid}/mem", os.O_RDONLY, dir_fd=self._proc)
        try:
            # On arm64 a pointer's top byte may hold a tag.
            return os.pread(memory, size, address & 0x00FFFFFFFFFFFFFF)
        except OSError:
            raise OSError(errno.EFAULT, "bad address") from None
