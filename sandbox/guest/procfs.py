"""Reads facts about a task from /proc: its descriptors, and where its paths lead."""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress

from .paths import read_link, resolve

_MAX_BYTES = 128 << 10  # the kernel's limit on one argument or variable


def read(path: str, max_bytes: int = _MAX_BYTES) -> bytes:
    """The start of a file, or nothing if it cannot be read."""
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        return file.read(max_bytes) or b""
    return b""


def numbers(data: bytes, *names: bytes) -> list[int]:
    """The values of the `name: number` lines with these names."""
    return [int(line.split()[1]) for line in data.splitlines() if line.startswith(names)]


def text(path: str) -> str:
    return os.fsdecode(read(path)).strip() if os.path.isfile(path) else ""


def is_of_another_process(tid: int, path: str) -> bool:
    owner = path.split("/")[2] if path.startswith("/proc/") else ""
    return owner.isdigit() and not os.path.exists(f"/proc/{tid}/task/{owner}")


def descriptors(tid: int) -> Iterator[tuple[int, str]]:
    for number in os.listdir(f"/proc/{tid}/fd"):
        with suppress(OSError):
            yield int(number), os.readlink(f"/proc/{tid}/fd/{number}")


def follow_path(tid: int, base: str, named: str, follow: bool) -> tuple[str, list[str]]:
    """Where a path leads for this task, and the links on the way. It stops at one to a file with no name."""
    links = []

    def readlink(link: str) -> str:
        if link in ("/proc/self", "/proc/thread-self"):
            return str(tid)
        target = read_link(link)
        nameless = not target.startswith("/") or target.endswith(" (deleted)")
        if link.startswith("/proc/") and "/fd/" in link and nameless:
            raise OSError(errno.EINVAL, "only the kernel can follow it")
        links.append(link)
        return target

    return resolve(base, named, readlink, follow), links
