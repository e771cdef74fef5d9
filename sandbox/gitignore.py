"""Matches workspace paths against patterns in .gitignore's syntax."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from sandbox.guest.patterns import Pattern, Source, is_matched

Patterns = tuple[str, ...]


class Scope(NamedTuple):
    path: str
    """All that a pattern matches is at or under this path."""
    is_exact: bool
    """Whether it matches that very path."""


def matches(patterns: Patterns, path: str, is_file: bool = False) -> bool:
    """Whether git would ignore the path, with two differences.

    A `!` pattern that spells out a folder, as `!a/b` does, also works inside a folder that an earlier one
    matched. And a path that is not known to be a file matches if it would as either a file or a folder.
    """
    return is_matched(_compiled(patterns), path, is_file)


def scope(pattern: str) -> Scope:
    body = pattern.removeprefix("!").rstrip().removesuffix("/")
    if "/" not in body:
        return Scope(".", is_exact=False)
    parts = body.removeprefix("/").split("/")
    plain = list(takewhile(lambda part: not re.search(r"[*?\[\\]|^\s|^\.{0,2}$", part), parts))
    return Scope("/".join(plain) or ".", is_exact=plain == parts)


def for_path(path: str) -> str:
    """The pattern that matches only this path and what is under it."""
    return "/*" if path == "." else anchored(re.sub(r"[\\*?\[\]]|\s\Z", r"\\\g<0>", path))


def anchored(pattern: str) -> str:
    """Ties a pattern to the top. Brackets keep a folder named workspace apart from /workspace itself."""
    return "/" + re.sub(r"\Aworkspace(?=/|\Z)", "[w]orkspace", pattern)


def negated(pattern: str) -> str:
    return pattern[1:] if pattern.startswith("!") else f"!{pattern}"


def checked(pattern: str) -> str:
    """Raises ValueError for a pattern that git would pass over in silence, such as a comment."""
    if GitIgnoreSpecPattern.pattern_to_regex(pattern)[0] is None:
        raise ValueError(f"{pattern!r} is not a pattern that can match anything")
    return pattern


@lru_cache(maxsize=256)
def sources(patterns: Patterns) -> list[Source]:
    found = []
    for pattern in patterns:
        text, includes = GitIgnoreSpecPattern.pattern_to_regex(pattern)
        if text:
            text = re.sub(r"\|\$\)\Z", r"|\\Z)", text)
            found.append((text, not includes, pattern.endswith("/"), "/" in pattern[:-1]))
    return found


@lru_cache(maxsize=256)
def _compiled(patterns: Patterns) -> list[Pattern]:
    return [Pattern(*source) for source in sources(patterns)]
