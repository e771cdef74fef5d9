"""Finds the encoding of a file that is not plain UTF-8."""

import codecs
import os
import sys

from .gauges import MIB
from .tool_call import Failure, shown

UTF8 = "utf-8"
MARK = "\ufeff"
"""A byte order mark. Every codec that is named here leaves it in the text, so that it can be written back."""
SAMPLE_BYTES = 32 * MIB
HEAD_BYTES = 8192

# Those in common use. Each rare one that is added makes a wrong guess at a short file more likely.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{number}" for number in (*range(1250, 1259), 850, 866, 874)),
    *(f"iso8859-{number}" for number in (1, 2, 5, 7, 15)),
    *("koi8-r", "koi8-u", "mac-roman", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_DECLARATION_BYTES = 4096
_LIBRARIES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "lib")


def of(data: bytes) -> str | None:
    """The codec for a file that starts with `data`, or None if the file is binary."""
    if b"\0" not in data[:HEAD_BYTES] and _is_utf8(data):
        return UTF8
    if _LIBRARIES not in sys.path:
        sys.path.append(_LIBRARIES)
    from chardet import detect  # it takes longer to import than a sandbox takes to start

    sample = data if b"\0" in data[:HEAD_BYTES] else _telling_lines(data)
    found = detect(
        sample,
        max_bytes=len(sample),
        include_encodings=_CANDIDATES,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    return named(found, data) if found else None


def known(name: str) -> str:
    try:
        "a".encode(name)  # refuses codecs that are not for text, such as zlib
    except LookupError:
        raise Failure(f"{name} is not a known encoding. Give one such as utf-8 or cp1252.") from None
    return codecs.lookup(name).name


def named(name: str, data: bytes) -> str:
    """The codec that a name stands for, in the byte order of a file that starts with `data`."""
    codec = known(name)
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-be" if data.startswith(MARK.encode(f"{codec}-be")) else f"{codec}-le"
    return UTF8 if codec == "utf-8-sig" else codec


def described(codec: str) -> str:
    """Only Unicode's encodings can be told from a file's bytes for certain."""
    return codec if codec.startswith("utf") else f"{codec} (a guess)"


def encode(text: str, codec: str, path: str) -> bytes:
    try:
        return text.encode(codec, "surrogateescape" if codec == UTF8 else "strict")
    except UnicodeEncodeError as error:
        raise Failure(
            f"{shown(path)} was not changed: its encoding, {codec}, has no {text[error.start]!r}. "
            "To convert the file, Write all of it with encoding=utf-8."
        ) from None


def _is_utf8(data: bytes) -> bool:
    """A few stray bytes are allowed, as in a log. chardet would garble every other accent for their sake."""
    text, _ = codecs.utf_8_decode(data, "replace", len(data) < SAMPLE_BYTES)  # a sample may end mid-character
    strays = text.count("\ufffd") - data.count("\ufffd".encode())
    return not strays or len(text) - len(text.encode("ascii", "ignore")) > 3 * strays


def _telling_lines(data: bytes) -> bytes:
    """The first lines, which may declare an encoding, and all that are not ASCII.

    chardet weighs only the start of what it is given, and a file's first accent may come late.
    """
    cut = data.rfind(b"\n", 0, _DECLARATION_BYTES) + 1
    return data[:cut] + b"".join(line for line in data[cut:].splitlines(True) if not line.isascii())
