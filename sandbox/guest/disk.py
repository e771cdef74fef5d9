"""Measures how much of the workspace's disk a command uses, and whether that disk ran out."""

import os
from collections.abc import Callable, Sequence
from functools import cache

from . import procfs
from .paths import WORKSPACE, mount_point

FULL_BYTES = 1 << 20
"""A disk with less room counts as full: file systems refuse writes a little before they report none."""
ENTRY_BYTES = 4096
"""What any file or folder is charged, since a disk can run out of inodes too."""
EXACT_DISKS = ("ext4", "xfs", "btrfs")
"""File systems on which a process's `write_bytes` is known to count all that it writes."""


class Use:
    """In bytes, how much a call added in the end and at its peak. `full` says that it met a full disk."""

    def __init__(self, growth: int = 0, peak: int = 0, full: bool = False) -> None:
        self.growth, self.peak, self.full = growth, peak, full

    def report(self) -> tuple[int, int, bool]:
        return self.growth, self.peak, self.full


@cache
def _kind_of_disk() -> str:
    with open("/proc/self/mounts", "rb") as mounts:
        kinds = {point: kind for _, point, kind, *_ in map(bytes.split, mounts)}
    return kinds[WORKSPACE.encode()].decode()


def _bytes_written(io: bytes) -> int:
    # On other disks, such as tmpfs, wchar has to serve too, though it includes pipes and /tmp.
    names = (b"write_bytes:",) if _kind_of_disk() in EXACT_DISKS else (b"write_bytes:", b"wchar:")
    return max(procfs.numbers(io, *names), default=0)


class DiskGauge:
    def __init__(self, own_io: int, flush: Callable[[str], None], pids: Sequence[int]) -> None:
        """`flush` is passed in because the host imports this module, and cannot always import `linux`."""
        self._own_io, self._flush = own_io, flush
        self._start = os.statvfs(mount_point(WORKSPACE))
        self._written_at_start = self._written(pids)
        self._most_taken = self._flushed = 0
        self._full = False

    def look(self) -> int:
        """How much room the disk has lost, to anyone, since the command began."""
        start, now = self._start, os.statvfs(mount_point(WORKSPACE))
        taken = (start.f_bavail - now.f_bavail) * now.f_frsize
        if now.f_files and now.f_favail < start.f_favail and taken >= 0:  # some disks count no inodes
            taken = max(taken, (start.f_favail - now.f_favail) * ENTRY_BYTES)
        self._most_taken = max(self._most_taken, taken)
        if (now.f_blocks and now.f_bavail * now.f_frsize < FULL_BYTES) or (now.f_files and not now.f_favail):
            self._full = True
        return taken

    def use(
        self, changed_paths: int, pids: Sequence[int], failed_unseen: bool = False, has_ended: bool = False
    ) -> Use:
        """The lesser of the room that the disk lost and the bytes written, since each can overstate.

        Other programs use the disk too, and not every write stays on it. `failed_unseen` says that a process
        failed in a command that had a file with no name. If it wrote enough to fill the disk, it did.
        """
        written = max(self._written(pids) - self._written_at_start, 0) + changed_paths * ENTRY_BYTES
        # btrfs shows room as taken or freed only once that has reached the device.
        if _kind_of_disk() == "btrfs" and written - self._flushed > (0 if has_ended else FULL_BYTES):
            self._flush(os.path.dirname(__file__))  # it is on the same disk, and no command can lock it
            self._flushed = written
        taken, room = self.look(), self._start.f_bavail * self._start.f_frsize
        # With no path changed it can only have had files with no name, and those go with its processes.
        growth = min(taken, written) if changed_paths else max(min(taken, written), 0) if pids else 0
        if failed_unseen and written > room - FULL_BYTES:
            # Closing such a file frees its room with no call that the monitor sees.
            return Use(growth, room, True)
        return Use(growth, min(self._most_taken, written), self._full and changed_paths > 0)

    def _written(self, pids: Sequence[int]) -> int:
        # The guest's own figures include those of every process that has been reaped.
        own = _bytes_written(os.pread(self._own_io, 4096, 0))
        return own + sum(_bytes_written(procfs.read(f"/proc/{pid}/io", 4096)) for pid in pids)
