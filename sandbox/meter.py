"""Measures a sandbox's peak memory and CPU time, if its processes are visible from the host."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

# A long command is sampled ever less often.
_FIRST_SAMPLE_SEC, _LONGEST_GAP_SEC = 0.05, 0.5


def _process_tree(process: psutil.Process) -> list[psutil.Process]:
    """A process and its descendants. psutil's way reads every process, too slow with many sandboxes."""
    if not Path("/proc/thread-self/children").exists():
        return [process, *process.children(recursive=True)]
    family = [process]
    for member in family:
        with suppress(OSError, psutil.Error):
            for task in Path(f"/proc/{member.pid}/task").iterdir():
                for pid in (task / "children").read_bytes().split():
                    with suppress(psutil.Error):
                        family.append(psutil.Process(int(pid)))
    return family


class Meter:
    def __init__(self) -> None:
        self.peak_memory_bytes: int | None = None
        self.cpu_sec: float | None = None
        self._guest: psutil.Process | None = None
        self._timer: asyncio.TimerHandle | None = None

    def follow(self, pid: int | None, name: str) -> None:
        """Starts to measure the guest. `name` is checked, as an engine in a VM gives an unrelated pid."""
        with suppress(psutil.Error):
            if pid and name in (guest := psutil.Process(pid)).cmdline():
                self._guest = guest

    @contextmanager
    def sampling(self) -> Iterator[None]:
        self._schedule(_FIRST_SAMPLE_SEC)
        try:
            yield
        finally:
            if self._timer:
                self._timer.cancel()

    def finish(self) -> None:
        """Takes the last sample. Call before the guest ends: its CPU time includes its reaped children's."""
        guest, self._guest = self._guest, None
        with suppress(psutil.Error):
            if guest:
                self._add_cpu(sum(sum(process.cpu_times()[:4]) for process in _process_tree(guest)))
                self._note(guest.memory_info().rss)

    def add(self, other: "Meter") -> None:
        """Adds what a closed sandbox used, if that was measured."""
        if other.cpu_sec is not None:
            self._add_cpu(other.cpu_sec)
            self._note(other.peak_memory_bytes or 0)

    def _schedule(self, gap_sec: float) -> None:
        def sample() -> None:
            loop.run_in_executor(None, self._sample)
            self._schedule(min(gap_sec * 2, _LONGEST_GAP_SEC))

        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(gap_sec, sample) if self._guest else None

    def _sample(self) -> None:
        total = 0
        with suppress(psutil.Error):
            for process in _process_tree(guest) if (guest := self._guest) else []:
                with suppress(psutil.Error):
                    total += process.memory_info().rss
        self._note(total)

    def _add_cpu(self, seconds: float) -> None:
        self.cpu_sec = round((self.cpu_sec or 0) + seconds, 2)

    def _note(self, resident_bytes: int) -> None:
        self.peak_memory_bytes = max(self.peak_memory_bytes or 0, resident_bytes)
