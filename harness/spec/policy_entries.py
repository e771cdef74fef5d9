"""The entries in a policy's lists of paths: how people spell them, and the patterns that they stand for."""

import re
from collections.abc import Iterable, Iterator

from sandbox import gitignore
from sandbox.grant import normalise
from sandbox.paths import WORKSPACE

_TOP = re.compile(rf"\A(\.|{WORKSPACE})(/|\Z)|\A/")
_WITHOUT_WILDCARDS = re.compile(r"/((?:\\.|[^\\*?\[])*[^\\*?\[/]|(?:\\.|[^\\*?\[])*\\.)/?", re.DOTALL)
_NAME_IN_BRACKETS = re.compile(r"(\A|/)\[[^/]*\]([./]|\Z)")


def is_pattern(entry: str) -> bool:
    """Any other entry is a path from the top of the workspace, even with brackets, as in app/[id]."""
    return entry.startswith(("!", "/")) or "*" in entry or "?" in entry


def entry_for(path: str) -> str:
    """The entry that stands for exactly this path."""
    return gitignore.for_path(path) if is_pattern(path) else path


def read_entry(text: str) -> str:
    """The usual spelling of an entry of `read`, `write` or `names`."""
    if is_pattern(text.lstrip("/")):
        return read_pattern(text)
    return entry_for(normalise(_TOP.sub("./", text)))


def read_pattern(text: str) -> str:
    """The usual spelling of a pattern. Git would take `./a`, `/workspace/a` or `a\\b`, and match nothing."""
    sign, pattern = ("!", text[1:]) if text.startswith("!") else ("", text)
    if not pattern.startswith("/"):
        pattern = pattern.strip(" ") if "\\ " not in pattern else pattern
        if "\n" in pattern:
            raise ValueError("this has several lines. Write them as a list, with '- ' before each")
        # A backslash is a separator, except before a character that it would be needed to escape.
        pattern = re.sub(r"(?<=[^\\/])\\(?=[\w*]|\Z)|(?<=[^\\/*])\\(?=\.)", "/", pattern)
    if re.search(r"\A(~|\$HOME|[A-Za-z]:)/|(\A|/)\.\.(/|\Z)", pattern):
        raise ValueError(f"'{text}' is outside the workspace, or has '..'. Write it from the workspace's top")
    pattern = re.sub(r"/(\.?/|\.\Z)+", "/", pattern)
    if top := _TOP.match(pattern):
        pattern = gitignore.anchored(pattern[top.end() :] or "*")
    if not pattern:
        raise ValueError("expected a path or a pattern")
    return gitignore.checked(sign + pattern)


def as_pattern(entry: str) -> str:
    """The pattern for what an entry allows. `src/*` is the folder, so that new files can be made in it."""
    if not is_pattern(entry):
        return gitignore.for_path(entry)
    if re.fullmatch(r"/?(\*\*/)?\*\*?", entry):
        return "/*"
    return re.sub(r"\A/?(.+?)(/\*\*)?/\*\*?\Z", r"/\1/", entry)


def as_path(entry: str) -> str | None:
    """The one file or folder that an entry allows, if it needs no wildcard. It need not exist."""
    if not is_pattern(entry):
        return entry
    if (pattern := as_pattern(entry)) == "/*":
        return "."
    found = _WITHOUT_WILDCARDS.fullmatch(pattern)
    return found and re.sub(r"\\(.)", r"\1", found[1], flags=re.DOTALL)


def spellings(patterns: Iterable[str]) -> gitignore.Patterns:
    """What to deny for some patterns. `app/[id]` may mean a folder of that very name, so it is denied too."""
    found = []
    for pattern in patterns:
        found.append(pattern)
        if not pattern.startswith("!") and _NAME_IN_BRACKETS.search(pattern):
            found.append(re.sub(r"(\\.)|[\[\]]", lambda each: each[1] or f"\\{each[0]}", pattern))
    return tuple(found)


def wanted(entries: Iterable[str]) -> Iterator[str]:
    return (entry for entry in entries if not entry.startswith("!"))
