"""Lightweight replacements for the parts of `json`, `signal` and `typing` that the guest needs.

Importing those, with the `re` and `enum` that they bring in, would be a third of a sandbox's start. The C
modules behind the first two do the same work.
"""

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import Any
else:
    import _signal as signal

    Any = object

__all__ = ["Any", "from_json", "signal", "to_json"]


class _Decoding:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


def _unknown(value: object) -> None:
    raise TypeError(f"{type(value).__name__} has no JSON form")


_scan = _json.make_scanner(_Decoding)  # type: ignore[arg-type]
_encode = _json.make_encoder(
    None, _unknown, _json.encode_basestring_ascii, None, ":", ",", False, False, True
)


def from_json(line: bytes | bytearray) -> Any:
    return _scan(line.decode(), 0)[0]


def to_json(value: object) -> bytes:
    return "".join(_encode(value, 0)).encode()
