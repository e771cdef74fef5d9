"""Counts what the sandboxes on one workspace add to the host's disk, and assigns blame if it fills up."""

import asyncio
import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sandbox.errors import DiskFull
from sandbox.guest.disk import FULL_BYTES

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@dataclass
class Charge:
    """One call's use of the disk, in bytes, and how much it may still add."""

    left_bytes: int
    growth: int = 0
    peak: int = 0
    full: bool = False

    def add(self, growth: int, peak: int, full: bool) -> None:
        self.peak = max(self.peak, self.growth + peak)
        self.growth += growth
        self.full |= full


class Disk:
    def __init__(self, limit_mb: int) -> None:
        self._limit_bytes = limit_mb << 20
        self._used_bytes = 0
        self._all_peaks = 0
        self._calls: set[asyncio.Event] = set()

    @asynccontextmanager
    async def charging(self) -> AsyncIterator[Charge]:
        """Raises DiskFull if the call met a full disk though the team had kept to its limit."""
        used, earlier_peaks = self._used_bytes, self._all_peaks
        # At least 1 MiB, so that a team that has used up its limit can still write an answer.
        charge = Charge(left_bytes=max(self._limit_bytes - used, 1 << 20))
        self._calls.add(ended := asyncio.Event())
        try:
            yield charge
        finally:
            self._used_bytes = max(0, self._used_bytes + charge.growth)
            self._all_peaks += charge.peak
            self._calls.remove(ended)
            ended.set()
        if charge.full:
            # Concurrent commands can each keep to the limit and together exceed it, so wait for their use.
            for other in list(self._calls):
                await other.wait()
            if used + self._all_peaks - earlier_peaks + FULL_BYTES < self._limit_bytes:
                raise DiskFull
