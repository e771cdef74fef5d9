"""Builds the seccomp filter for commands. It traps calls that name a file, and blocks ways around that."""

import errno
import os
import struct
from collections.abc import Iterator, Mapping

from .linux import PR_SET_DUMPABLE
from .syscall_numbers import AUDIT_ARCH, LAST_KNOWN, numbers
from .syscalls import AT_EMPTY_PATH, Syscall

_ALLOW, _TRAP, _ERROR = 0x7FFF0000, 0x7FC00000, 0x00050000
_REFUSE, _ABSENT = _ERROR | errno.EPERM, _ERROR | errno.ENOSYS
_SKIP = _ERROR | 0  # the call succeeds, and does nothing
_LOAD, _RETURN, _EQUAL, _ABOVE, _HAS_BITS = 0x20, 0x06, 0x15, 0x25, 0x45
_NUMBER_OFFSET, _ARCH_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16

_CLONE_UNTRACED, _CLONE_NEW_NAMESPACES = 0x00800000, 0x7E020000
_AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK = 1, 2, 10, 16

# These fail with ENOSYS, so that programs fall back to calls that the monitor and the limits can see.
_UNAVAILABLE = (
    *("io_uring_setup", "openat2", "clone3", "uselib"),
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget"),
)
_REFUSED = (
    *("ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "userfaultfd"),
    *("name_to_handle_at", "open_by_handle_at", "fanotify_init"),
    *("mount", "umount2", "pivot_root", "chroot", "unshare", "setns"),
    *("open_tree", "move_mount", "fsopen", "fspick", "mount_setattr"),
    *("bpf", "perf_event_open", "keyctl", "add_key", "request_key", "syslog"),
)
_CHANGE_OWNER = ("chown", "lchown", "fchown", "fchownat")
_AIMED_AT_A_TASK = ("prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setattr", "sched_setparam")


def _op(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def _return(verdict: int) -> bytes:
    return _op(_RETURN, verdict)


def _when(argument: int, test: int, value: int, verdict: int) -> bytes:
    return _op(_LOAD, _ARGUMENTS_OFFSET + 8 * argument) + _op(test, value, 0, 1) + _return(verdict)


def _rules(guest_tids: tuple[int, ...], trapped: Mapping[str, Syscall]) -> Iterator[tuple[str, bytes]]:
    for name, call in trapped.items():
        if name in _CHANGE_OWNER and os.getuid() == 0:
            # Rootless Docker. As user 0, tar and SQLite set their files' owners, though there is only one.
            yield name, _return(_SKIP)
        elif call.action == "look" and call.flags is not None:
            # This is how libc spells fstat. Trapping it would nearly double the cost of every open.
            yield name, _when(call.flags, _HAS_BITS, AT_EMPTY_PATH, _ALLOW) + _return(_TRAP)
        else:
            yield name, _return(_TRAP)
    yield from ((name, _return(_ABSENT)) for name in _UNAVAILABLE)
    yield from ((name, _return(_REFUSE)) for name in _REFUSED)
    # fallocate could fill a disk between two checks of the limit.
    yield "fallocate", _return(_ERROR | errno.EOPNOTSUPP)
    yield "clone", _when(0, _HAS_BITS, _CLONE_UNTRACED | _CLONE_NEW_NAMESPACES, _REFUSE) + _return(_ALLOW)
    # A process that made itself undumpable would hide its paths from the monitor.
    yield "prctl", _when(0, _EQUAL, PR_SET_DUMPABLE, _REFUSE) + _return(_ALLOW)
    # Some other families, such as vsock, cross network namespaces.
    families = (_AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK)
    local = b"".join(_when(0, _EQUAL, family, _ALLOW) for family in families)
    yield "socket", local + _return(_ERROR | errno.EAFNOSUPPORT)

    def spare_guest(argument: int) -> bytes:
        return b"".join(_when(argument, _EQUAL, tid, _REFUSE) for tid in guest_tids) + _return(_ALLOW)

    yield from ((name, spare_guest(0)) for name in _AIMED_AT_A_TASK)
    # Above these values the first argument means a whole group or user, which includes the guest.
    yield "setpriority", _when(0, _ABOVE, 0, _REFUSE) + spare_guest(1)
    yield "ioprio_set", _when(0, _ABOVE, 1, _REFUSE) + spare_guest(1)


def program(machine: str, guest_tids: tuple[int, ...], trapped: Mapping[str, Syscall]) -> bytes:
    known = numbers(machine)
    code = _op(_LOAD, _ARCH_OFFSET) + _op(_EQUAL, AUDIT_ARCH[machine], 1, 0) + _return(_ABSENT)
    code += _op(_LOAD, _NUMBER_OFFSET) + _op(_ABOVE, LAST_KNOWN, 0, 1) + _return(_ABSENT)
    for name, rule in _rules(guest_tids, trapped):
        if name in known:
            code += _op(_EQUAL, known[name], 0, len(rule) // 8) + rule
    return code + _return(_ALLOW)
