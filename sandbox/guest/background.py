"""Reads from /proc the state and the open files of the processes that commands have left running."""

import os
from collections.abc import Iterator
from contextlib import suppress

from . import procfs
from .attempts import Attempts
from .paths import relative
from .syscall_numbers import numbers

_CLONE_VFORK = 0x4000
# Each table in /proc, the column and value that mark a listening socket, and the column of its inode.
_SOCKET_TABLES = (("tcp", 3, b"0A", 9), ("tcp6", 3, b"0A", 9), ("unix", 3, b"00010000", 6))


def processes() -> list[int]:
    """The id of every process but the guest."""
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def threads(pid: int) -> list[int]:
    with suppress(OSError):
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    return []


def _state(tid: int) -> bytes:
    return procfs.read(f"/proc/{tid}/task/{tid}/stat").rpartition(b") ")[2][:1]


def is_zombie(tid: int) -> bool:
    return _state(tid) == b"Z"


def is_busy(tid: int) -> bool:
    """Whether it is computing or waiting for a disk."""
    return _state(tid) in (b"R", b"D")


def waits_in_vfork(tid: int, machine: str) -> bool:
    """Whether the task is in `vfork`. It cannot be stopped until its child starts a program or ends."""
    known = numbers(machine)
    number, flags, *_ = *procfs.read(f"/proc/{tid}/syscall").split(), b"", b""
    if not number.isdigit():
        return False
    is_like_vfork = int(number) == known["clone"] and bool(int(flags, 16) & _CLONE_VFORK)
    return (is_like_vfork or int(number) == known.get("vfork")) and _state(tid) == b"D"


def job_state(name: str) -> str:
    """The state of the process group whose leader has `name` in its command. See `SandboxResult.job`."""
    groups: dict[int, list[int]] = {}
    for pid in processes():
        with suppress(OSError):
            groups.setdefault(os.getpgid(pid), []).append(pid)
    for leader, members in groups.items():
        if leader in members and name.encode() in procfs.read(f"/proc/{leader}/cmdline"):
            return "listening" if any(map(_listens, members)) else "running"
    return "ended"


def _listens(pid: int) -> bool:
    """Whether it has a TCP or Unix socket that accepts connections."""
    with suppress(OSError):
        held = {target for _, target in procfs.descriptors(pid)}
        for table, column, listening, inode in _SOCKET_TABLES:
            for row in map(bytes.split, procfs.read(f"/proc/{pid}/net/{table}").splitlines()):
                if len(row) > inode and row[column] == listening and f"socket:[{int(row[inode])}]" in held:
                    return True
    return False


def note_open_files(attempts: Attempts) -> None:
    """Notes each file that background processes hold open, since the monitor sees only new opens."""
    for pid in processes():
        # A process's first thread may have ended, and then only the others show its files.
        tid = next((tid for tid in threads(pid) if not is_zombie(tid)), pid)
        with suppress(OSError):
            for path, access in _open_files(tid):
                _note(attempts, path, access)
            for path, access in _shared_mappings(tid):
                if _note(attempts, path, access) and access == os.O_RDWR:
                    _move_ctime(path)


def _note(attempts: Attempts, path: str, access: int) -> bool:
    """Notes an open file. False unless it is a regular file in the workspace."""
    if not ((name := relative(path)) and os.path.isfile(path)):
        return False
    if access != os.O_WRONLY:
        attempts.read.add(name)
    if access != os.O_RDONLY:
        attempts.written.add(name)
    return True


def _move_ctime(path: str) -> None:
    """Updates the ctime. The host detects changes by time, and a write to a dirty page updates none."""
    with suppress(OSError):
        found = os.lstat(path)
        os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns), follow_symlinks=False)


def _open_files(tid: int) -> Iterator[tuple[str, int]]:
    for number, path in procfs.descriptors(tid):
        if relative(path) and (fields := procfs.read(f"/proc/{tid}/fdinfo/{number}").split()):
            flags = int(fields[fields.index(b"flags:") + 1], 8)
            if not flags & os.O_PATH:
                yield path, flags & os.O_ACCMODE


def _shared_mappings(tid: int) -> Iterator[tuple[str, int]]:
    with open(f"/proc/{tid}/maps", "rb") as maps:
        for line in maps:
            _, mode, *_, name = line.rstrip(b"\n").split(maxsplit=5)
            if mode.endswith(b"s"):
                yield os.fsdecode(name), os.O_RDWR if b"w" in mode else os.O_RDONLY
