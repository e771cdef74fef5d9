"""The Grep and Glob tools. Both sort by path, so that the same workspace gives the same text."""

import os
import time
from collections.abc import Iterator, Sequence

from .channel import Message
from .operation import Failure, Operation, shown
from .paths import WORKSPACE, relative, resolve
from .ripgrep import MAX_DECODED_MB, Search

MAX_LINES = 1000
MAX_ALTERNATIVES = 1000
# It names no file, so a replay under a narrower grant gives the same text.
_SKIPPED = (
    "[Grep skips binary files and documents such as pdf, docx and xlsx (use Read), "
    f"and files over {MAX_DECODED_MB} MB that are not UTF-8. "
    "It skips .git and what .gitignore or .ignore names, unless that is given as path. "
    "A legacy encoding is guessed, so try . in place of an accented letter.]"
)


def grep(
    call: Operation,
    pattern: str,
    path: str,
    glob: str | None,
    type: str | None,
    output_mode: str,
    ignore_case: bool,
    line_numbers: bool,
    after: int | None,
    before: int | None,
    context: int,
    head_limit: int | None,
    offset: int,
    multiline: bool,
) -> Message:
    """ripgrep runs unmonitored, at full speed: only the files in which it matches count as touched."""
    root = _existing(call, path)
    if not (os.path.isdir(root) or os.path.isfile(root)):
        raise Failure(f"{shown(root)} is not a regular file")
    if os.path.isfile(root):
        call.locate(root)  # a grant by name only does not allow a search
    search = Search(call, pattern, ignore_case=ignore_case, multiline=multiline)
    filters = [f"--glob={each}" for each in _globs(glob or "", root)] + ([f"--type={type}"] if type else [])
    lines = files = search.files(root, filters)
    call.attempts.read.update(file for file in files if not file.startswith("/"))
    if not files:
        return {"text": f"No matches\n{_SKIPPED}"}

    count = min(head_limit or MAX_LINES, MAX_LINES)
    # Each file gives a line or more, so later files cannot be on this page.
    most = offset + count + 1
    if output_mode == "count":
        lines = search.counts(files[:most])
    elif output_mode == "content":
        around = (context if before is None else before, context if after is None else after)
        lines = search.lines(files[:most], most, *around, numbered=line_numbers)
    if 0 < len(lines) <= offset:
        return {"text": f"[The result ends at line {len(lines)}.]"}
    return {"text": "\n".join([_page(call, lines, offset, count), *search.notes()])}


def glob(call: Operation, pattern: str, path: str) -> Message:
    deadline = time.monotonic() + call.timeout_sec
    found = {
        match for each in _alternatives(pattern, deadline) for match in _find(call, each, path, deadline)
    }
    matches = sorted(match for match in found if match != WORKSPACE and not call.is_hidden(match))
    lines = [shown(match) + ("/" if os.path.isdir(match) else "") for match in matches[:MAX_LINES]]
    more = [f"[{len(matches) - MAX_LINES:,} more. Narrow the pattern.]"] if len(matches) > MAX_LINES else []
    return {"text": "\n".join(lines + more) or "No matches"}


def _alternatives(pattern: str, deadline: float) -> set[str]:
    """What `{a,b}` stands for, and the pattern itself, since a name can have braces too."""
    import re

    found, pending = {pattern}, {pattern}
    while pending:
        each = pending.pop()
        if group := re.search(r"\{([^{},]*,[^{}]*)\}", each):
            pending.update(each[: group.start()] + word + each[group.end() :] for word in group[1].split(","))
        else:
            found.add(each)
        if len(found) + len(pending) > MAX_ALTERNATIVES or time.monotonic() > deadline:
            raise Failure("The braces give too many alternatives. Narrow the pattern.")
    return found


def _find(call: Operation, pattern: str, path: str, deadline: float) -> Iterator[str]:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    only_folders = pattern.endswith("/")
    parts += ["*"] if parts[-1:] == ["**"] and not only_folders else []  # `docs/**` means its files too
    wild = next((index for index, part in enumerate(parts) if set(part) & set("*?[")), len(parts))
    start = resolve("/" if pattern.startswith("/") else _existing(call, path), "/".join(parts[:wild]))
    try:
        call.locate(start, search=True)
    except Failure:
        return
    if name := relative(start):
        call.attempts.listed.add(name)
    for match in _matches(start, parts[wild:], deadline):
        if not only_folders or os.path.isdir(match):
            yield match


def _existing(call: Operation, named: str) -> str:
    path = call.locate(named, search=True)
    if not os.path.exists(path):
        raise call.missing(path)
    return path


def _globs(glob: str, root: str) -> list[str]:
    """ripgrep starts a glob that has a slash from the workspace. A model may mean it to start from `path`."""
    if "/" not in glob:
        return [glob] if glob else []
    folder = "".join(f"\\{each}" if each in "\\*?[]{}" else each for each in root.removeprefix(WORKSPACE))
    negation = "!" if glob.startswith("!") else ""
    return [glob, f"{negation}{folder}/{glob.removeprefix('!').removeprefix('./')}"]


def _page(call: Operation, lines: Sequence[str], offset: int, count: int) -> str:
    page: list[str] = []
    size = 0
    for line in lines[offset : offset + count]:
        size += len(line) + 1
        if page and size > call.runner.limits["output_bytes"]:
            break
        page.append(line)
    if offset + len(page) < len(lines):
        page.append(f"[There is more. Go on with offset={offset + len(page)}.]")
    return "\n".join(page)


def _matches(start: str, parts: Sequence[str], deadline: float) -> Iterator[str]:
    """Our own walk, since `glob` and `pathlib` follow links in `**` and cannot be given a deadline."""
    from fnmatch import fnmatchcase  # it brings in `re`, which most sandboxes never need

    pending = [(start, 0)] if os.path.lexists(start) else []
    seen = set(pending)
    while pending:
        if time.monotonic() > deadline:
            raise Failure("Glob timed out. Narrow the pattern.")
        path, index = pending.pop()
        if index == len(parts):
            yield path
            continue
        part = parts[index]
        found = [(path, index + 1)] if part == "**" else []
        try:
            entries = list(os.scandir(path))
        except OSError:
            entries = []
        for entry in entries:
            is_folder, last = entry.is_dir(follow_symlinks=False), index + 1 == len(parts)
            if part == "**" and is_folder:
                found.append((entry.path, index))
            elif (is_folder or last) and (entry.name == part or fnmatchcase(entry.name, part)):
                found.append((entry.path, index + 1))
        pending += (step for step in found if step not in seen)
        seen.update(found)
