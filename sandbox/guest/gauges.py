"""Measures a running command against its limits.

The kernel's resource limits apply to one process at a time, and bubblewrap has no cgroup, so the guest adds
up the use of all processes itself.
"""

import os
from collections.abc import Mapping, Sequence

from . import procfs
from .background import processes
from .disk import DiskGauge
from .linux import flush_disk
from .paths import mount_point

MIB = 1 << 20
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_SCRATCH = ("/tmp", "/dev/shm")
_MAX_SCRATCH_FILES = 200_000


def _read(pid: int, name: str) -> bytes:
    return procfs.read(f"/proc/{pid}/{name}", 8192)


def _scratch_use(folder: str) -> tuple[int, int]:
    disk = os.statvfs(mount_point(folder))
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize, disk.f_files - disk.f_ffree


def _memory_bytes(pids: list[int], limit: int) -> int:
    resident = sum(int(statm.split()[1]) for pid in pids if (statm := _read(pid, "statm"))) * _PAGE_BYTES
    if resident <= limit:
        return resident
    # Slower, but it leaves out mapped files and counts a shared page once.
    shares = (procfs.numbers(_read(pid, "smaps_rollup"), b"Pss_Anon:", b"Pss_Shmem:") for pid in pids)
    return sum(map(sum, shares)) * 1024 if _read(pids[0], "smaps_rollup") or len(pids) > 1 else resident


def past_disk_limit(limits: Mapping[str, int]) -> str:
    return f"it passed the limit of {limits['disk_mb']} MB of disk for all that the team writes"


class Gauges:
    def __init__(
        self, limits: Mapping[str, int], own_io: int, disk_left: float, earlier: Sequence[int]
    ) -> None:
        """`earlier` are the processes that are there already."""
        self._limits, self.disk_left = limits, disk_left
        self.disk = DiskGauge(own_io, flush_disk, earlier)
        self._scratch_at_start = {folder: _scratch_use(folder) for folder in _SCRATCH}

    def exceeded(self, changed_paths: int) -> str | None:
        """The limit that has been passed, if any."""
        pids = processes()
        if len(pids) > self._limits["processes"]:  # zombies too, which the tracer no longer counts
            return self.too_many_processes()
        memory_limit = self._limits["memory_mb"] * MIB
        if _memory_bytes(pids, memory_limit) > memory_limit:
            return f"it used more than {self._limits['memory_mb']} MB of memory"
        if self.disk.use(changed_paths, pids).peak > self.disk_left:
            return past_disk_limit(self._limits)
        return self.scratch_full()

    def too_many_processes(self) -> str:
        return f"it had more than {self._limits['processes']} processes and threads"

    def scratch_full(self) -> str | None:
        for folder, (size_before, files_before) in self._scratch_at_start.items():
            size, files = _scratch_use(folder)
            if size > size_before and size >= self._limits["tmp_mb"] * MIB:
                return f"it filled the {self._limits['tmp_mb']} MB of disk in {folder}"
            if files > max(files_before, _MAX_SCRATCH_FILES):
                return f"it made more than {_MAX_SCRATCH_FILES:,} files in {folder}"
        return None
