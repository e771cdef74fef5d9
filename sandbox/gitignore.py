"""Matches workspace paths against patterns in .gitignore's syntax."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

Patterns = tuple[str, ...]


class _Pattern(NamedTuple):
    expression: re.Pattern[str]
    is_exception: bool
    only_folders: bool
    has_folder: bool

    def depths(self, path: str, is_file: bool) -> set[int]:
        """At which depths it matches the path itself, or a folder above it."""
        *folders, _ = accumulate(path.split("/"), "{}/{}".format)
        names = [f"{folder}/" if self.only_folders else folder for folder in folders]
        if not (self.only_folders and (is_file or self.is_exception)):
            names.append(path if is_file else f"{path}/")
        # The expressions for `*` and `a/**` are open at the end, and match at every depth below.
        is_open = not self.expression.pattern.startswith("^") or self.expression.pattern.endswith("/")
        match = self.expression.search if is_open else self.expression.fullmatch
        return {depth for depth, name in enumerate(names) if match(name)}


def matches(patterns: Patterns, path: str, is_file: bool = False) -> bool:
    """Whether git would ignore the path, with two differences.

    A `!` pattern that spells out a folder, as `!a/b` does, also works inside a folder that an earlier one
    matched. And a path that is not known to be a file matches if it would as either a file or a folder.
    """
    name = path if is_file else f"{path}/"
    found = [each for each in _compiled(patterns) if each.expression.search(name)] if path != "." else []
    if not found or not found[-1].is_exception:
        return bool(found)
    depths: set[int] = set()
    for each in found:
        own = each.depths(path, is_file)
        if not each.is_exception:
            depths |= own
        elif own:
            depths.difference_update(range(max(own) + 1) if each.has_folder else own)
    return bool(depths)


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
def _compiled(patterns: Patterns) -> list[_Pattern]:
    """They are compiled here so that a newline in a folder's name does not stop a match."""
    compiled = []
    for pattern in patterns:
        text, includes = GitIgnoreSpecPattern.pattern_to_regex(pattern)
        if text:
            expression = re.compile(re.sub(r"\|\$\)\Z", r"|\\Z)", text), re.DOTALL)
            compiled.append(_Pattern(expression, not includes, pattern.endswith("/"), "/" in pattern[:-1]))
    return compiled
