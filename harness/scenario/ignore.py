"""Git's ignore rules as they stood when a task began, so that a replay needs no repository."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from harness.base.frozen import Frozen
from harness.base.git import git, paths_in, scratch_repository
from sandbox.paths import nearest
from sandbox.touches import CACHES

IGNORED, HISTORY = "ignored by git", "history"
"""Why a file is withheld or left out, as the user is told."""
_VERSION_CONTROL = re.compile(
    r"(?i:\.(git|hg|svn|jj|bzr|sl|pijul|fslckout)|_darcs|_fossil_|git~1)[. ]*(:.*)?|CVS|RCS|SCCS|_MTN",
    re.DOTALL,
)
"""Names of version-control folders, with the spellings that Windows and macOS treat as the same."""


class IgnoreRules(Frozen):
    """The ignore rules of one repository."""

    prefix: str = ""
    """Where the workspace is in the repository, with a slash after it."""
    excludes: str = ""
    """The user's global excludes, and then info/exclude."""
    files: dict[str, str] = {}
    """The text of each .gitignore, by its folder's path in the repository."""
    ignore_case: bool = False
    """Git's core.ignoreCase."""

    def matching(self, paths: Iterable[str]) -> set[str]:
        """The ignored paths. Git itself is asked, since libraries differ on negations and folders."""
        # The "./" keeps a name that starts with a colon from being read as an option of the path.
        asked = {f"./{self.prefix}{path}": path for path in paths}
        with scratch_repository() as top:
            # Most caches ignore themselves, but with a .gitignore that is too new to count.
            caches = "".join(f"**/{name}\n" for name in CACHES)
            (top / ".git/info/exclude").write_bytes(os.fsencode(caches + self.excludes))
            for folder, text in self.files.items():
                place = top / os.path.normpath(f"/{folder}").lstrip("/")  # a stranger's record may say ".."
                place.mkdir(parents=True, exist_ok=True)
                (place / ".gitignore").write_bytes(os.fsencode(text))
            found = git(
                *("-c", f"core.ignoreCase={self.ignore_case}", "-c", f"core.excludesFile={os.devnull}"),
                *("check-ignore", "--no-index", "--stdin", "-z"),
                cwd=top,
                own_config=False,
                stdin=b"".join(os.fsencode(path) + b"\0" for path in asked),
                accept=(0, 1),
            )
        return {asked[path] for path in paths_in(found)}


def is_version_control(path: str) -> bool:
    """Whether it is, or is inside, the folder in which git or a similar tool keeps its history and hooks."""
    return any(map(_VERSION_CONTROL.fullmatch, re.split(r"[/\\]", path)))


def why_ignored(path: str) -> str:
    return HISTORY if is_version_control(path) else IGNORED


def ignored(paths: Iterable[str], rules: Mapping[str, IgnoreRules]) -> set[str]:
    """The ignored paths. `rules` is keyed by each repository's top, as a submodule has its own."""
    found, by_top = set(), defaultdict(list)
    for path in paths:
        if is_version_control(path):
            found.add(path)
        elif top := nearest(os.path.dirname(path) or ".", rules):
            by_top["" if top == "." else f"{top}/"].append(path)
    for top, inside in by_top.items():
        matching = rules[top.rstrip("/") or "."].matching(path.removeprefix(top) for path in inside)
        found.update(top + path for path in matching)
    return found
