"""The few C calls that Python's standard library lacks."""

import ctypes
import errno
import os
import struct
from collections.abc import Sequence

from .lean import signal

# The ioctls of a seccomp listener, and their structs: seccomp_notif, _notif_resp and _notif_addfd.
NOTIF_RECV, NOTIF_SEND, NOTIF_ADDFD, NOTIF_SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
NOTIFICATION, RESPONSE, ADDFD = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("QIIII")

_OPENAT2 = 437  # on every machine
_BENEATH = struct.pack("QQQ", os.O_PATH, 0, 0x08)  # a struct open_how, with RESOLVE_BENEATH

PR_SET_DUMPABLE = 4
_PR_CAPBSET_DROP = 24
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
_SECCOMP_SET_MODE_FILTER = 1
_SECCOMP_FILTER_FLAG_NEW_LISTENER = 8
_SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV = 32
_POSIX_SPAWN_SETSIGMASK = 0x08
_POSIX_SPAWN_SETSID = 0x80
_OPAQUE_BYTES = 512  # more than any libc's sigset_t, posix_spawnattr_t or posix_spawn_file_actions_t

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4
_libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]
_libc.ptrace.restype = ctypes.c_long


def _checked(result: int) -> int:
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result


def prctl(option: int, value: int) -> None:
    _checked(_libc.prctl(option, value, 0, 0, 0))


def drop_capabilities() -> None:
    """Drops all capabilities, so that even a program that user 0 starts gets none. Needs CAP_SETPCAP."""
    with open("/proc/sys/kernel/cap_last_cap", "rb") as last:
        for number in range(int(last.read()) + 1):
            prctl(_PR_CAPBSET_DROP, number)
    _checked(
        _libc.capset(ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0)), bytes(24))
    )


def ptrace(request: int, tid: int, address: int = 0, data: object = 0) -> None:
    _checked(_libc.ptrace(request, tid, address, data))


def stays_beneath(folder: int, path: str) -> bool:
    """Whether a path never leaves the folder, as far as it exists. False if the kernel cannot tell."""
    arguments = os.fsencode(path), _BENEATH, ctypes.c_long(len(_BENEATH))
    opened = _libc.syscall(ctypes.c_long(_OPENAT2), ctypes.c_long(folder), *arguments)
    if opened < 0:
        return ctypes.get_errno() == errno.ENOENT
    os.close(opened)
    return True


def read_entries(getdents_number: int, folder: int, size: int) -> bytes:
    """The folder's next entries, as the kernel gives them."""
    data = ctypes.create_string_buffer(size)
    arguments = ctypes.c_long(getdents_number), ctypes.c_long(folder), data, ctypes.c_long(size)
    length = _checked(_libc.syscall(*arguments))
    return data.raw[:length]


def flush_disk(folder: str) -> None:
    """Writes out the pending data of the file system that holds the folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    _libc.syncfs(descriptor)
    os.close(descriptor)


def child_signals() -> int:
    """A descriptor that is readable when a child or traced task changes state. Call before any thread."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
    mask = ctypes.create_string_buffer(struct.pack("Q", 1 << signal.SIGCHLD - 1), _OPAQUE_BYTES)
    return _checked(_libc.signalfd(-1, mask, os.O_CLOEXEC | os.O_NONBLOCK))


def install_filter(seccomp_number: int, program: bytes, waits_killably: bool) -> int:
    """Filters this thread and all that it starts. Returns the descriptor on which trapped calls arrive."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    flags = _SECCOMP_FILTER_FLAG_NEW_LISTENER
    flags |= _SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV if waits_killably else 0
    arguments = (seccomp_number, _SECCOMP_SET_MODE_FILTER, flags)
    return _checked(_libc.syscall(*map(ctypes.c_long, arguments), header))


def spawn(executable: str, argv: Sequence[str], streams: Sequence[int]) -> int:
    """Starts a program in a new session, with `streams` as its descriptors 0, 1 and 2.

    `os.posix_spawn` would deadlock: it holds the GIL while the child's `execve` waits for the monitor.
    """
    actions, attributes, no_signals = (ctypes.create_string_buffer(_OPAQUE_BYTES) for _ in range(3))
    arguments = (ctypes.c_char_p * (len(argv) + 1))(*map(os.fsencode, argv), None)
    pid = ctypes.c_int()
    _libc.posix_spawn_file_actions_init(actions)
    for number, stream in enumerate(streams):
        _libc.posix_spawn_file_actions_adddup2(actions, stream, number)
    _libc.posix_spawnattr_init(attributes)
    _libc.posix_spawnattr_setsigmask(attributes, no_signals)
    _libc.posix_spawnattr_setflags(attributes, _POSIX_SPAWN_SETSID | _POSIX_SPAWN_SETSIGMASK)
    environment = ctypes.c_void_p.in_dll(_libc, "environ")
    path = os.fsencode(executable)
    code = _libc.posix_spawn(ctypes.byref(pid), path, actions, attributes, arguments, environment)
    _libc.posix_spawn_file_actions_destroy(actions)
    if code:
        raise OSError(code, os.strerror(code))
    return pid.value
