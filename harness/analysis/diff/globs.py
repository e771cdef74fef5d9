"""Compares patterns by all the paths that they could ever match, and not by the files that exist.

Both questions err on the safe side: `includes` is true only if that is certain, and `overlaps` is false only
if that is.
"""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple, Self, TypeVar

T = TypeVar("T")
Name = tuple[str, ...]
"""The pattern of one name. Each item is `*`, `?`, a class in brackets, or a backslash and a character."""

_TOKEN = re.compile(r"\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|\*+|.", re.DOTALL)
_ANY_NAME: Name = ("*",)
_ANY_DEPTH: Name = ("**",)


class Glob(NamedTuple):
    """A pattern in .gitignore's syntax, without its `!`."""

    names: tuple[Name, ...]
    only_folders: bool = False

    @classmethod
    def of(cls, pattern: str) -> Self:
        parts = pattern.strip("/").split("/")
        parts = parts if "/" in pattern[:-1] else ["**", *parts]
        parts += ["*"] if set(parts) == {"**"} else []
        return cls(tuple(_ANY_DEPTH if each == "**" else _name(each) for each in parts), pattern[-1] == "/")

    @property
    def is_literal(self) -> bool:
        return all(token[0] == "\\" for name in self.names for token in name)

    @property
    def is_open(self) -> bool:
        return self.names[-1] == _ANY_DEPTH

    @property
    def and_below(self) -> "Glob":
        return Glob((*self.names, _ANY_DEPTH))

    @property
    def below(self) -> "Glob":
        return Glob((*self.names, _ANY_NAME, _ANY_DEPTH))

    def includes(self, other: "Glob") -> bool:
        # Beside `**`, a `*` could be at any depth, so it is given `**` on both sides.
        names = list(self.names)
        for index in reversed(range(1, len(names))):
            if names[index - 1 : index + 1] == [_ANY_NAME, _ANY_DEPTH]:
                names.insert(index - 1, _ANY_DEPTH)
        return _includes(names, other.names, _ANY_DEPTH, _name_includes)

    def overlaps(self, other: "Glob") -> bool:
        return _overlaps(self.names, other.names, _ANY_DEPTH, _names_overlap)


def name_includes(outer: str, inner: str) -> bool:
    """For the patterns of subagents' names, which are those of `fnmatch`."""
    return _name_includes(_fnmatch_name(outer), _fnmatch_name(inner))


def names_overlap(one: str, other: str) -> bool:
    return _names_overlap(_fnmatch_name(one), _fnmatch_name(other))


def _fnmatch_name(pattern: str) -> Name:
    return _name(pattern.replace("\\", "\\\\"))


def _name(pattern: str) -> Name:
    tokens = _TOKEN.findall(pattern)
    return tuple("*" if t[0] == "*" else t if len(t) > 1 or t == "?" else f"\\{t}" for t in tokens)


def _has(token: str, other: str) -> bool | None:
    """Whether one character's pattern matches the literal `other`. None if that is not plain."""
    if other[0] != "\\" or re.search(r"\A\[.*(\\|\^|\[:)", token):
        return None
    return token == other if token[0] == "\\" else fnmatchcase(other[1], token)


def _name_includes(outer: Name, inner: Name) -> bool:
    return _includes(outer, inner, "*", lambda a, b: a in ("?", b) or _has(a, b) is True)


def _names_overlap(one: Name, other: Name) -> bool:
    return _overlaps(one, other, "*", lambda a, b: False not in (_has(a, b), _has(b, a)))


def _includes(outer: Sequence[T], inner: Sequence[T], star: T, includes: Callable[[T, T], bool]) -> bool:
    """Matches one pattern against the other as if that were text, in which only a star can match a star."""
    reached = {0}
    for item in outer:
        if item == star:
            reached = set(range(min(reached), len(inner) + 1))
        else:
            left = (at for at in reached if at < len(inner) and inner[at] != star)
            if not (reached := {at + 1 for at in left if includes(item, inner[at])}):
                return False
    return len(inner) in reached


def _overlaps(one: Sequence[T], other: Sequence[T], star: T, overlap: Callable[[T, T], bool]) -> bool:
    @cache
    def from_here(i: int, j: int) -> bool:
        if i == len(one) or j == len(other):
            return all(item == star for item in (*one[i:], *other[j:]))
        if star in (one[i], other[j]):
            return from_here(i + 1, j) or from_here(i, j + 1)
        return overlap(one[i], other[j]) and from_here(i + 1, j + 1)

    return from_here(0, 0)
