"""Decides what a grant allows on a path. The host and the guest both use this, so they cannot disagree."""

from collections.abc import Mapping, Sequence

from .paths import nearest
from .patterns import Pattern, Source, is_matched

NONE, LIST, READ, WRITE = range(4)


class Rules:
    def __init__(
        self,
        levels: Mapping[str, int],
        deny: Sequence[Sequence[Source]] = (),
        deny_write: Sequence[Sequence[Source]] = (),
        ignores_case: bool = False,
    ) -> None:
        """`levels` has the level at each entry, which holds below it as far as the next entry."""
        self.arguments = levels, deny, deny_write, ignores_case
        self._levels = {path.lower(): level for path, level in levels.items()} if ignores_case else levels
        self._deny = [[Pattern(*source, ignores_case) for source in each] for each in deny]
        self._deny_write = [[Pattern(*source, ignores_case) for source in each] for each in deny_write]
        self._ignores_case, self.has_names = ignores_case, LIST in levels.values()

    def level(self, path: str) -> int:
        level = self._levels[nearest(path.lower() if self._ignores_case else path, self._levels) or "."]
        if level == NONE:
            return level
        if self._deny and any(is_matched(each, path) for each in self._deny):
            return NONE
        if level == WRITE and self._deny_write:
            return READ if any(is_matched(each, path) for each in self._deny_write) else WRITE
        return level
