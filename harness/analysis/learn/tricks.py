"""Merges tricks that say the same in nearly the same words."""

from collections.abc import Iterable

from harness.run.experience.relevance import words
from harness.spec.experience import Item, merge_sources

_ALIKE = 0.8
"""Two tricks are the same if they have at least this share of their words in common."""
_FILLER = frozenset({"a", "an", "the", "always", "should", "please", "your", "you"})
_NEGATIONS = frozenset({"no", "not", "never", "t", "avoid", "without", "before", "after", "unless", "only"})
"""One of these can turn a rule into its opposite."""


def merged(tricks: Iterable[Item]) -> list[Item]:
    """The first wording stays, with the sources of all."""
    groups: list[tuple[frozenset[str], list[Item]]] = []
    for trick in tricks:
        own = frozenset(words(trick.text)) - _FILLER
        if alike := next((group for other, group in groups if _same(own, other)), None):
            alike.append(trick)
        else:
            groups.append((own, [trick]))
    return [
        group[0].model_copy(update={"sources": merge_sources(each.sources for each in group)})
        for _, group in groups
    ]


def _same(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return shared >= _ALIKE * (len(one) + len(other) - shared) and _NEGATIONS.isdisjoint(one ^ other)
