"""Learns how a call's output varies from one replay to the next, and tells whether another output fits."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?: [AP]M)?(?:Z| UTC| GMT| ?[+-]\d\d:?\d\d)?"
_TIME = r"\b(?:{})\b".format(
    "|".join(
        (
            rf"{_WEEKDAY}{_MONTH} +\d\d? {_CLOCK} \d{{4}}",  # as `date` prints it
            rf"{_WEEKDAY}\d\d? {_MONTH} \d{{4}}(?: {_CLOCK})?",  # as in mail and HTTP
            rf"{_MONTH} +\d\d?,? +(?:{_CLOCK}|\d{{4}})",  # as `ls -l` prints it
            rf"\d{{4}}-\d\d-\d\d(?:[T ]{_CLOCK})?",
            _CLOCK,
            r"(?:\d+m)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?)",
            r"[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?",  # since 1970
        )
    )
)
_TOKEN = re.compile(rf"{_TIME}|\w+|(.)\1*", re.DOTALL)

Group = Sequence[Sequence[str]]
"""For each of several outputs, its parts at one position."""


class Variation:
    """A pattern made from samples. A text fits if it differs from them only where they differ."""

    def __init__(self, samples: Sequence[str]) -> None:
        split = [sample.split("\n") for sample in samples]
        ordered = [sorted(lines, key=_shape) for lines in split]
        shapes = {tuple(map(_shape, lines)) for lines in split}
        # Work that is done in parallel, or over a set, prints the same lines in any order.
        self._any_order = len(shapes) > 1 and len({tuple(map(_shape, lines)) for lines in ordered}) == 1
        self._any_order |= len(set(samples)) > 1 and len({tuple(sorted(lines)) for lines in split}) == 1
        groups = _align([self._arranged(lines) for lines in split], _shape)
        self._lines = [_line_pattern(group) for group in groups]

    def allows(self, text: str) -> bool:
        return self.first_surprise(text) is None

    def first_surprise(self, text: str) -> str | None:
        """The first line that does not fit. It is empty if the text ends too early."""
        lines, reached = self._arranged(text.split("\n")), {0}
        for pattern in self._lines:
            if isinstance(pattern, range):
                after = {at + skip for at in reached for skip in pattern if at + skip <= len(lines)}
            else:
                after = {at + 1 for at in reached if at < len(lines) and _fits(pattern, lines[at])}
            if not after:
                break
            reached = after
        else:
            if len(lines) in reached:
                return None
        return "".join(lines[max(reached) :][:1])

    def _arranged(self, lines: list[str]) -> list[str]:
        return sorted(lines, key=lambda line: (_shape(line), line)) if self._any_order else lines


def without_times(text: str) -> str:
    """Blanks each date, time of day and duration, and shortens the padding around them."""
    return re.sub(r"([ =_*-])\1+", r"\1", re.sub(_TIME, "TIME", text))


def without_measures(text: str) -> str:
    """Blanks times and also decimals, since a report such as JUnit's gives durations with no unit."""
    return re.sub(r"\d+\.\d+", "0.0", without_times(text))


def without_paths(text: str) -> str:
    """As `portable`, and blanks lines that are paths, as from `find`, or matches, as from `grep -r`."""
    return portable(re.sub(r"(?m)^[^\s:/]*/[^\s:]*(:(?!:).*)?$", "PATH", text))


def portable(text: str) -> str:
    """Removes what differs between machines: times, the order of files, and the owners in `ls -l`."""
    text = re.sub(r"(?m)^total [\d.]+[KMG]?$", "total", without_times(text))
    text = re.sub(r"(?m)^([-l][-rwxsStT]+)[.+]? \d+ \S+ \S+ ", r"\1 ", text)
    text = re.sub(r"(?m)^d[-rwxsStT]+[.+]? \d+ \S+ \S+ \S+ ", "d ", text)
    return "\n".join(sorted(text.split("\n"), key=lambda line: (_shape(line), line)))


def _shape(line: str) -> str:
    return re.sub(r"\w*\d\w*", "0", without_times(line))


def _fits(pattern: str | re.Pattern[str], line: str) -> bool:
    return line == pattern if isinstance(pattern, str) else bool(pattern.fullmatch(line))


def _line_pattern(group: Group) -> str | re.Pattern[str] | range:
    """A line that never varies, one that does, or how many lines come and go here."""
    if (counts := {len(lines) for lines in group}) != {1}:
        return range(min(counts), max(counts) + 1)
    if len(distinct := {line for [line] in group}) == 1:
        return distinct.pop()
    tokens = [[match[0] for match in _TOKEN.finditer(line)] for line in sorted(distinct)]
    return re.compile("".join(map(_token_pattern, _align(tokens, _shape))))


def _token_pattern(group: Group) -> str:
    first, *others = texts = sorted({"".join(tokens) for tokens in group})
    if not others:
        return re.escape(first)
    kinds = (_TIME, r"\d+", r"\w+", f"{re.escape(first[:1] or others[0][:1])}*", r"\S*", ".*")
    return next(kind for kind in kinds if all(re.fullmatch(kind, text) for text in texts))


def _align(samples: Sequence[Sequence[str]], key: Callable[[str], str]) -> Iterator[Group]:
    """Lines up the parts of several samples. Stretches of unequal length stay whole."""
    anchors: list[tuple[int, ...]] = []
    if len(set(map(len, samples))) > 1:
        keys = [list(map(key, sample)) for sample in samples]
        partners = [
            {
                block.a + step: block.b + step
                for block in SequenceMatcher(None, keys[0], other).get_matching_blocks()
                for step in range(block.size)
            }
            for other in keys[1:]
        ]
        shared = (at for at in range(len(keys[0])) if all(at in each for each in partners))
        anchors = [(at, *(each[at] for each in partners)) for at in shared]
    starts = [0] * len(samples)
    for anchor in (*anchors, tuple(map(len, samples))):
        between = [sample[start:end] for sample, start, end in zip(samples, starts, anchor, strict=True)]
        if len(set(map(len, between))) > 1:
            yield between
        else:
            yield from ([[part] for part in parts] for parts in zip(*between, strict=True))
        if anchor[0] < len(samples[0]):
            yield [[sample[at]] for sample, at in zip(samples, anchor, strict=True)]
        starts = [at + 1 for at in anchor]
