"""The Read, Write and Edit tools."""

import binascii
import os
from contextlib import suppress
from io import BufferedIOBase

from . import charsets, documents, line_ends
from .channel import Message
from .charsets import MARK, SHIFT, UTF8
from .disk import ENTRY_BYTES, Use
from .gauges import MIB, past_disk_limit
from .operation import Failure, Operation, shown
from .pages import Pager
from .paths import relative

MAX_MEDIA_BYTES = 10 * MIB
MAX_EDIT_BYTES = 32 * MIB


def read(
    call: Operation, file_path: str, offset: int, column: int, limit: int, encoding: str | None
) -> Message:
    path, pager = call.locate(file_path), Pager(call, offset, column, limit)
    with call.open(path, os.O_RDONLY) as file:
        if path.lower().endswith(documents.SUFFIXES):
            return documents.read(call, file, path, lambda text: pager.page(text, UTF8))
        if call.request["media"] is not None:
            return _media(file, path) if call.request["media"] == "attach" else {}
        return {"text": _text_page(pager, file, path, encoding)}


def write(call: Operation, file_path: str, content: str, encoding: str | None) -> Message:
    path = call.locate(file_path, write=True)
    if file_path.endswith("/"):
        raise Failure(f"{shown(path)}/ names a folder. Write a file in it, and the folder is made too.")
    similar = None if os.path.lexists(path) else call.lookalike(path)
    kept: list[str] = []
    if encoding:
        data = charsets.encode(content, charsets.canonical(encoding), path)
    else:
        data, kept = _encode_like_existing(call, path, content)
    _save(call, path, data)
    call.attempts.read.discard(shown(path))  # the agent saw nothing of the old file
    text = f"Wrote {len(data):,} bytes to {shown(path)}"
    if kept:
        text += f"\n[It keeps its {' and '.join(kept)}. Give encoding to write content exactly as it is.]"
    if similar:
        text += f"\n[This is a new file. One with a name like it was there already: {similar}]"
    return {"text": text}


def edit(
    call: Operation, file_path: str, old_string: str, new_string: str, replace_all: bool, encoding: str | None
) -> Message:
    path = call.locate(file_path, write=True)
    with call.open(path, os.O_RDONLY) as file:
        data = file.read(MAX_EDIT_BYTES + 1)
    if path.lower().endswith(documents.SUFFIXES) and data.startswith((b"%PDF", b"PK\3\4")):
        # Read shows its text, so a model may take it for a text file.
        raise Failure(f"{shown(path)} is a binary document, and Edit changes only plain text.")
    _check_size(len(data))
    codec = _codec(data, path, encoding)
    text = _decode_without_loss(data, codec, path)
    note = "" if encoding or codec == UTF8 else f"\n[Its encoding is {charsets.described(codec)}.]"
    pieces = line_ends.split(text, old_string)
    count = len(pieces) // 2
    if count == 0:
        raise Failure(f"old_string is not in {shown(path)}{note}")
    if count > 1 and not replace_all:
        raise Failure(f"old_string is in {shown(path)} {count} times. Add context, or set replace_all.")
    _check_size(len(data) + count * (len(new_string) - len(old_string)))
    # An agent that names a CR in old_string knows of the line ends, and may mean to change them.
    edited = new_string.join(pieces[::2]) if "\r" in old_string else line_ends.join(pieces, new_string)
    data = charsets.encode(edited, codec, path)
    if not encoding:
        _check_guess(text, new_string, codec, path)
    _save(call, path, data)
    return {"text": f"Made {count} replacement{'s' if count > 1 else ''} in {shown(path)}{note}"}


def _text_page(pager: Pager, file: BufferedIOBase, path: str, encoding: str | None) -> str:
    head = file.read(charsets.HEAD_BYTES)
    if encoding:
        return pager.page(file, charsets.named(encoding, head))
    if b"\0" not in head:
        with suppress(UnicodeDecodeError):
            page = pager.page(file, UTF8, "strict")
            if SHIFT not in page and SHIFT.encode() not in head:
                return page
    file.seek(0)
    codec = _codec(file.read(charsets.SAMPLE_BYTES), path, None)
    note = f"[The encoding is {charsets.described(codec)}. If letters look wrong, give another as encoding.]"
    return f"{note}\n{pager.page(file, codec)}"


