"""Gathers the user's and the project's instructions, so that Claude Code need read no file for them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.scenario.folder import Folder
from harness.scenario.repo.masking import Masker
from harness.scenario.repo.secret_names import is_secret_name
from harness.spec.agent_files import user_folder
from harness.spec.policy import Policy
from harness.spec.policy_entries import spellings
from harness.trial import Trial
from sandbox import tree
from sandbox.grant import Grant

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

    def read(path: str) -> bytes:
        file = Path(os.path.realpath(os.path.expanduser(path)))
        return tree.content(file.parent, file.name)

    files = [user_folder() / "CLAUDE.md", *sorted((user_folder() / "rules").rglob("*.md"))]
    return list(_with_imports(map(str, files), read, set()))


class ProjectInstructions:
    """Reads the trial's copy, in which secrets are masked or withheld. Use it before any agent runs."""

    def __init__(self, trial: Trial, project: Path) -> None:
        self._trial, self._copy, self._project = trial, trial.workspace.root, project
        policy, whole = trial.team.settings.policy or Policy(), Grant(read=(".",))
        # Every agent gets the instructions, so they hold nothing that a rule denies to any.
        denied = [each for rule in policy.limits.values() for each in rule.narrow(whole).deny]
        self._allowed = whole.with_fields(deny=[each for each in (spellings(policy.deny), *denied) if each])
        rules = (path for path, _ in tree.files_and_links(project, [".claude/rules"]))
        has_own = any(tree.mode(project, path) for path in _FILES)
        self._files = [*(_FILES if has_own else _FALLBACKS), *sorted(filter(_is_markdown, rules))]

    def files(self) -> list[Instruction]:
        return list(_with_imports(self._files, self._read, set()))

    def in_subfolders(self) -> list[str]:
        """Claude Code's own Read would bring these in. Ours does not, so the model is told where they are."""
        paths = (path for path in tree.files(self._copy, ["."]) if path.endswith("/CLAUDE.md"))
        return sorted(path for path in paths if path not in _FILES and self._may_import(path))

    def _read(self, path: str) -> bytes:
        root = self._copy if tree.mode(self._copy, path) or path not in self._files else self._project
        real = None if path.startswith(("/", "~")) else tree.destination_of(root, path)
        if not (real and self._allowed.may_read(path) and self._allowed.may_read(real)):
            return b""
        if not ((real in self._files and path in self._files) or self._may_import(real)):
            return b""
        return tree.content(self._copy, real) or (self._ignored(real) if real in self._files else b"")

    def _may_import(self, path: str) -> bool:
        team, scenario = self._trial.team, self._trial.environment.scenario
        is_sensitive = scenario.marked(team.settings.marks).is_sensitive(path)
        return team.ceiling.grant.may_read(path) and self._allowed.may_read(path) and not is_sensitive

    def _ignored(self, path: str) -> bytes:
        """A file that git ignores, so that the copy lacks it. Its secrets are masked as the copy's are."""
        environment = self._trial.environment
        origin = environment.origin if isinstance(environment, Folder) else None
        if not (origin and (content := tree.content(self._project, path))) or is_secret_name(path, False):
            return b""
        masker = Masker(self._project, [path])
        secret_files = (each for each in origin.withheld if is_secret_name(each, is_folder=False))
        for each in (*secret_files, *origin.masks, path):
            if tree.content(self._project, each):
                masker.scan(each)
        return (masker.masked(path) or [b""])[0] if masker.holds_secret(path) else content


def _is_markdown(path: str) -> bool:
    return path.endswith(".md")


def _with_imports(
    paths: Iterable[str], read: Callable[[str], bytes], seen: set[str], hops: int = 0
) -> Iterator[Instruction]:
    """Each file, followed by those that it names as `@path` outside code."""
    for path in paths:
        if path in seen or not (text := _decoded(read(path))):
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


def _decoded(content: bytes) -> str:
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    return "" if "\0" in text else text.replace("\r\n", "\n").strip()
