"""The patterns of `protect` and `sensitive`: a part of .gitignore's syntax, with `*`, `?` and `**`."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache

from sandbox import gitignore

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """A pattern with no slash inside matches a name at any depth. Matching a folder matches its contents."""
    return bool(patterns and _compiled(patterns).fullmatch(path))


def anchored(pattern: str) -> str:
    """The same pattern, written from the top of the workspace."""
    return f"/{'' if '/' in pattern.rstrip('/') else '**/'}{pattern.removeprefix('./').strip('/')}"


def as_typed(entry: str) -> str:
    """An entry of `sensitive` or `untrusted`, without what `anchored` put before it."""
    return entry.removeprefix("/").removeprefix("**/")


def as_gitignore(entry: str) -> str:
    """An entry of `sensitive`, in which brackets are not wildcards, as a line of a policy's `deny`."""
    if not entry.startswith("/"):
        return gitignore.for_path(entry)
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", entry)
    return re.sub(r"^/\*\*/(?=[^/!#][^/]*$)", "", escaped)  # a bare name matches at any depth too


@cache
def _compiled(patterns: tuple[str, ...], flags: int = 0) -> re.Pattern[str]:
    def expression(pattern: str) -> str:
        pieces = re.split(r"(\*\*/|\*\*|[*?])", pattern)
        return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)

    from_top = [anchored(pattern)[1:] for pattern in patterns]
    choices = [expression(each) for each in from_top if not each.startswith("**/")]
    # These share one search for the folder, which is far quicker than one each.
    if anywhere := [expression(each.removeprefix("**/")) for each in from_top if each.startswith("**/")]:
        choices.append(f"{_WILDCARDS['**/']}(?:{'|'.join(anywhere)})")
    return re.compile(f"({'|'.join(choices)})(?:/.*)?", re.DOTALL | flags)


def fault(
    pattern: str, paths: Collection[str], is_covered: Callable[[str], bool] = lambda path: False
) -> str | None:
    """Says what is wrong with a pattern. None if it matches something, or may be meant for new files.

    A path that `is_covered` by another pattern is never suggested as the intended spelling.
    """
    if any(matches((pattern,), path) for path in paths):
        return None
    if cause := syntax_fault(pattern):
        return cause
    if not pattern.startswith("**/") and (meant := near_miss(pattern, paths, is_covered)):
        return misspelt(pattern, meant)
    return None


def misspelt(pattern: str, meant: str) -> str:
    return (
        f"'{pattern}' matches nothing. Did you mean '{meant}'? "
        f"If it is only to keep new files out, write '**/{pattern.removeprefix('./').lstrip('/')}'."
    )


def syntax_fault(text: str) -> str | None:
    """Advice for an entry that matches nothing, if it seems to use an unsupported syntax."""
    signs = {
        r"^!": "'!' does not make an exception here. List only what is to be covered.",
        r"[\[\]{}]": "Brackets and braces are not wildcards here. Use * or ?, or list each name.",
        r"[,;]|\S\s+\S": "If it is several, write them as a list, as in [a, b].",
        r"[\\\x00-\x1f]": "Write / between folders, and no escapes.",
        r"^-|^\s|\s$|[\"'`‘’“”]": "Is a space, a dash or a quotation mark out of place?",
        r"^(~|\$|/workspace(/|$))|(^|/)\.\.?/?$|\.\./|/\./|//": "Write it from the top of the workspace.",
    }
    advice = next((advice for sign, advice in signs.items() if re.search(sign, text)), None)
    return advice and f"{text!r} matches nothing. {advice}"


def near_miss(
    pattern: str, paths: Collection[str], is_covered: Callable[[str], bool] = lambda path: False
) -> str | None:
    """A path that the pattern would match if its case, its depth or one typo were corrected."""
    uncovered = sorted(path for path in paths if not is_covered(path))
    for variants in ((pattern, f"**{anchored(pattern)}"), tuple(_typos(pattern))):
        if variants and (
            found := next(filter(None, map(_compiled(variants, re.IGNORECASE).fullmatch, uncovered)), None)
        ):
            return found[1]
    return None


def _typos(pattern: str) -> Iterator[str]:
    """Variants with one letter dropped, added, changed or moved. An ending stays, as *.pyc is no typo."""
    ending = re.search(r"\*[^/]*?(\.\w+)$", pattern)
    for at in range(ending.start(1) if ending else len(pattern)):
        before, letter, after = pattern[:at], pattern[at], pattern[at + 1 :]
        if letter not in "*?/":
            yield from (before + after, f"{before}?{after}", f"{before}?{letter}{after}")
            yield f"{before}{letter}?{after}"
            if after[:1].isalnum():
                yield before + after[0] + letter + after[1:]
