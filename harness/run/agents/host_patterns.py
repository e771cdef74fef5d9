"""Turns a pattern of the host's paths, from a program's settings, into patterns for a policy."""

import posixpath
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath


def in_workspace(absolute: str, top: str) -> list[str]:
    """What it matches in the project at `top`. That is nothing if it lies outside, and "/" if it is all."""
    if absolute.startswith(f"{top}/") and "/../" not in absolute:
        return [absolute.removeprefix(top)]
    names = [name for name in posixpath.normpath(absolute).split("/") if name]
    return list(dict.fromkeys(_below(names, PurePosixPath(top).parts[1:])))


def _below(pattern: Sequence[str], folders: Sequence[str]) -> Iterator[str]:
    """What is left of a pattern once it has matched these folders."""
    if not (pattern and folders):
        yield "/" + "/".join(pattern)
    elif pattern[0] == "**":
        yield from (*_below(pattern, folders[1:]), *_below(pattern[1:], folders))
    elif pattern[0] == folders[0] or fnmatchcase(folders[0], pattern[0]):
        yield from _below(pattern[1:], folders[1:])
