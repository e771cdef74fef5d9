"""Gathers the user's and the project's instructions, so that Claude Code need read no file for them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.run.agents.project_files import ProjectFiles, decoded
from harness.spec.agent_files import user_folder
from sandbox import tree

_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_FALLBACKS = ("AGENTS.md", ".claude/AGENTS.md")
_MAX_HOPS = 4
_CODE = re.compile(r"^ *(```+|~~~+).*?(?:^ *\1|\Z)|`[^`\n]*`|<!--.*?-->", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\\#])+)")


class Instruction(NamedTuple):
    path: str
    text: str


def of_user() -> list[Instruction]:
    """The user wrote these, so their imports may lie anywhere."""

    def read(path: str) -> str:
        file = Path(os.path.realpath(os.path.expanduser(path)))
        return decoded(tree.content(file.parent, file.name))

    files = [user_folder() / "CLAUDE.md", *sorted((user_folder() / "rules").rglob("*.md"))]
    return list(_with_imports(map(str, files), read, set()))


def of_project(files: ProjectFiles) -> list[Instruction]:
    rules = [path for path, _ in tree.files_and_links(files.project, [".claude/rules"])]
    has_own = any(tree.mode(files.project, path) for path in _FILES)
    paths = [*(_FILES if has_own else _FALLBACKS), *sorted(path for path in rules if path.endswith(".md"))]
    return list(_with_imports(paths, lambda path: files.text(path, is_own=path in paths), set()))


def in_subfolders(files: ProjectFiles) -> list[str]:
    """Claude Code's own Read would bring these in. Ours does not, so the model is told where they are."""
    paths = (path for path in tree.files(files.copy, ["."]) if path.endswith("/CLAUDE.md"))
    return sorted(path for path in paths if path not in _FILES and files.may_import(path))


def _with_imports(
    paths: Iterable[str], read: Callable[[str], str], seen: set[str], hops: int = 0
) -> Iterator[Instruction]:
    """Each file, followed by those that it names as `@path` outside code."""
    for path in paths:
        if path in seen or not (text := read(path)):
            continue
        seen.add(path)
        yield Instruction(path, text)
        names = [name.replace("\\ ", " ") for name in _IMPORT.findall(_CODE.sub(" ", text))]
        folder = posixpath.dirname(path)
        imports = [
            name if name[0] == "~" else posixpath.normpath(posixpath.join(folder, name)) for name in names
        ]
        if hops < _MAX_HOPS:
            yield from _with_imports(imports, read, seen, hops + 1)
