"""Writes the agents' changes as a patch, which gives the user's folder the files that the check saw."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness.base.git import git, paths_in, prefix, scratch_repository
from harness.record.events import FileChange, WorkspaceChanged
from harness.record.run_folder import CHANGES, LEFT_OUT, PATCH
from harness.record.trial_record import TrialRecord
from harness.scenario import changes
from harness.scenario.folder import Folder
from harness.scenario.origin import MASK, Origin
from harness.scenario.repo import binary_patch
from sandbox import tree
from sandbox.activity import busy

_MASK = re.compile(MASK + rb"[0-9a-f]{8}")
_IDS = re.compile(rb"(?<=\nindex )\w+\.\.\w+(?P<mode>.*\n)(?s:.*?)(?=\ndiff --git |\Z)\n?")
_NOTE = b"The next patch is binary, so that it need not quote a secret. It makes this change:\n"


class Patch(NamedTuple):
    file: Path
    changed: list[str]
    left_out: dict[str, str]
    """Each path, with the reason."""


class NoPatch(Exception):
    """The patch cannot be written. The message says why."""


@busy("Writing the patch")
def write(folder: Folder, trial: Path, users_folder: Path) -> Patch:
    changed = {
        file.path: file
        for event in TrialRecord(trial).events()
        if isinstance(event, WorkspaceChanged)
        for file in event.files
    }
    if any(each.size is not None and not tree.mode(trial / CHANGES, path) for path, each in changed.items()):
        raise NoPatch("the changed files are not in the record. They may have been too large.")
    left_out = _left_out(folder, trial, users_folder, changed.values())
    kept = [change for path, change in sorted(changed.items()) if path not in left_out]
    differ = _Differ(folder, trial / CHANGES, users_folder)
    text = differ.plain([change for change in kept if change.path not in differ.masks])
    text += b"".join(differ.masked(change) for change in kept if change.path in differ.masks)
    (trial / PATCH).write_bytes(text)
    return Patch(trial / PATCH, differ.changed, left_out)


def command(file: Path, users_folder: Path) -> list[str]:
    """The command that applies a patch. It uses no repository, so no filter or setting converts a file."""
    depth = (prefix(users_folder) or "").count("/")
    return [
        *("env", "GIT_ATTR_NOSYSTEM=1"),
        *("git", "-C", str(users_folder.resolve()), f"--git-dir={os.devnull}"),
        *("-c", "core.autocrlf=false", "-c", f"core.attributesFile={os.devnull}"),
        *("apply", "--whitespace=nowarn", *([f"-p{depth + 1}"] if depth else []), str(file.resolve())),
    ]


def _left_out(
    folder: Folder, trial: Path, users_folder: Path, changed: Collection[FileChange]
) -> dict[str, str]:
    if (trial / LEFT_OUT).exists():
        noted: dict[str, str] = json.loads((trial / LEFT_OUT).read_bytes())
        return noted
    # A round that was cut off has no note. A run of an earlier release also lacks the list of withheld files.
    there = {each.path: "withheld" for each in changed if os.path.lexists(users_folder / each.path)}
    origin = folder.origin or Origin(withheld=there)
    return changes.left_out(
        changed, origin, folder.workspace, trial / CHANGES, folder.scenario.protects, lambda link, to: True
    )


class _Differ:
    def __init__(self, folder: Folder, new_files: Path, users_folder: Path) -> None:
        self._old, self._new, self._real = folder.workspace, new_files, users_folder
        # Paths start at the repository's top, since a plain `git apply` silently skips any others.
        self._prefix = prefix(users_folder) or ""
        self.masks = folder.origin.masks if folder.origin else {}
        self.changed: list[str] = []

    def plain(self, kept: Collection[FileChange]) -> bytes:
        with self._staged(kept) as (top, diff):
            return git(*diff, "--binary", cwd=top, own_config=False)

    def masked(self, change: FileChange) -> bytes:
        with self._staged([change]) as (top, diff):
            text = git(*diff, cwd=top, own_config=False)
        readable = _MASK.sub(b"[secret]", text)
        if not re.search(rb"(?m)^Binary files |^[-+ ].*" + MASK, text):
            return readable
        path = change.path
        old = (self._old / path).read_bytes()
        new = None if change.size is None else (self._new / path).read_bytes()
        try:
            ids, hunk = binary_patch.hunk((self._real / path).read_bytes(), old, new, self.masks[path])
        except (OSError, binary_patch.OutOfDate):
            raise NoPatch(
                f"{path} holds a secret and has changed since it was copied. "
                "Put it back as it was, and `harness resume` will write the patch."
            ) from None
        comment = b"".join(b"# " + line + b"\n" for line in (_NOTE + readable).split(b"\n")[:-1])
        return comment + _IDS.sub(lambda found: ids + found["mode"] + hunk, text, count=1)

    @contextmanager
    def _staged(self, kept: Collection[FileChange]) -> Iterator[tuple[Path, list[str]]]:
        """A repository with the changes staged, and the arguments that make git show them."""
        with scratch_repository() as top:
            for path in (change.path for change in kept):
                if changes.is_file_or_link(self._old, path):
                    (top / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(self._old / path, top / path, follow_symlinks=False)
            git("add", "--all", "--force", cwd=top, own_config=False)
            before = git("write-tree", cwd=top, own_config=False).decode().strip()
            changes.apply(kept, self._new, top)
            (top / ".git/index").unlink(missing_ok=True)  # stale times could hide a change of the same size
            git("add", "--all", "--force", cwd=top, own_config=False)
            diff = ["diff", "--cached", "--no-renames", before]
            self.changed += paths_in(git(*diff, "--name-only", "-z", cwd=top, own_config=False))
            yield top, [*diff, f"--src-prefix=a/{self._prefix}", f"--dst-prefix=b/{self._prefix}"]
