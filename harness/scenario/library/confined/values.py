"""Plain data as JSON, for two processes that cannot trust each other's pickles."""

import re
import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath
from typing import Any
from uuid import UUID

_COLLECTIONS = (list, tuple, set, frozenset)
# For each type: its parts, which are plain data too, and how it is made from them.
_FORMS: dict[type, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    **{kind: (list, lambda *items, kind=kind: kind(items)) for kind in _COLLECTIONS},
    **{kind: (lambda value: [value.hex()], kind.fromhex) for kind in (bytes, bytearray)},
    **{kind: (lambda value: [value.isoformat()], kind.fromisoformat) for kind in (date, datetime, time)},
    **{kind: (lambda value: [str(value)], kind) for kind in (Decimal, Fraction, PosixPath, UUID)},
    **{kind: (lambda value: [value.start, value.stop, value.step], kind) for kind in (range, slice)},
    dict: (lambda value: value.items(), lambda *pairs: dict(pairs)),
    re.Pattern: (lambda value: [value.pattern, value.flags], re.compile),
    complex: (lambda value: [value.real, value.imag], complex),
    timedelta: (lambda value: [value.days, value.seconds, value.microseconds], timedelta),
    type(NotImplemented): (lambda value: [], lambda: NotImplemented),
}
TYPES = (bool, int, float, str, *_FORMS)
_MAKERS = {kind.__name__: make for kind, (_, make) in _FORMS.items()}


def encode(value: Any, refer: Callable[[Any], list[Any]]) -> Any:
    """`refer` encodes what is not plain data, as a list that starts with a tag."""
    kind, numpy = type(value), sys.modules.get("numpy")
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in _FORMS:
        return [kind.__name__, *(encode(part, refer) for part in _FORMS[kind][0](value))]
    if numpy and issubclass(kind, numpy.ndarray | numpy.generic) and value.dtype.kind in "biufcU":
        return ["ndarray", encode(value.tolist(), refer), value.dtype.str, encode(value.shape, refer)]
    return refer(value)


def decode(data: Any, resolve: Callable[..., Any]) -> Any:
    """`resolve` is given the items of a list that `refer` made."""
    if not isinstance(data, list):
        return data
    tag, *parts = data
    make = _array if tag == "ndarray" else _MAKERS.get(tag)
    return make(*(decode(part, resolve) for part in parts)) if make else resolve(*data)


def _array(items: Any, dtype: str, shape: tuple[int, ...]) -> Any:
    return __import__("numpy").array(items, dtype).reshape(shape)[()]
