"""Matches workspace paths against patterns in .gitignore's syntax."""

import re
from functools import lru_cache

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

Patterns = tuple[str, ...]


def matches(patterns: Patterns, path: str, is_file: bool = False) -> bool:
    """The last pattern that matches the path, or a folder above it, decides.

    Unlike in git, a `!` pattern also works inside a folder that an earlier one matched. A path that is not
    known to be a file is tried as a folder, so that `build/` matches `build`.
    """
    name = path if is_file else f"{path}/"
    deciding = (includes for expression, includes in _compiled(patterns) if expression.search(name))
    return path != "." and next(deciding, False)


def for_path(path: str) -> str:
    """The pattern that matches only this path and what is under it."""
    return "/*" if path == "." else "/" + re.sub(r"[\\*?\[\]]|\s\Z", r"\\\g<0>", path)


def negated(pattern: str) -> str:
    return pattern[1:] if pattern.startswith("!") else f"!{pattern}"


def checked(pattern: str) -> str:
    """Raises ValueError for a pattern that git would pass over in silence, such as a comment."""
    if GitIgnoreSpecPattern.pattern_to_regex(pattern)[0] is None:
        raise ValueError(f"{pattern!r} is not a pattern that can match anything")
    return pattern


@lru_cache(maxsize=256)
def _compiled(patterns: Patterns) -> list[tuple[re.Pattern[str], bool]]:
    """Last first. They are compiled here so that a newline in a folder's name does not stop a match."""
    pairs = map(GitIgnoreSpecPattern.pattern_to_regex, reversed(patterns))
    return [(re.compile(text, re.DOTALL), bool(includes)) for text, includes in pairs if text]
