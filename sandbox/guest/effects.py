"""Saves what a command left in the workspace and in /tmp, and puts it back in a replay.

The saved form is a line of JSON that describes each path, and then the files' contents, all compressed.
"""

import hashlib
import os
import shutil
import stat
import zlib
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from .channel import Message
from .lean import Any, from_json, to_json
from .operation import Failure, Operation, shown
from .paths import WORKSPACE, open_folder, relative

MAX_BYTES = 256 << 20
MAX_PACKED_BYTES = 64 << 20
_MAX_HASHED_BYTES = 8 << 20

_saved_scratch: dict[str, tuple[int, int, int]] = {}
"""What identifies each path in /tmp as it was when last saved, so that it is saved only once."""


def save(call: Operation, changed: list[str], read: list[str], moved: list[str]) -> Message:
    """`changed` and `read` are the workspace paths that the command touched.

    `moved` are the folders that it renamed, whose links and empty folders are not among those.
    """
    scratch = {path: (now.st_ino, now.st_ctime_ns, now.st_size) for path, now in _under("/tmp")}
    new = [path for path, version in scratch.items() if _saved_scratch.get(path) != version]
    for name in moved:
        new += (path for path, now in _under(f"{WORKSPACE}/{name}") if not stat.S_ISREG(now.st_mode))
    found: dict[str, os.stat_result] = {}
    removed = []
    for path in (*(f"{WORKSPACE}/{name}" for name in changed if name != "."), *new):
        try:
            found[path] = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            removed.append(path)
    entries: list[tuple[str, int, object]] = []
    contents, room = [], MAX_BYTES
    # Files go in the order of their times, which build tools compare.
    for path, about in sorted(
        found.items(), key=lambda each: (not stat.S_ISDIR(each[1].st_mode), each[1].st_mtime_ns)
    ):
        if stat.S_ISREG(about.st_mode):
            with call.open(path, os.O_RDONLY) as file:
                contents.append(file.read(min(about.st_size, room + 1)))
            if (room := room - len(contents[-1])) < 0:
                raise Failure(f"they are larger than {MAX_BYTES >> 20} MB")
            entries.append((path, about.st_mode, len(contents[-1])))
        elif stat.S_ISLNK(about.st_mode) or stat.S_ISDIR(about.st_mode):
            entries.append((path, about.st_mode, os.readlink(path) if stat.S_ISLNK(about.st_mode) else 0))
    hashes = {name: _hash(call, name) for name in read}
    head = {"entries": entries, "removed": removed, "scratch": list(scratch), "hashes": hashes}
    packer = zlib.compressobj(1)
    packed = b"".join([*map(packer.compress, (to_json(head), b"\n", *contents)), packer.flush()])
    if len(packed) > MAX_PACKED_BYTES:
        raise Failure(f"they are larger than {MAX_PACKED_BYTES >> 20} MB when compressed")
    _saved_scratch.update(scratch)
    return {"base64": b2a_base64(packed, newline=False).decode()}


def restore(call: Operation, saved: str, unchanged: list[str]) -> Message:
    """`unchanged` names the files that must still be as the command read them."""
    try:
        _unpack(call, BytesIO(zlib.decompressobj().decompress(a2b_base64(saved), 2 * MAX_BYTES)), unchanged)
    except (zlib.error, ValueError, LookupError, TypeError, OverflowError):
        raise Failure("its stored files are damaged") from None
    return {}


def _unpack(call: Operation, data: BytesIO, unchanged: list[str]) -> None:
    head = from_json(data.readline())
    for name in unchanged:
        if name in head["hashes"] and _hash(call, name) != head["hashes"][name]:
            raise Failure(f"it read {name}, which now has other content")
    for path in (*head["removed"], *{path for path, _ in _under("/tmp")}.difference(head["scratch"])):
        with suppress(FileNotFoundError, NotADirectoryError):
            _remove(call, path)
    for path, mode, value in head["entries"]:
        _put(call, path, mode, data.read(value) if stat.S_ISREG(mode) else value)


def _under(top: str) -> Iterator[tuple[str, os.stat_result]]:
    for folder, folders, files in os.walk(top):
        for name in (*folders, *files):
            yield f"{folder}/{name}", os.lstat(f"{folder}/{name}")


def _hash(call: Operation, name: str) -> str | None:
    with suppress(Failure), call.open(f"{WORKSPACE}/{name}", os.O_RDONLY) as file:
        return f"{os.fstat(file.fileno()).st_size}:{hashlib.sha256(file.read(_MAX_HASHED_BYTES)).hexdigest()}"
    return None


def _split(path: str) -> tuple[str, str]:
    """The folder from the root, and the name. A record may be a stranger's, so its paths are checked."""
    if os.path.normpath(path) != path or not path.startswith((f"{WORKSPACE}/", "/tmp/")):
        raise Failure(f"{path} is outside the workspace")
    return os.path.split(path[1:])


def _remove(call: Operation, path: str) -> None:
    above, name = _split(path)
    with open_folder("/", above) as folder:
        is_folder = stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
        _note(call, path)
        if is_folder:
            for inside, _ in _under(path):
                _note(call, inside)
            shutil.rmtree(path)
        else:
            os.unlink(name, dir_fd=folder)


def _put(call: Operation, path: str, mode: int, content: Any) -> None:
    above, name = _split(path)
    with suppress(FileNotFoundError):
        old = os.lstat(path).st_mode
        is_locked = stat.S_ISREG(old) and not old & stat.S_IWUSR
        if stat.S_IFMT(old) != stat.S_IFMT(mode) or stat.S_ISLNK(old) or is_locked:
            _remove(call, path)
    if stat.S_ISREG(mode):
        with call.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as file:
            file.write(content)
            os.fchmod(file.fileno(), mode & 0o777)
    elif not os.path.isdir(path):
        _note(call, path)
        try:
            with open_folder("/", above, lambda part, folder: os.mkdir(part, dir_fd=folder)) as folder:
                if stat.S_ISLNK(mode):
                    os.symlink(content, name, dir_fd=folder)
                else:
                    os.mkdir(name, mode & 0o777 | 0o700, dir_fd=folder)
        except OSError as error:
            raise Failure(f"{shown(path)}: {error.strerror}") from None


def _note(call: Operation, path: str) -> None:
    if name := relative(path):
        is_file = os.path.isfile(path) and not os.path.islink(path)
        (call.attempts.written if is_file else call.attempts.altered).add(name)
