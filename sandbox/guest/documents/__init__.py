"""`Read` for files that have to be converted to text.

This module runs in the guest. The rest of the package runs in a child process, under a command's limits,
since a document can be made to hang or exhaust its parser.
"""

import binascii
import os
import sys
from collections.abc import Callable
from io import BufferedIOBase, BytesIO

from ..channel import Message
from ..gauges import MIB
from ..lean import from_json
from ..operation import Failure, Operation, shown
from ..paths import BUNDLE, LIBRARIES

SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx", ".ipynb")
_CACHE_BYTES = 16 * MIB
_PROGRAM = (
    f"import sys; sys.path += [{BUNDLE!r}, {LIBRARIES!r}]; "
    "from guest.documents.convert import main; main(*sys.argv[1:])"
)

# The converter's output for the latest files, oldest first, so that paging parses a document once.
_cache: dict[tuple[object, ...], bytes] = {}


def read(call: Operation, file: BufferedIOBase, path: str, page: Callable[[BufferedIOBase], str]) -> Message:
    """`page` picks the lines that were asked for from the whole text, which is UTF-8."""
    header, _, whole = _converted(call, file, path).partition(b"\n")
    text = page(BytesIO(whole))
    numbers = {line.partition("\t")[0] for line in text.split("\n")}
    scans = [(line, number) for line, number in from_json(header) if str(line) in numbers]
    if not scans or call.request["media"] != "attach":
        return {"text": text}

    (_, number), *later = scans
    reply: Message = {}
    try:
        picture = _run(call, file, "pdf", str(number))
        reply["base64"] = binascii.b2a_base64(picture, newline=False).decode()
        text += f"\n[The picture of page {number} is attached to the next message.]"
    except Failure as failure:
        text += f"\n[The picture of page {number} could not be attached: {failure}]"
    if later:
        line, number = later[0]
        text += f"\n[For the next picture, of page {number}, read with offset={line - 1}.]"
    return reply | {"text": text}


def _converted(call: Operation, file: BufferedIOBase, path: str) -> bytes:
    kind, found = path.rpartition(".")[2].lower(), os.fstat(file.fileno())
    key = (kind, found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    try:
        _cache[key] = _cache.pop(key, b"") or _run(call, file, kind)
    except Failure as failure:
        raise Failure(f"{shown(path)} could not be read as {kind}: {failure}") from None
    while len(_cache) > 1 and sum(map(len, _cache.values())) > _CACHE_BYTES:
        del _cache[next(iter(_cache))]
    return _cache[key]


def _run(call: Operation, file: BufferedIOBase, *arguments: str) -> bytes:
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    argv = [sys.executable, "-I", "-S", "-B", "-c", _PROGRAM, *arguments]
    done = call.runner.run(argv, call.attempts, call.timeout_sec, stdin=file.fileno())
    if done.stopped or done.exit_code:
        raise Failure(done.stopped or done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return done.stdout
