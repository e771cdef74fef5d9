"""Follows a command's tasks with ptrace, to count them, pause them and keep signals from trapped calls.

A signal that arrives while a call waits for the monitor makes that call fail with EINTR, which no program
expects of `stat`. In dash, `[ -e file ]` is then false whenever a background job ends at that moment. So the
task is *shielded*: its signals are blocked, the call starts again, and they are unblocked when it returns.
Otherwise tasks stop only for signals, forks and execs, and system calls are not traced.
"""

import ctypes
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from . import background
from .attempts import Attempts
from .lean import signal
from .linux import ptrace
from .monitor import Monitor
from .paths import mount_point
from .program_names import names_of

_CONT, _SYSCALL = 7, 24
_SEIZE, _INTERRUPT, _LISTEN = 0x4206, 0x4207, 0x4208
_GETEVENTMSG, _GETREGSET, _GETSIGMASK, _SETSIGMASK = 0x4201, 0x4204, 0x420A, 0x420B
_OPTIONS = 0x1 | 0x2 | 0x4 | 0x8 | 0x10  # TRACESYSGOOD, TRACEFORK, TRACEVFORK, TRACECLONE, TRACEEXEC
_EXITKILL = 0x100000  # or a paused task would run for a moment when the guest ends
_EVENTS_FORK = (1, 2, 3)  # FORK, VFORK, CLONE
_EVENT_EXEC, _EVENT_STOP = 4, 128
_SYSCALL_STOP = signal.SIGTRAP | 0x80
_STOP_SIGNALS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_ALL_TASKS = 0x40000000  # __WALL
_PAUSE_SEC = 10
_NT_PRSTATUS = 1
_ERESTARTSYS = -512 & 0xFFFFFFFFFFFFFFFF
_ARM_SVC = (0xD4000001).to_bytes(4, "little")


def _interrupted_call(tid: int, machine: str) -> tuple[int, Sequence[int]] | None:
    """The number and arguments of the system call that a signal interrupted in this task, if any."""
    registers = (ctypes.c_uint64 * 34)()
    ptrace(_GETREGSET, tid, _NT_PRSTATUS, (ctypes.c_size_t * 2)(ctypes.addressof(registers), 34 * 8))
    if machine == "x86_64":
        rax, orig_rax, arguments = registers[10], registers[15], [registers[i] for i in (14, 13, 12, 7, 9, 8)]
        return (orig_rax, arguments) if rax == _ERESTARTSYS else None
    # arm64 has already wound the task back to its svc instruction.
    with open(f"/proc/{tid}/mem", "rb", buffering=0) as memory:
        instruction = os.pread(memory.fileno(), 4, registers[32])
    return (registers[8], registers[:6]) if instruction == _ARM_SVC else None


def _other_task(tid: int) -> int:
    """After a fork, the new task. After `execve`, the id that this one had."""
    other = ctypes.c_ulong()
    ptrace(_GETEVENTMSG, tid, 0, ctypes.byref(other))
    return other.value


