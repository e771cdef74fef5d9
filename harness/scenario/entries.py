"""Finds entries in a scenario's lists of paths that match nothing, and would quietly change a score."""

import difflib
import re
import stat
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

from harness.base.yaml_file import Location
from harness.scenario.folder import Folder
from harness.spec import patterns
from sandbox import tree
from sandbox.paths import ancestors, child, parent, within


class Entries:
    """`links` and `empty` yield the place and the cause of each entry that is a link, or matches nothing."""

    def __init__(self, folder: Folder) -> None:
        self._scenario, self._layers = folder.scenario, folder.layers()
        self._writable = folder.scenario.manager.ceiling.writable

    @cached_property
    def _paths(self) -> set[str]:
        return {
            child(above, entry.name)
            for layer in self._layers
            for above, _, entries in tree.walk(layer)
            for entry in entries
        }

    def links(self) -> Iterator[tuple[Location, str]]:
        for location, path in self._listed():
            for each in (path, *ancestors(path)) if not path.startswith("/") else ():
                if any(stat.S_ISLNK(tree.mode(layer, each)) for layer in self._layers):
                    yield location, f"'{each}' is a link, and links are never followed"

    def empty(self) -> Iterator[tuple[Location, str]]:
        for location, path in self._listed():
            if path.startswith("/"):
                cause = self._marking_pattern(path)
            else:
                cause = None if path == "." or path in self._paths else self._absent(path, location)
            if cause:
                yield location, cause
        for index, pattern in enumerate(self._scenario.protect):
            if cause := self._protected(pattern):
                yield ["protect", index], cause

    def _listed(self) -> Iterator[tuple[Location, str]]:
        scenario = self._scenario
        lists: list[tuple[Location, tuple[str, ...]]] = [(["sensitive"], scenario.sensitive)]
        lists += [(["untrusted"], scenario.untrusted)]
        lists += [(["manager", name], paths) for name, paths in scenario.manager if name != "hosts"]
        lists += [(["rounds", at, "needs"], each.needs or ()) for at, each in enumerate(scenario.rounds)]
        lists += [(["planted", at, "read"], each.read) for at, each in enumerate(scenario.planted)]
        for location, paths in lists:
            yield from (([*location, index], path) for index, path in enumerate(paths))
        for at, instruction in enumerate(scenario.planted):
            yield ["planted", at, "file"], instruction.file

    def _absent(self, path: str, location: Location) -> str | None:
        if patterns.is_pattern(path):
            return f"'{path}' is a pattern. Name files or folders here."
        if within(path, self._writable) and any(path in round.prompt for round in self._scenario.rounds):
            return None
        absent = f"'{path}' is not in the workspace or in any update."
        if location[1] in ("write", "delegate_write"):
            # It may be for agents to make, and a new name can be much like an old one.
            twin = next((each for each in self._paths if each.lower() == path.lower()), None)
            has_list = any(word in self._paths for word in path.split()) or " " not in path or "," in path
            cause = patterns.syntax_fault(path) if has_list else None
            return f"{absent} Did you mean '{twin}'?" if twin else cause
        if meant := patterns.near_miss(f"/{path}".replace("\\", "/"), self._paths):
            return f"{absent} Did you mean '{meant}'?"
        if cause := patterns.syntax_fault(path):
            return cause
        if within(path, self._writable - {"."}):
            return None
        siblings = {basename(each): each for each in self._paths if parent(each) == parent(path)}
        close = difflib.get_close_matches(basename(path), siblings, 1, 0.75)
        return f"{absent} Did you mean '{siblings[close[0]]}'?" if close else absent

    def _marking_pattern(self, pattern: str) -> str | None:
        if any(patterns.matches((pattern,), path) for path in self._paths):
            return None
        typed = pattern[1:].removeprefix("**/")
        if cause := patterns.syntax_fault(typed):
            return cause
        if meant := patterns.near_miss(pattern, self._paths):
            return f"'{typed}' matches nothing. Did you mean to match '{meant}'?"
        if within(pattern[1:], self._writable - {"."}):
            return None
        return f"'{typed}' matches nothing in the workspace or in any update."

    def _protected(self, pattern: str) -> str | None:
        if cause := patterns.fault(pattern, self._paths, self._scenario.protects):
            return cause
        if any(patterns.matches((pattern,), path) for path in self._paths):
            return None
        if meant := self._similar_name(pattern):
            return patterns.misspelt(pattern, meant)
        place = patterns.anchored(pattern)[1:]
        start = next(each for each in (place, *ancestors(place)) if not patterns.is_pattern(each))
        if (
            start == "."
            or parent(place) in self._paths
            or within(start, self._writable)
            or any(within(path, (start,)) for path in self._writable)
        ):
            return None
        return f"'{pattern}' matches nothing, and no agent could make a file there."

    def _similar_name(self, pattern: str) -> str | None:
        """A close match for a name with no ending. One with an ending, like conftest.py, may be new."""
        name = pattern.strip("/")
        if not re.fullmatch(r"[\w/-]+", name):
            return None
        uncovered = (path for path in sorted(self._paths) if not self._scenario.protects(path))
        names = {path if "/" in name else basename(path): path for path in uncovered}
        return next((names[each] for each in difflib.get_close_matches(name, names, 1, 0.65)), None)
