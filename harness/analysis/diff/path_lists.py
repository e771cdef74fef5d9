"""Compares two versions of a policy's list of paths and patterns, with their `!` exceptions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from harness.analysis.diff.globs import Glob
from harness.spec.policy_entries import as_path, as_pattern, spellings


class Gap(NamedTuple):
    """An entry of one list that another does not wholly cover."""

    entry: str
    exception: str | None
    """The other list's exception that is the cause. None if that list has no entry to cover it."""


class _Entry(NamedTuple):
    text: str
    glob: Glob
    position: int

    @property
    def is_exception(self) -> bool:
        return self.text.startswith("!")


_IsHarmless = Callable[[_Entry, _Entry, _Entry, Sequence[_Entry]], bool]
"""Given an entry, its cover, an exception after the cover, and the exceptions after the entry itself."""


def newly_allowed(old: Sequence[str], new: Sequence[str]) -> Iterator[Gap]:
    """The entries of `new` that may allow a path, now or in future, that `old` does not."""

    def is_harmless(entry: _Entry, cover: _Entry, exception: _Entry, own: Sequence[_Entry]) -> bool:
        left_out = exception.glob.and_below
        is_kept = (each.glob == exception.glob or each.glob.and_below.includes(left_out) for each in own)
        return not left_out.overlaps(entry.glob.and_below) or any(is_kept)

    return _gaps(_allowing(new), _allowing(old), is_harmless)


def no_longer_denied(old: Sequence[str], new: Sequence[str]) -> Iterator[Gap]:
    """The patterns of `old` that may deny a path that `new` does not. See `gitignore.matches`."""

    def reaches_inside(exception: _Entry) -> bool:
        return "/" in exception.text[:-1]

    def is_harmless(entry: _Entry, cover: _Entry, exception: _Entry, own: Sequence[_Entry]) -> bool:
        reach = cover.glob.and_below if reaches_inside(exception) else cover.glob
        if not reach.overlaps(exception.glob):
            return True
        is_alike = cover.glob == entry.glob or (not cover.glob.is_open and cover.glob.includes(entry.glob))
        return is_alike and any(
            each.glob.includes(exception.glob)
            and reaches_inside(each) >= reaches_inside(exception)
            and each.glob.only_folders <= exception.glob.only_folders
            for each in own
        )

    return _gaps(_denying(old), _denying(new), is_harmless)


def _allowing(texts: Iterable[str]) -> list[_Entry]:
    entries = []
    for position, text in enumerate(texts):
        if text.startswith("!"):
            entries += [_Entry(text, Glob.of(each), position) for each in spellings([text[1:]])]
        else:
            glob = Glob.of(as_pattern(text))
            entries.append(_Entry(text, Glob(glob.names) if as_path(text) else glob, position))
    return entries


def _denying(texts: Iterable[str]) -> list[_Entry]:
    """A pattern for folders also denies a file of that name."""
    entries = []
    for position, text in enumerate(texts):
        for glob in (Glob.of(each.removeprefix("!")) for each in spellings([text])):
            entries.append(_Entry(text, glob if text.startswith("!") else Glob(glob.names), position))
    return entries


def _gaps(inner: Sequence[_Entry], outer: Sequence[_Entry], is_harmless: _IsHarmless) -> Iterator[Gap]:
    inner_exceptions, exceptions = ([each for each in side if each.is_exception] for side in (inner, outer))
    # A written policy may name thousands of files, so unchanged entries and plain paths are looked up.
    exact = {each.glob: each for each in outer if not each.is_exception}
    wild = [each for glob, each in exact.items() if not glob.is_literal]
    for entry in (each for each in inner if not each.is_exception):
        own = [each for each in inner_exceptions if each.position > entry.position]
        if twin := exact.get(entry.glob):
            kept = {each.text for each in own}
            if all(each.text in kept for each in exceptions if each.position > twin.position):
                continue
        above = (Glob(entry.glob.names[: depth + 1]) for depth in range(len(entry.glob.names)))
        covers = [exact[glob] for glob in above if glob in exact]
        covers += (each for each in wild if _covers(each.glob, entry.glob))
        causes = [
            [
                each.text
                for each in exceptions
                if each.position > cover.position and not is_harmless(entry, cover, each, own)
            ]
            for cover in covers
        ]
        if not causes:
            yield Gap(entry.text, None)
        yield from (Gap(entry.text, cause) for cause in min(causes, key=len, default=()))


def _covers(outer: Glob, inner: Glob) -> bool:
    only_inside = outer.only_folders and not inner.only_folders
    return (outer.below if only_inside else outer.and_below).includes(inner.and_below)
