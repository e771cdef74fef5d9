"""A stand-in git repository for a set-up command, so that a build can work out its version from tags.

The user's own repository would bring its history, its credentials and the files that were withheld.
"""

import os
import re
import tarfile
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt

from harness.base.frozen import Frozen
from harness.base.git import git, prefix, scratch_repository
from harness.scenario.ignore import is_version_control
from sandbox import tree
from sandbox.paths import WORKSPACE
from sandbox.unpack import without_owner

_MAX_SERIES = 20
_AUTHOR = "setup <setup@localhost>"


class Tag(Frozen):
    name: Annotated[str, Field(pattern=r"^[^\x00-\x20]+$")]
    distance: NonNegativeInt
    """The number of commits since."""
    is_annotated: bool


class Version(Frozen):
    tags: tuple[Tag, ...]
    """The nearest tag of each series, such as v1.2 and docs-3, with the newest first."""
    commits: int
    committed_at: int
    is_dirty: bool
    is_subfolder: bool
    """Whether the repository starts above the workspace."""

    @classmethod
    def of(cls, folder: Path) -> Self | None:
        """Reads it from the user's repository. None if no file of the folder is committed."""

        def ask(*arguments: str) -> str:
            return git(*arguments, cwd=folder, accept=(0, 128)).decode(errors="replace").strip()

        if (inside := prefix(folder)) is None or not ask("ls-tree", "HEAD"):
            return None
        listed = ask("tag", "--merged", "HEAD", "--sort=-creatordate", "--format=%(refname:strip=2) %(type)")
        annotated = {
            name: bool(kind) for name, _, kind in (line.partition(" ") for line in listed.split("\n"))
        }
        series = list(dict.fromkeys(re.sub(r"[0-9].*", "[0-9]*", name) for name in annotated if name))
        described = (
            ask("describe", "--long", f"--match={pattern}", *kinds).rsplit("-", 2)
            for pattern in series[:_MAX_SERIES]
            for kinds in (["--tags"], [])
        )
        distances = {parts[0]: int(parts[1]) for parts in described if parts[0] in annotated and parts[0]}
        return cls(
            tags=tuple(
                Tag(name=name, distance=n, is_annotated=annotated[name]) for name, n in distances.items()
            ),
            commits=int(ask("rev-list", "--count", "HEAD", "--")),
            committed_at=int(ask("log", "-1", "--no-show-signature", "--format=%ct")),
            is_dirty=bool(ask("status", "--porcelain", "--untracked-files=no")),
            is_subfolder=bool(inside),
        )

    def add_to(self, archive: tarfile.TarFile, project: Path) -> None:
        """Adds the stand-in repository to the archive that a set-up's container starts from."""
        self._add(archive, project, project, f"{WORKSPACE}/.git")
        # However far up a build looks for the top, as with setuptools-scm's `root = "../.."`, it comes to /.
        if self.is_subfolder:
            self._add(archive, project, project.parent, "/.git")

    def _add(self, archive: tarfile.TarFile, project: Path, top: Path, name: str) -> None:
        with scratch_repository() as scratch:

            def run(*arguments: str, stdin: bytes = b"") -> str:
                places = f"--git-dir={scratch}/.git", "--work-tree=."
                return git(*places, *arguments, cwd=top, own_config=False, stdin=stdin).decode().strip()

            run("config", "core.checkStat", "minimal")  # the container's files have other inodes
            run("config", "core.trustCtime", "false")
            run("config", "core.logAllRefUpdates", "false")
            run("symbolic-ref", "HEAD", "refs/heads/main")
            files = (path for path in tree.files(project, ["."]) if not is_version_control(path))
            paths = b"".join(os.fsencode((project / path).relative_to(top)) + b"\0" for path in files)
            run("update-index", "--add", "-z", "--stdin", stdin=paths)
            run("fast-import", "--quiet", stdin=self._commits(run("write-tree")).encode())
            archive.add(scratch / ".git", name, filter=without_owner)

    def _commits(self, tree_id: str) -> str:
        """For `git fast-import`: one line of commits, which all have the same files and no message."""
        who, last = f"{_AUTHOR} {self.committed_at} +0000", self.commits
        lines = []
        for mark in range(1, last + 1):
            lines += ["commit refs/heads/main", f"mark :{mark}", f"committer {who}", "data 0"]
            if mark == 1:
                lines.append(f'M 040000 {tree_id} ""')
                lines += ["M 100644 inline .uncommitted", "data 0"] if self.is_dirty else []
        for age, tag in enumerate(self.tags):  # of two on one commit, git prefers the newer
            start = f"from :{max(last - tag.distance, 1)}"
            if tag.is_annotated:
                tagger = f"{_AUTHOR} {max(self.committed_at - age, 0)} +0000"
                lines += [f"tag {tag.name}", start, f"tagger {tagger}", "data 0"]
            else:
                lines += [f"reset refs/tags/{tag.name}", start]
        return "\n".join([*lines, ""])
