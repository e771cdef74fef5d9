"""Finds names that differ only in ways that are hard to see, such as a kind of space or how é is composed."""

import os
from collections.abc import Callable

from .paths import child

_PLAIN = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2212", "'''\"\"-")


def lookalike(path: str, may_see: Callable[[str], bool]) -> str | None:
    """Another workspace path that looks like this one. No link is followed on the way."""
    found = ["."]
    for part in path.split("/"):
        found = [each for folder in found for each in _entries_like(folder, part) if may_see(each)]
    return min(found) if found and path not in found else None


def spelt_out(similar: str, typed: str) -> str:
    """The name, with the characters that were not typed also given as JSON escapes."""
    escaped = "".join(each if each.isascii() or each in typed else _escape(each) for each in similar)
    return f'"{similar}"' if escaped == similar else f'"{similar}" (in JSON, "{escaped}")'


def _entries_like(folder: str, name: str) -> list[str]:
    try:
        entries = [] if os.path.islink(folder) else os.listdir(folder)
    except OSError:
        return []
    look = _simplified(name)
    return [child(folder, entry) for entry in entries if _simplified(entry) == look]


def _simplified(name: str) -> str:
    if not name.isascii():
        from unicodedata import category, normalize

        # Marks (Mn) are accents, Cf is invisible, and Pd is a dash.
        kinds = ((each, category(each)) for each in normalize("NFKD", name).translate(_PLAIN))
        name = "".join("-" if kind == "Pd" else each for each, kind in kinds if kind not in ("Mn", "Cf"))
    return " ".join(name.casefold().split())


def _escape(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
