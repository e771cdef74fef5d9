"""Gathers the user's and the project's instructions, so that Claude Code need read no file for them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.base.text import paragraphs
from harness.models.prompts import render
from harness.run.agents.claude_code.agent_types import PREFIX
from harness.run.agents.claude_code.user_settings import MANAGED_FOLDERS
from harness.run.agents.outside_agent import OutsideAgent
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


class Instructions:
    """Read before any agent runs, so that none can change them."""

    def __init__(self, files: ProjectFiles) -> None:
        rules = sorted(path for path, _ in tree.files_and_links(files.project, [".claude/rules"]))
        rules = [path for path in rules if path.endswith(".md")]
        has_own = any(tree.mode(files.project, path) for path in _FILES)
        own = [*(_FILES if has_own else _FALLBACKS), *rules]
        of_project = list(_with_imports(own, lambda path: files.text(path, is_own=path in own), set()))
        self._all = [*_of_user(), *of_project]
        sources = {each: files.source(each.path) for each in of_project}
        for_all = {*_FILES, *_FALLBACKS, *rules}
        self._needs = {each: path for each, path in sources.items() if path not in for_all}
        """The file that an agent must be able to read, for those that are imported or linked to."""
        nested = (path for path in tree.files(files.copy, ["."]) if path.endswith("/CLAUDE.md"))
        self._nested = sorted(path for path in nested if path not in _FILES and files.may_import(path))
        """Claude Code's own Read would bring these in. Ours does not, so the model is told where they are."""

    def for_agent(self, agent: OutsideAgent) -> str:
        """What is added to its system prompt."""
        may_read = agent.grant.may_read
        given = [each for each in self._all if each not in self._needs or may_read(self._needs[each])]
        nested = list(filter(may_read, self._nested))
        text = render("claude_code/sandbox", prefix=PREFIX, instructions=given, nested=nested)
        return paragraphs(text, agent.briefing)


def _of_user() -> Iterator[Instruction]:
    """The user or an administrator wrote these, so their imports may lie anywhere."""

    def read(path: str) -> str:
        file = Path(os.path.realpath(os.path.expanduser(path)))
        return decoded(tree.content(file.parent, file.name))

    files = [folder / "CLAUDE.md" for folder in (*MANAGED_FOLDERS, user_folder())]
    return _with_imports(map(str, files + sorted((user_folder() / "rules").rglob("*.md"))), read, set())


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
