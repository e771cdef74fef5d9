"""Finds the encoding of a file that is not plain UTF-8."""

import codecs
import sys

from .gauges import MIB
from .operation import Failure, shown
from .paths import LIBRARIES

UTF8 = "utf-8"
MARK = "\ufeff"
"""A byte order mark. Every codec that is named here leaves it in the text, so that it can be written back."""
SAMPLE_BYTES = 32 * MIB
HEAD_BYTES = 8192
SHIFT = "\x1b$"
"""The escape with which ISO-2022 switches from ASCII. Such a file is also valid UTF-8."""

# A few signs or accents fit many encodings about as well, and chardet would read a lone £ as Ł. So the
# commonest encoding wins if chardet ranks it this close to the first, and the text then looks Western.
_COMMONEST = "cp1252"
_CLOSE = 0.02
_AMOUNT = r"[€£-¾] ?\d|\d ?[€£-¾]"
_NOT_WESTERN = (
    r"[^\0-\x7f\xa0’‘“”–—…«»àáâãäåçèéíñóôöúüßÄÅÉÖÜ€£¥§©®±½¼¾°µ²³]|[À-ÿ]{3}|[£-¾]{2}"
    r"|[^\W\d][€£¥§©®±½¼¾°µ]|[€£¥§©®±½¼¾²³][^\W\d]|(?<!m)[²³]"  # a sign within a word
)


def detect(data: bytes) -> str | None:
    """The codec for a file that starts with `data`, or None if the file is binary."""
    is_whole = b"\0" in data[:HEAD_BYTES] or (data.isascii() and SHIFT.encode() in data)
    if not is_whole and _is_utf8(data):
        return UTF8
    if LIBRARIES not in sys.path:
        sys.path.append(LIBRARIES)
    import re

    from chardet import detect_all  # it takes longer to import than a sandbox takes to start

    sample = data if is_whole else _informative_lines(data)
    ranking = detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample), prefer_superset=True, compat_names=False
    )
    found, best = ranking[0]["encoding"], ranking[0]["confidence"]
    western = sample.decode(_COMMONEST, "replace")
    is_amount = re.search(_AMOUNT, western) and not re.search("[À-ÿ]", western)
    margin = 1 if is_amount else _CLOSE  # chardet's models know letters, and not signs
    close = [each["encoding"] for each in ranking if each["confidence"] >= best - margin]
    if _COMMONEST in close and not re.search(_NOT_WESTERN, western):
        found = _COMMONEST
    return named(found, data) if found else None


def canonical(name: str) -> str:
    """Python's name for an encoding. Raises Failure if it has none."""
    try:
        "a".encode(name)  # refuses codecs that are not for text, such as zlib
    except LookupError:
        raise Failure(f"{name} is not a known encoding. Give one such as utf-8 or cp1252.") from None
    return codecs.lookup(name).name


def named(name: str, data: bytes) -> str:
    """The codec that a name stands for, in the byte order of a file that starts with `data`."""
    codec = canonical(name)
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-be" if data.startswith(MARK.encode(f"{codec}-be")) else f"{codec}-le"
    return UTF8 if codec == "utf-8-sig" else codec


def is_guess(codec: str) -> bool:
    """Whether detection may be wrong. Only Unicode's encodings can be recognised for certain."""
    return not codec.startswith("utf")


def described(codec: str) -> str:
    return f"{codec} (a guess)" if is_guess(codec) else codec


def encode(text: str, codec: str, path: str) -> bytes:
    try:
        return text.encode(codec, "surrogateescape" if codec == UTF8 else "strict")
    except UnicodeEncodeError as error:
        raise Failure(
            f"{shown(path)} was not changed: its encoding, {codec}, has no {text[error.start]!r}. "
            "To convert the file, Write all of it with encoding=utf-8."
        ) from None


def _is_utf8(data: bytes) -> bool:
    """Allows a few invalid bytes, as in a log: chardet would pick a codec that garbles every accent."""
    text, _ = codecs.utf_8_decode(data, "replace", len(data) < SAMPLE_BYTES)  # a sample may end mid-character
    strays = text.count("\ufffd") - data.count("\ufffd".encode())
    return not strays or len(text) - len(text.encode("ascii", "ignore")) > 3 * strays


def _informative_lines(data: bytes) -> bytes:
    """The first two lines, which may declare an encoding, and all that are not ASCII.

    chardet weighs only the start of what it is given, and a file's first accent may come late.
    """
    return b"".join(line for n, line in enumerate(data.splitlines(True)) if n < 2 or not line.isascii())
