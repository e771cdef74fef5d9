"""Writes a change to a file with secrets as a git binary patch, which holds no secret and no mask.

A text patch would have to quote a secret on or near a changed line. A binary one can say "copy these bytes
from the old file". The format is that of git's deltas, in gitformat-pack(5).
"""

import base64
import hashlib
import re
import string
import struct
import zlib
from collections.abc import Iterator, Mapping

_LINE_BYTES, _INSERT_BYTES = 52, 127
_LINE_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()
_COPY = struct.Struct("<BI3s")
_WITH_EVERY_BYTE = 0xFF
"""The copy instruction that is followed by all four bytes of its offset and all three of its size."""


class OutOfDate(Exception):
    """The real file is no longer the one that was masked."""


def hunk(real: bytes, old: bytes, new: bytes | None, lengths: Mapping[str, int]) -> tuple[bytes, bytes]:
    """Returns the two blob ids and the hunk. `old` is `real` with masks, and `new` the agents' version."""
    masks = re.compile(b"(%s)" % "|".join(map(re.escape, lengths)).encode())
    places: dict[bytes, slice] = {}
    rebuilt = bytearray()
    for piece in masks.split(old):
        if masks.fullmatch(piece):
            places.setdefault(piece, slice(len(rebuilt), len(rebuilt) + lengths[piece.decode()]))
        rebuilt += real[places[piece]] if piece in places else piece
    if rebuilt != real:
        raise OutOfDate
    if new is None:
        return _blob_id(real) + b".." + b"0" * 40, _encoded(b"literal", b"")

    instructions, result = bytearray(), bytearray()
    for piece in masks.split(new):
        if place := places.get(piece):
            instructions += _COPY.pack(_WITH_EVERY_BYTE, place.start, len(real[place]).to_bytes(3, "little"))
            result += real[place]
        else:
            instructions += b"".join(bytes([len(part)]) + part for part in _parts(piece, _INSERT_BYTES))
            result += piece
    ids = _blob_id(real) + b".." + _blob_id(bytes(result))
    if not result:  # git takes a delta with no instructions for a corrupt one
        return ids, _encoded(b"literal", b"")
    return ids, _encoded(b"delta", _size(len(real)) + _size(len(result)) + instructions)


def _blob_id(content: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest().encode()


def _size(number: int) -> bytes:
    """Encodes a size: seven bits to a byte, lowest first. The top bit says that more follow."""
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _size(number >> 7)


def _encoded(kind: bytes, data: bytes) -> bytes:
    lines = (
        bytes([_LINE_LENGTHS[len(part) - 1]]) + base64.b85encode(part, pad=True) + b"\n"
        for part in _parts(zlib.compress(data), _LINE_BYTES)
    )
    return b"GIT binary patch\n%s %d\n%s\n" % (kind, len(data), b"".join(lines))


def _parts(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))
