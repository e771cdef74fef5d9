"""Runs one command to its end, or to one of its limits. No process outlives it."""

import math
import os
import resource
import select
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from . import linux
from .attempts import Attempts
from .channel import Channel
from .disk import Use
from .gauges import MIB, Gauges, past_disk_limit
from .monitor import Monitor
from .output import Output
from .paths import mount_point
from .spawner import Spawner
from .tracer import Tracer

MAX_STREAM_BYTES = 64 * MIB
MAX_PATHS = 500_000
_TIMED_OUT = "it timed out"
_TICK_SEC = 0.02
_STRAGGLER_SEC = 1.0  # lets `> >(tee log)` and the like finish


class Finished:
    def __init__(
        self, exit_code: int, stdout: bytes, stderr: bytes, stopped: str | None, stragglers: bool, disk: Use
    ) -> None:
        """`stopped` is why the guest ended it."""
        self.exit_code, self.stdout, self.stderr = exit_code, stdout, stderr
        self.stopped, self.stragglers, self.disk = stopped, stragglers, disk
        self.timed_out = bool(stopped and stopped.startswith(_TIMED_OUT))


class Runner:
    """What lasts from one command to the next."""

    def __init__(self, channel: Channel, limits: Mapping[str, int], own_io: int) -> None:
        self.channel, self.limits, self.own_io = channel, limits, own_io
        self.machine = os.uname().machine
        self.child_signals = linux.child_signals()
        self.spawner = Spawner(self.machine)
        self.monitor = Monitor(self.spawner.listener, self.machine)
        self.nothing = os.open(os.devnull, os.O_RDONLY)

    def run(
        self,
        argv: Sequence[str],
        attempts: Attempts | None,
        timeout_sec: float,
        keep_bytes: int = MAX_STREAM_BYTES,
        disk_left: float = math.inf,
        stdin: int | None = None,
        executable: str | None = None,
    ) -> Finished:
        """With no `attempts` the program is one of our own, and runs unmonitored."""
        outputs = Output(keep_bytes), Output(self.limits["output_bytes"])
        streams = [self.nothing if stdin is None else stdin, *(output.write_end for output in outputs)]
        gauges = Gauges(self.limits, self.own_io, disk_left)
        start = partial(linux.spawn, executable or argv[0], argv, streams)
        try:
            pid = start() if attempts is None else self.spawner.spawn(start, self.monitor.answer)
        except Exception:
            for output in outputs:
                os.close(output.descriptor)
            raise
        finally:
            for output in outputs:
                os.close(output.write_end)
        return _Command(self, pid, attempts or Attempts({}), gauges, outputs, disk_left).finish(timeout_sec)


