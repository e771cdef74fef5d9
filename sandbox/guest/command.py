"""Runs one command until it ends or passes a limit, and serves the monitor and the tracer meanwhile.

Processes that it leaves, such as a server, are either killed or *kept*. Kept processes run only during the
agent's later commands, and are paused in between. So all that they do belongs to some call, under that call's
monitor and limits, and the host can copy and mount between calls.
"""

import math
import os
import resource
import select
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from . import background, linux
from .attempts import Attempts
from .channel import Channel, Message
from .disk import Use
from .gauges import MIB, Gauges, past_disk_limit
from .holes import Holes
from .monitor import Monitor
from .output import Output, make_pipe
from .paths import mount_point
from .spawner import Spawner
from .tracer import Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .relay import Relay

MAX_STREAM_BYTES = 64 * MIB
MAX_PATHS = 500_000
_CANCELLED = "it was cancelled"
_PRINTED_TOO_MUCH = f"it printed more than {MAX_STREAM_BYTES // MIB} MB of output"
_TICK_SEC = 0.02
_STRAGGLER_SEC = 1.0  # lets `> >(tee log)` and the like finish
_START_UP_SEC = 10.0  # lets a server that is still loading begin to listen


class Finished:
    def __init__(
        self, code: int, out: list[Output], stopped: str | None, timed_out: bool, stragglers: bool, disk: Use
    ) -> None:
        """`stopped` is why the guest ended the command. `stragglers` says that its processes outlived it."""
        self.stdout, self.stderr, self.background_output = (output.kept() for output in out)
        self.exit_code = 128 - code if code < 0 else code  # a signal is reported as a shell does
        self.stopped, self.timed_out, self.stragglers, self.disk = stopped, timed_out, stragglers, disk


class CommandRunner:
    """Runs commands one at a time, and holds the state that lasts from one to the next."""

    def __init__(
        self,
        channel: Channel,
        limits: Mapping[str, int],
        own_io: int,
        guard: Message | None,
        holes: Holes | None,
        sees_all: bool,
    ) -> None:
        self.channel, self.limits, self.own_io = channel, limits, own_io
        self.machine = os.uname().machine
        self.child_signals = linux.child_signals()
        self.spawner = Spawner(self.machine, holes, sees_all)
        self.monitor = Monitor(self.spawner.listener, self.machine, guard, holes)
        self.tracer = Tracer(self.monitor, self.machine)
        self.nothing = os.open(os.devnull, os.O_RDONLY)
        self.relay: Relay | None = None
        self.pipes: list[int] = []
        """The output pipes of earlier commands, which kept processes still print to."""

    def run(
        self,
        argv: Sequence[str],
        attempts: Attempts | None,
        timeout_sec: float,
        keep_bytes: int = MAX_STREAM_BYTES,
        disk_left: float = math.inf,
        stdin: int | None = None,
        executable: str | None = None,
        keeps: bool = False,
    ) -> Finished:
        """Runs a program. With no `attempts` it is one of our own, and is not monitored.

        With `keeps`, the kept processes run beside it, and any that it leaves are kept too.
        """
        pipes, write_ends = zip(make_pipe(), make_pipe(), strict=True)
        streams = [self.nothing if stdin is None else stdin, *write_ends]
        gauges = Gauges(self.limits, self.own_io, disk_left, self.processes())
        start = partial(linux.spawn, executable or argv[0], argv, streams)
        try:
            pid = start() if attempts is None else self.spawner.spawn(start, self.monitor.answer)
        except Exception:
            for pipe in pipes:
                os.close(pipe)
            raise
        finally:
            for pipe in write_ends:
                os.close(pipe)
        command = _Command(self, pid, attempts or Attempts({}), gauges, pipes, keep_bytes, keeps)
        return command.finish(timeout_sec)

    def processes(self) -> list[int]:
        """The processes that are being kept."""
        return background.processes() if self.tracer.tasks else []