def _codec(data: bytes, path: str, encoding: str | None) -> str:
    if codec := charsets.named(encoding, data) if encoding else charsets.detect(data):
        return codec
    raise Failure(f"{shown(path)} is a binary file. Bash can examine it. If it is text, give its encoding.")


def _decode_without_loss(data: bytes, codec: str, path: str) -> str:
    """Fails unless encoding again gives the same bytes. Some codecs have two codes for a character."""
    errors = "surrogateescape" if codec == UTF8 else "strict"
    with suppress(UnicodeError):
        text = data.decode(codec, errors)
        if codec == UTF8 or text.encode(codec) == data:
            return text
    raise Failure(f"{shown(path)} was not changed: saving it as {codec} would alter other parts of it.")


def _encode_like_existing(call: Operation, path: str, content: str) -> tuple[bytes, list[str]]:
    """Encodes `content` like the file that it replaces. Also returns what was kept, to tell the agent."""
    old = b""
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with call.open(path, os.O_RDONLY) as file:
            old = file.read(charsets.SAMPLE_BYTES)
    if not (codec := charsets.detect(old)):
        return charsets.encode(content, UTF8, path), []
    text = old.decode(codec, "replace")
    kept = [] if codec == UTF8 else [f"encoding {charsets.described(codec)}"]
    if text.startswith(MARK) and not content.startswith(MARK):
        content = MARK + content
        kept.append("byte order mark")
    if (end := line_ends.usual(text)) and (converted := line_ends.convert(content, end)) != content:
        content = converted
        kept.append(f"{line_ends.NAMES[end]} line ends")
    data = charsets.encode(content, codec, path)
    advice = f" Line ends are then written as given. The file's are {line_ends.NAMES[end]}." if end else ""
    _check_guess(text, content, codec, path, advice)
    return data, kept


def _check_guess(old: str, new: str, codec: str, path: str, advice: str = "") -> None:
    """Refuses new non-ASCII characters under a guessed encoding. Only those in the file are sure to fit."""
    if charsets.is_guess(codec) and (added := [each for each in set(new) - set(old) if not each.isascii()]):
        raise Failure(
            f"{shown(path)} was not changed: {min(added)!r} is new to it, and its encoding is a guess. "
            f"If its letters read rightly, call again with encoding={codec}, or else the right one.{advice}"
        )


def _check_size(size: int) -> None:
    if size > MAX_EDIT_BYTES:
        raise Failure(f"Edit handles files of up to {MAX_EDIT_BYTES // MIB} MB")


def _save(call: Operation, path: str, data: bytes) -> None:
    size = _size_on_disk(path)
    growth = len(data) + ENTRY_BYTES - size if relative(path) else 0
    if growth > call.request["disk_left"]:
        raise Failure(f"{shown(path)} was not written: {past_disk_limit(call.runner.limits)}.")
    try:
        with call.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as file:
            file.write(data)
    finally:
        if relative(path):
            call.disk = Use(_size_on_disk(path) - size, max(growth, 0), call.disk.full)


def _size_on_disk(path: str) -> int:
    try:
        found = os.lstat(path)
    except OSError:
        return 0
    return min(found.st_size, found.st_blocks * 512) + ENTRY_BYTES


def _media(file: BufferedIOBase, path: str) -> Message:
    data = file.read(MAX_MEDIA_BYTES + 1)
    if not data:
        raise Failure(f"{shown(path)} is empty")
    if len(data) > MAX_MEDIA_BYTES:
        raise Failure(f"{shown(path)} is larger than the {MAX_MEDIA_BYTES // MIB} MB that can be attached")
    return {"base64": binascii.b2a_base64(data, newline=False).decode()}