class _Command:
    def __init__(
        self,
        runner: Runner,
        pid: int,
        attempts: Attempts,
        gauges: Gauges,
        outputs: Sequence[Output],
        disk_left: float,
    ) -> None:
        self._runner, self._pid, self._attempts, self._gauges = runner, pid, attempts, gauges
        self._outputs = {output.descriptor: output for output in outputs}
        self._disk_left = disk_left
        self._tracer = Tracer(runner.monitor, attempts, runner.machine)
        self._attached = self._stragglers = self._told_of_git = False
        self._holds = self._unanswered_holds = 0
        self._poller = select.poll()
        for descriptor in (runner.monitor.listener, runner.child_signals, Channel.descriptor, *self._outputs):
            self._poller.register(descriptor, select.POLLIN)

    def finish(self, timeout_sec: float) -> Finished:
        try:
            stopped = self._obey_host() or self._watch(timeout_sec)
        finally:
            self._tracer.kill_all()
            self._answer_holds()
            stdout, stderr = (output.finish() for output in self._outputs.values())
        complained = any(b"No space left on device" in output for output in (stdout, stderr))
        disk = self._gauges.disk.use(self._changed_paths(), complained=complained)
        # A quick command can pass the limit and end between two ticks.
        if self._tracer.file_too_large or disk.growth > self._disk_left:
            stopped = stopped or past_disk_limit(self._runner.limits)
        code = self._tracer.exit_codes[self._pid]
        stopped = self._runner.monitor.breach or stopped
        if code:
            stopped = stopped or self._gauges.scratch_full()
        return Finished(128 - code if code < 0 else code, stdout, stderr, stopped, self._stragglers, disk)

    def _watch(self, timeout_sec: float) -> str | None:
        runner, monitor, tracer = self._runner, self._runner.monitor, self._tracer
        last_tick = time.monotonic()
        ran_sec = 0.0
        ended_at_sec = None
        while True:
            for descriptor, _ in self._poller.poll(_TICK_SEC * 1000):
                if descriptor == monitor.listener:
                    if not self._attached:
                        self._attach()
                    if self._attempts.written:  # this call may free the room that a write just lacked
                        self._gauges.disk.look()
                    if not self._holds:
                        monitor.answer(self._attempts)
                    if self._attempts.git_tasks and not self._told_of_git:
                        self._wait_for_repository()
                elif descriptor == runner.child_signals:
                    with suppress(BlockingIOError):
                        os.read(descriptor, 4096)
                    if not tracer.attend():
                        return None
                    if len(tracer.tasks) > runner.limits["processes"]:
                        return self._gauges.too_many_processes()
                    self._answer_holds()
                elif descriptor == Channel.descriptor:
                    runner.channel.fill()
                    if stopped := self._obey_host():
                        return stopped
                elif not self._outputs[descriptor].read():
                    self._poller.unregister(descriptor)

            now = time.monotonic()
            if now - last_tick < _TICK_SEC:
                continue
            ran_sec += 0 if self._holds else now - last_tick
            last_tick = now
            if self._pid in tracer.exit_codes:
                ended_at_sec = ended_at_sec or ran_sec
                if ran_sec - ended_at_sec > _STRAGGLER_SEC:
                    self._stragglers = True
                    return None
            elif ran_sec > timeout_sec:
                return f"{_TIMED_OUT} after {timeout_sec:g} s"
            if stopped := self._exceeded():
                return stopped

    def _attach(self) -> None:
        """The command waits in its first trapped call, so it has yet to fork or write."""
        self._attached = True
        self._tracer.attach(self._pid)
        resource.prlimit(self._pid, resource.RLIMIT_FSIZE, (self._largest_file(),) * 2)
        # If a cgroup runs out of memory between two ticks, the kernel must not pick the guest.
        with suppress(OSError):
            descriptor = os.open(f"{self._pid}/oom_score_adj", os.O_WRONLY, dir_fd=mount_point("/proc"))
            with open(descriptor, "wb", buffering=0) as score:
                score.write(b"1000")

    def _largest_file(self) -> int:
        own = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        # Once the disk is used up, files stay small: between two ticks a writer could go far past it.
        wanted = (
            MIB
            if self._disk_left <= MIB
            else max(self._runner.limits[k] for k in ("disk_mb", "tmp_mb")) * MIB
        )
        return wanted if own == resource.RLIM_INFINITY else min(own, wanted)

    def _changed_paths(self) -> int:
        return len(self._attempts.written) + len(self._attempts.altered)

    def _exceeded(self) -> str | None:
        if any(output.total_bytes > MAX_STREAM_BYTES for output in self._outputs.values()):
            return f"it printed more than {MAX_STREAM_BYTES // MIB} MB of output"
        if self._attempts.count() > MAX_PATHS:
            return f"it named more than {MAX_PATHS:,} paths"
        return self._gauges.exceeded(self._changed_paths())

    def _obey_host(self) -> str | None:
        """While the host mounts a path that this command could swap for a link, its file calls wait."""
        monitor, waiting = self._runner.monitor, self._runner.channel.waiting
        while waiting:
            order = waiting.popleft()["op"]
            if order == "cancel":
                return "it was cancelled"
            # A release can be for an earlier command, which ended while it was held.
            self._holds = self._holds + 1 if order == "hold" else max(self._holds - 1, 0)
            self._poller.modify(monitor.listener, 0 if self._holds else select.POLLIN)
            if order == "hold":
                self._unanswered_holds += 1
                for tid in list(monitor.relinking):
                    self._tracer.interrupt(tid)
        self._answer_holds()
        return None

    def _wait_for_repository(self) -> None:
        """Holds the command until the host has brought the git repository up to date, and releases it."""
        self._told_of_git = True
        self._holds += 1
        self._poller.modify(self._runner.monitor.listener, 0)
        self._runner.channel.send({"git": True})

    def _answer_holds(self) -> None:
        while self._unanswered_holds and not self._runner.monitor.relinking:
            self._unanswered_holds -= 1
            self._runner.channel.send({"held": True})
