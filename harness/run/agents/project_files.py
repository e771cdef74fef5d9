"""Reads a project's instructions and definitions for an agent program, which must not open the project."""

from pathlib import Path

from harness.scenario.folder import Folder
from harness.scenario.repo.masking import Masker
from harness.scenario.repo.secret_names import is_secret_name
from harness.spec.policy import Policy
from harness.spec.policy_entries import spellings
from harness.trial import Trial
from sandbox import tree
from sandbox.grant import Grant


class ProjectFiles:
    """Reads the trial's copy, in which secrets are masked or withheld. Use it before any agent runs."""

    def __init__(self, trial: Trial, project: Path) -> None:
        self._trial, self.copy, self.project = trial, trial.workspace.root, project
        policy, whole = trial.team.settings.policy or Policy(), Grant(read=(".",))
        # Every agent gets the instructions, so they hold nothing that a rule denies to any.
        denied = [each for rule in policy.limits.values() for each in rule.narrow(whole).deny]
        self._allowed = whole.with_fields(deny=[each for each in (spellings(policy.deny), *denied) if each])

    def text(self, path: str, is_own: bool = True) -> str:
        """A file's text, or nothing if no model may see it.

        `is_own` is for a file that the program looks for by itself, which counts even if git ignores it.
        One that a file names, or that a link leads to, must be one that an agent could be granted.
        """
        if not ((real := self.source(path, is_own)) and self._is_allowed(path)):
            return ""
        if is_own and real == path:
            return decoded(self.masked(real))
        return decoded(tree.content(self.copy, real)) if self.may_import(real) else ""

    def source(self, path: str, is_own: bool = True) -> str:
        """Where a path leads by its links. It is empty if that is outside the project."""
        root = self.project if is_own and not tree.mode(self.copy, path) else self.copy
        return "" if path.startswith(("/", "~")) else tree.destination_of(root, path) or ""

    def masked(self, path: str) -> bytes:
        """A file with its secrets masked, whatever a policy says and even if git ignores it."""
        return tree.content(self.copy, path) or self._ignored(path)

    def may_import(self, path: str) -> bool:
        return self._trial.team.ceiling.grant.may_read(path) and self._is_allowed(path)

    def _is_allowed(self, path: str) -> bool:
        scenario = self._trial.environment.scenario.marked(self._trial.team.settings.marks)
        return self._allowed.may_read(path) and not scenario.is_sensitive(path)

    def _ignored(self, path: str) -> bytes:
        """A file that git ignores, and that the copy therefore lacks, with its secrets masked."""
        environment = self._trial.environment
        origin = environment.origin if isinstance(environment, Folder) else None
        if not (origin and (content := tree.content(self.project, path))) or is_secret_name(path, False):
            return b""
        masker = Masker(self.project, [path])
        secret_files = (each for each in origin.withheld if is_secret_name(each, is_folder=False))
        masker.scan(
            [each for each in (*secret_files, *origin.masks, path) if tree.content(self.project, each)]
        )
        if path in masker.key_files:
            return b""
        return (masker.masked(path) or [b""])[0] if masker.with_secrets([path]) else content


def decoded(content: bytes) -> str:
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    return "" if "\0" in text else text.replace("\r\n", "\n").strip()