class _Command:
    def __init__(
        self,
        runner: CommandRunner,
        pid: int,
        attempts: Attempts,
        gauges: Gauges,
        pipes: Sequence[int],
        keep_bytes: int,
        keeps: bool,
    ) -> None:
        self._runner, self._pid, self._attempts, self._gauges = runner, pid, attempts, gauges
        self._streams = [Output(size) for size in (keep_bytes, *[runner.limits["output_bytes"]] * 2)]
        """Its stdout, its stderr, and what the processes of earlier commands print."""
        self._outputs = dict(zip(pipes, self._streams, strict=False))
        if keeps:
            self._outputs |= dict.fromkeys(runner.pipes, self._streams[2])
            runner.pipes = []
        self._keeps = keeps
        self._tracer = runner.tracer
        self._tracer.begin(attempts)
        self._attached = self._stragglers = False
        self._git_tasks_seen, self._written_at_last_git = 0, -1
        self._holds = self._unanswered_holds = 0
        self._poller = select.poll()
        for descriptor in (runner.monitor.listener, runner.child_signals, Channel.descriptor, *self._outputs):
            self._poller.register(descriptor, select.POLLIN)
        if runner.relay:
            self._poller.register(runner.relay.descriptor, select.POLLIN)

    def finish(self, timeout_sec: float) -> Finished:
        tracer, guard = self._tracer, self._runner.monitor.guard
        self._timed_out = f"it timed out after {timeout_sec:g} s"
        try:
            stopped = self._take_host_orders() or self._watch(timeout_sec)
            stopped = self._pause_or_kill(stopped)
        except BaseException:
            tracer.kill_all()
            raise
        finally:
            self._answer_holds()
            self._drain_pipes()
        unseen = self._attempts.made_nameless_file and any(tracer.exit_codes.values())
        disk = self._gauges.disk.use(self._changed_paths(), self._runner.processes(), unseen, has_ended=True)
        # A quick command can pass the limit and end between two ticks.
        if tracer.file_too_large or disk.growth > self._gauges.disk_left:
            stopped = stopped or past_disk_limit(self._runner.limits)
            tracer.kill_all()
        code = tracer.exit_codes[self._pid]
        if guard and guard.breach:
            stopped = guard.breach
        if code:
            stopped = stopped or self._gauges.scratch_full()
        return Finished(code, self._streams, stopped, stopped == self._timed_out, self._stragglers, disk)

    def _pause_or_kill(self, stopped: str | None) -> str | None:
        """Deals with the processes that remain, and returns why the command was stopped, if it was.

        A stopped command loses its own processes. Passing a shared limit, such as memory, kills kept ones
        too.
        """
        tracer = self._tracer
        is_own_limit = stopped in (None, self._timed_out, _CANCELLED, _PRINTED_TOO_MUCH)
        kill_new = bool(stopped) or not self._keeps
        spared = tracer.tasks & tracer.earlier if kill_new else tracer.tasks
        if not spared or (self._keeps and not is_own_limit):
            tracer.kill_all()
        elif not tracer.pause(self._pid, kill_new):
            tracer.kill_all()
            return stopped or "a background process could not be paused"
        return stopped

    def _drain_pipes(self) -> None:
        for pipe, output in self._outputs.items():
            if output.drain(pipe) and self._tracer.tasks:
                self._runner.pipes.append(pipe)
            else:
                os.close(pipe)

    def _watch(self, timeout_sec: float) -> str | None:
        """The event loop. Returns why the command must be stopped, or None once it has ended."""
        runner, monitor, tracer = self._runner, self._runner.monitor, self._tracer
        last_tick = time.monotonic()
        ran_sec = 0.0
        ended_at_sec, was_quiet = None, False
        while True:
            for descriptor, _ in self._poller.poll(_TICK_SEC * 1000):
                was_quiet = False
                if descriptor == monitor.listener:
                    if not self._attached:
                        self._attach()
                    if self._attempts.written:  # look first: this call may free the room that a write lacked
                        self._gauges.disk.look()
                    if not self._holds:
                        monitor.answer(self._attempts)
                    if len(self._attempts.git_tasks) > self._git_tasks_seen:
                        self._wait_for_repository()
                elif descriptor == runner.child_signals:
                    with suppress(BlockingIOError):
                        os.read(descriptor, 4096)
                    if not tracer.handle_events() or self._has_ended_beside_paused():
                        self._stragglers = False
                        return None
                    if len(tracer.tasks) > runner.limits["processes"]:
                        return self._gauges.too_many_processes()
                    self._answer_holds()
                elif descriptor == Channel.descriptor:
                    runner.channel.fill()
                    if stopped := self._take_host_orders():
                        return stopped
                elif runner.relay and descriptor == runner.relay.descriptor:
                    runner.relay.serve()
                elif not self._outputs[descriptor].read(descriptor):
                    self._poller.unregister(descriptor)

            now = time.monotonic()
            if now - last_tick < _TICK_SEC:
                continue
            ran_sec += 0 if self._holds else now - last_tick
            last_tick = now
            if self._pid in tracer.exit_codes:
                ended_at_sec = ended_at_sec or ran_sec
                self._stragglers = bool(tracer.tasks - tracer.earlier)
                if self._has_settled(ran_sec - ended_at_sec, was_quiet, ran_sec > timeout_sec):
                    return None
            elif ran_sec > timeout_sec:
                return self._timed_out
            if stopped := self._exceeded():
                return stopped
            was_quiet = True

    def _has_ended_beside_paused(self) -> bool:
        return not self._keeps and bool(self._tracer.earlier) and self._pid in self._tracer.exit_codes

    def _has_settled(self, waited_sec: float, was_quiet: bool, is_overdue: bool) -> bool:
        """Whether the call can end, though processes have outlived its command.

        They run until they are idle, so that a server starts up or logs a request in the call that caused it.
        """
        if waited_sec > _STRAGGLER_SEC and (is_overdue or not (self._keeps and self._stragglers)):
            return True
        if waited_sec > _START_UP_SEC:
            return True
        if not was_quiet or self._holds or (self._stragglers and waited_sec <= _STRAGGLER_SEC):
            return False
        return not any(map(background.is_busy, self._tracer.tasks)) and not self._poller.poll(0)

    def _attach(self) -> None:
        """Traces and limits the command. It is in its first trapped call, so it has not forked or written."""
        self._attached = True
        self._tracer.attach(self._pid)
        resource.prlimit(self._pid, resource.RLIMIT_FSIZE, (self._largest_file(),) * 2)
        # If a cgroup runs out of memory between two ticks, the kernel must not pick the guest.
        with suppress(OSError):
            descriptor = os.open(f"{self._pid}/oom_score_adj", os.O_WRONLY, dir_fd=mount_point("/proc"))
            with open(descriptor, "wb", buffering=0) as score:
                score.write(b"1000")
        if self._keeps and self._tracer.earlier:
            background.note_open_files(self._attempts)
            self._tracer.resume_all()

    def _largest_file(self) -> int:
        own = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        # Once the disk is used up, files stay small: between two ticks a writer could go far past it.
        limits = self._runner.limits
        wanted = MIB if self._gauges.disk_left <= MIB else max(limits["disk_mb"], limits["tmp_mb"]) * MIB
        return wanted if own == resource.RLIM_INFINITY else min(own, wanted)

    def _changed_paths(self) -> int:
        return len(self._attempts.written) + len(self._attempts.altered)

    def _exceeded(self) -> str | None:
        stdout, stderr, earlier = (output.total_bytes for output in self._streams)
        if earlier > MAX_STREAM_BYTES:
            return f"background processes printed more than {MAX_STREAM_BYTES // MIB} MB of output"
        if max(stdout, stderr) > MAX_STREAM_BYTES:
            return _PRINTED_TOO_MUCH
        if self._attempts.count() > MAX_PATHS:
            return f"it named more than {MAX_PATHS:,} paths"
        return self._gauges.exceeded(self._changed_paths())

    def _take_host_orders(self) -> str | None:
        """Handles cancel, hold and release. A held command's file calls wait: see `sandbox/mount_lock.py`."""
        monitor, waiting = self._runner.monitor, self._runner.channel.waiting
        while waiting:
            order = waiting.popleft()["op"]
            if order == "cancel":
                return _CANCELLED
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
        self._git_tasks_seen = len(self._attempts.git_tasks)
        if self._written_at_last_git == len(self._attempts.written):  # so there is no new file to ignore
            return
        self._written_at_last_git = len(self._attempts.written)
        self._holds += 1
        self._poller.modify(self._runner.monitor.listener, 0)
        self._runner.channel.send({"git": True})

    def _answer_holds(self) -> None:
        while self._unanswered_holds and not self._runner.monitor.relinking:
            self._unanswered_holds -= 1
            self._runner.channel.send({"held": True})
