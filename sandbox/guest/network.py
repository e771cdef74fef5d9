"""Notices attempts to reach the network, from the kernel's counters for the sandbox's own namespace."""

import os
from functools import cache

# A name look-up counts under NoPorts: it goes to loopback, where no name server listens.
_FAILURES = ((b"Ip:", b"OutNoRoutes"), (b"Udp:", b"NoPorts"))


def count_failures(snmp: bytes) -> int:
    """`snmp` is the text of /proc/net/snmp. Each protocol has a line of names, and then a line of values."""
    total = 0
    for protocol, counter in _FAILURES:
        names, values = (line.split() for line in snmp.splitlines() if line.startswith(protocol))
        total += int(values[names.index(counter)])
    return total


class _Counters:
    def __init__(self) -> None:
        self._file = os.open("/proc/net/snmp", os.O_RDONLY)
        self._text = b""
        self._failures = 0

    def have_risen(self) -> bool:
        text = os.pread(self._file, 1 << 14, 0)
        if text == self._text:  # most commands send nothing at all
            return False
        before, self._text, self._failures = self._failures, text, count_failures(text)
        return self._failures > before


_counters = cache(_Counters)


def was_tried() -> bool:
    """Whether a program has tried to reach the network since this was last asked."""
    return _counters().have_risen()