class Tracer:
    def __init__(self, monitor: Monitor, machine: str) -> None:
        self._monitor, self._attempts, self._machine = monitor, Attempts({}), machine
        self.tasks: set[int] = set()
        self.earlier: set[int] = set()
        """The tasks that earlier commands left, and their descendants."""
        self.exit_codes: dict[int, int] = {}
        self.file_too_large = False
        self._shielded: dict[int, tuple[ctypes.c_uint64, int]] = {}
        """For a task whose signals are blocked: its own mask, and the system call stops still to come."""

        self._children: dict[int, list[int]] = {}
        self._paused: set[int] = set()
        """Tasks that are not to be resumed when they stop."""
        self._stops: dict[int, int] = {}
        """The wait status of each of those that has stopped."""

    def begin(self, attempts: Attempts) -> None:
        """Call before each command."""
        self._attempts, self.earlier = attempts, set(self.tasks)
        self.exit_codes, self._children, self.file_too_large = {}, {}, False

    def attach(self, pid: int) -> None:
        ptrace(_SEIZE, pid, 0, _OPTIONS | _EXITKILL)
        self.tasks.add(pid)

    def interrupt(self, tid: int) -> None:
        """Makes the task stop and report as soon as it is out of the kernel."""
        try:
            ptrace(_INTERRUPT, tid)
        except ProcessLookupError:
            self._monitor.relinking.discard(tid)

    def handle_events(self) -> bool:
        """Handles the tasks that have stopped or ended. False once no task is left."""
        # A bounded batch, so that a storm of forks cannot delay the checks of the limits.
        for _ in range(64):
            try:
                tid, status = os.waitpid(-1, os.WNOHANG | _ALL_TASKS)
            except ChildProcessError:
                return False
            if not tid:
                return True
            self._monitor.relinking.discard(tid)
            if os.WIFSTOPPED(status):
                self.tasks.add(tid)
                with suppress(ProcessLookupError):  # killed since it stopped
                    self._stopped(tid, status)
            else:
                self._ended(tid, status)
        signal.raise_signal(signal.SIGCHLD)
        return True

    def pause(self, command: int, kill_new: bool) -> bool:
        """Holds every task in a stop that it cannot notice. False if one would not stop.

        With `kill_new`, only the `earlier` tasks are spared.
        """
        deadline = time.monotonic() + _PAUSE_SEC
        while True:
            self.handle_events()
            tids = [tid for pid in background.processes() for tid in background.threads(pid)]
            for tid in set(tids) - self._paused:
                self._paused.add(tid)
                self.interrupt(tid)
            to_kill = set(tids) - self.earlier if kill_new else set()
            # Until an earlier task has stopped, a child that it has just made may not be known as its own.
            are_stopped = all(self._is_stopped(tid) for tid in tids if tid not in to_kill)
            for pid in to_kill.intersection(background.processes()) if are_stopped else ():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            are_dead = self.tasks.isdisjoint(to_kill) and all(map(background.is_zombie, to_kill))
            if are_stopped and are_dead and command in self.exit_codes:
                self.handle_events()
                self._monitor.relinking.clear()
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(0.0005)

    def resume_all(self) -> None:
        stops, self._stops, self._paused = self._stops, {}, set()
        for tid, status in stops.items():
            with suppress(ProcessLookupError):
                self._resume(tid, status)

    def kill_all(self) -> None:
        """Kills every task. Process 1 reaches even those that left their session or lost their parent."""
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                tid, status = os.waitpid(-1, _ALL_TASKS)
                if not os.WIFSTOPPED(status):
                    self._ended(tid, status)
        for tid in self.tasks | self._paused:
            self._forget(tid)
        self._monitor.relinking.clear()

    def _is_stopped(self, tid: int) -> bool:
        return (
            tid in self._stops or background.is_zombie(tid) or background.waits_in_vfork(tid, self._machine)
        )

    def _stopped(self, tid: int, status: int) -> None:
        if status >> 16 == _EVENT_EXEC:
            self._began_program(tid)
        elif status >> 16 in _EVENTS_FORK:
            # Events come in any order. The child's first may follow the command's end, or it may be gone.
            if (child := _other_task(tid)) not in self.exit_codes:
                self.tasks.add(child)
            if self.earlier:
                self._note_child(tid, child)
        if tid in self._paused:
            self._stops[tid] = status
        else:
            self._resume(tid, status)

    def _note_child(self, parent: int, child: int) -> None:
        """Passes `earlier` on to descendants. A child may fork before we learn who its parent is."""
        if parent not in self.earlier:
            self._children.setdefault(parent, []).append(child)
            return
        self.earlier.add(child)
        for grandchild in self._children.pop(child, ()):
            self._note_child(child, grandchild)

    def _ended(self, tid: int, status: int) -> None:
        self._forget(tid)
        self.exit_codes.setdefault(tid, os.waitstatus_to_exitcode(status))

    def _forget(self, tid: int) -> None:
        self.tasks.discard(tid)
        self._paused.discard(tid)
        self._stops.pop(tid, None)
        self._shielded.pop(tid, None)
        self._monitor.forget(tid)

    def _began_program(self, tid: int) -> None:
        # A thread that calls execve takes over its process's id, and no end is reported for its own.
        former = _other_task(tid)
        shield, is_paused = self._shielded.get(former), former in self._paused
        asked, found = self._monitor.starting.get(former, ("", ""))
        self._forget(former)
        self._forget(tid)
        self.tasks.add(tid)
        if is_paused:
            self._paused.add(tid)
        if shield:
            self._shielded[tid] = shield
        executable = ""
        with suppress(OSError):  # the kernel opens a script's interpreter with no call of its own
            executable = os.readlink(f"{tid}/exe", dir_fd=mount_point("/proc"))
            self._attempts.run(executable, 0)
        for name in names_of(asked, found, executable):
            self._attempts.programs.setdefault(name, set()).add(tid)
        if guard := self._monitor.guard:
            with suppress(OSError):  # it has been killed
                guard.began_program(tid, former)

    def _resume(self, tid: int, status: int) -> None:
        number, event, deliver = os.WSTOPSIG(status), status >> 16, 0
        if event == _EVENT_STOP and number in _STOP_SIGNALS:
            ptrace(_LISTEN, tid)
            return
        if number == _SYSCALL_STOP:
            self._count_down(tid)
        elif not event:
            deliver = number
            self.file_too_large |= number == signal.SIGXFSZ
            if tid not in self._shielded and self._waits_for_monitor(tid):
                self._shield(tid)
        ptrace(_SYSCALL if tid in self._shielded else _CONT, tid, 0, deliver)

    def _waits_for_monitor(self, tid: int) -> bool:
        try:
            number, arguments = _interrupted_call(tid, self._machine) or (-1, ())
        except OSError:
            return False
        call = self._monitor.calls.get(number)
        return call is not None and not self._monitor.may_block(tid, call, arguments)

    def _shield(self, tid: int) -> None:
        # The kernel puts a signal back in the queue if it finds it blocked after our stop.
        own = ctypes.c_uint64()
        ptrace(_GETSIGMASK, tid, 8, ctypes.byref(own))
        ptrace(_SETSIGMASK, tid, 8, ctypes.byref(ctypes.c_uint64(-1)))
        self._shielded[tid] = (own, 2)

    def _count_down(self, tid: int) -> None:
        own, stops = self._shielded.pop(tid, (None, 0))
        if own is None:
            return
        if stops > 1:
            self._shielded[tid] = (own, stops - 1)
        else:
            ptrace(_SETSIGMASK, tid, 8, ctypes.byref(own))
