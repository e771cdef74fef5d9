"""Opens a file on behalf of a task that is waiting in a trapped `open`, and hands it the descriptor.

If the call itself were let through, another thread could change the path, or a link on it, after we had
checked it. Handing over a descriptor needs Linux 5.9.
"""

import _thread
import errno
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from fcntl import ioctl

from . import procfs
from .linux import ADDFD, NOTIF_ADDFD, NOTIF_SEND, RESPONSE

_AT_THIS_NUMBER = 1


class Opener:
    def __init__(self, listener: int, cookie: int, tid: int) -> None:
        self._listener, self._cookie, self._tid = listener, cookie, tid

    def open(self, path: str, flags: int, mode: int, is_allowed: Callable[[str], bool]) -> None:
        """Answers the call, or raises OSError. `is_allowed` is asked about the file that the path led to."""
        if flags & os.O_PATH:  # such a descriptor cannot be handed over
            flags = flags & os.O_CLOEXEC | os.O_RDONLY | os.O_NONBLOCK
        try:
            pinned = _pin(path, flags & os.O_NOFOLLOW, is_allowed)
        except FileNotFoundError:
            if not flags & os.O_CREAT:
                raise
            self.hand_over(self._create(path, flags, mode), flags)
            return
        if stat.S_ISFIFO(os.fstat(pinned).st_mode):  # it waits for its other end
            try:
                _thread.start_new_thread(self._reopen, (pinned, flags))
            except RuntimeError:
                os.close(pinned)
                raise OSError(errno.EAGAIN, "too many tasks are waiting for a pipe") from None
        else:
            self._reopen(pinned, flags)

    def blank(self, descriptor: int) -> None:
        """Puts /dev/null in the place of one of the task's descriptors."""
        with open(os.devnull, "rb") as nothing:
            self.replace(descriptor, nothing.fileno(), 0)

    def replace(self, theirs: int, ours: int, flags: int) -> None:
        self._add(ours, _AT_THIS_NUMBER, theirs, flags & os.O_CLOEXEC)

    def _create(self, path: str, flags: int, mode: int) -> int:
        above, name = os.path.split(path)
        status = procfs.read(f"/proc/{self._tid}/status").splitlines()
        umask = next((int(line.split()[1], 8) for line in status if line.startswith(b"Umask:")), 0)
        folder = _pin(above, os.O_DIRECTORY, lambda real: real == above)
        try:
            made = os.open(name, flags | os.O_EXCL, dir_fd=folder)
        finally:
            os.close(folder)
        os.fchmod(made, mode & 0o777 & ~umask)
        return made

    def _reopen(self, pinned: int, flags: int) -> None:
        try:
            opened = os.open(f"/proc/self/fd/{pinned}", flags & ~os.O_NOFOLLOW | os.O_NOCTTY)
        except OSError as error:
            self.respond(0, error.errno or errno.EIO)
        else:
            self.hand_over(opened, flags)
        finally:
            os.close(pinned)

    def hand_over(self, opened: int, flags: int) -> None:
        """Answers the call with this descriptor, and closes our copy."""
        number = code = 0
        try:
            number = self._add(opened, 0, 0, flags & os.O_CLOEXEC)
        except OSError as error:
            code = error.errno or errno.EIO
        os.close(opened)  # before the reply, or running a program that the task writes gives ETXTBSY
        self.respond(number, code)

    def _add(self, ours: int, how: int, theirs: int, flags: int) -> int:
        request = bytearray(ADDFD.pack(self._cookie, how, ours, theirs, flags))
        return int(ioctl(self._listener, NOTIF_ADDFD, request))

    def respond(self, value: int, code: int) -> bool:
        """False if a signal has interrupted the call."""
        with suppress(FileNotFoundError):
            ioctl(self._listener, NOTIF_SEND, RESPONSE.pack(self._cookie, value, -code, 0))
            return True
        return False


def _pin(path: str, flags: int, is_allowed: Callable[[str], bool]) -> int:
    """A descriptor that fixes which file is meant, without opening it yet."""
    pinned = os.open(path, os.O_PATH | flags)
    if not is_allowed(os.readlink(f"/proc/self/fd/{pinned}")):
        os.close(pinned)
        raise OSError(errno.ESTALE, "the path changed while it was being opened")
    return pinned
