"""Asks git what the user's folder holds, what it ignores, and by which rules."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from harness.base.git import git, paths_in, prefix, scratch_repository
from harness.scenario.ignore import IgnoreRules
from sandbox import tree
from sandbox.paths import child, folders_of, open_folder, parent


@dataclass
class Listing:
    files: set[str] = field(default_factory=set)
    """Files and links that git does not ignore."""
    links: set[str] = field(default_factory=set)
    """Those of them that are links."""
    absent: set[str] = field(default_factory=set)
    """Files that git tracks, and that are not there."""
    ignored: set[str] = field(default_factory=set)
    """Files, and whole folders."""
    rules: dict[str, IgnoreRules] = field(default_factory=dict)
    """Keyed by the top folder of each repository."""


def list_folder(root: Path) -> Listing:
    """Lists a folder and each of its submodules, which git does not look into by itself."""
    listing, tops = Listing(), ["."]
    while tops:
        top = tops.pop()
        kept, ignored, listing.rules[top] = _ask(root / top)
        # Git also lists a folder that holds only ignored files. Naming that folder must not copy them.
        holders = folders_of(ignored)
        listing.ignored.update(child(top, path) for path in ignored - holders)
        for path, mode in _modes(root, (child(top, name) for name in kept)):
            if stat.S_ISDIR(mode) and os.path.lexists(root / path / ".git"):
                tops.append(path)
            elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                listing.files.add(path)
                if stat.S_ISLNK(mode):
                    listing.links.add(path)
            elif not mode:
                listing.absent.add(path)
    return listing


def _modes(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Each path with its `tree.mode`. A folder is opened once for all that it holds."""
    for folder, group in groupby(sorted(paths), parent):
        modes = dict.fromkeys(group, 0)
        with suppress(OSError), open_folder(root, folder) as opened:
            for path in modes:
                with suppress(OSError):
                    modes[path] = os.lstat(os.path.basename(path), dir_fd=opened).st_mode
        yield from modes.items()


def _ask(folder: Path) -> tuple[set[str], set[str], IgnoreRules]:
    """Returns the paths that one repository keeps, those that it ignores, and its rules."""
    with ExitStack() as stack:
        options, inside = [], prefix(folder)
        if inside is None or _is_ignored(folder):
            options = [f"--git-dir={stack.enter_context(scratch_repository())}/.git", "--work-tree=."]
            inside = ""

        def names(*flags: str) -> set[str]:
            found = git(*options, "ls-files", "-z", "--exclude-standard", "--others", *flags, cwd=folder)
            return {name.rstrip("/") for name in paths_in(found)}

        def value(*arguments: str) -> str:
            return os.fsdecode(git(*options, *arguments, cwd=folder)).removesuffix("\n")

        kept, ignored = names("--cached"), names("--ignored", "--directory")
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
        global_excludes = value("config", "--type=path", f"--default={usual}", "core.excludesFile")
        local_excludes = value("rev-parse", "--git-path", "info/exclude")
        ignore_case = value("config", "--type=bool", "--default=false", "core.ignoreCase") == "true"
    top = folder.resolve().joinpath(*[".."] * inside.count("/"))
    folders = folders_of(inside + path for path in (".gitignore", *kept, *ignored))
    rules = IgnoreRules(
        prefix=inside,
        excludes=f"{_text(top / global_excludes)}\n{_text(folder / local_excludes)}",
        files={
            each: text
            for each in sorted(folders)
            if stat.S_ISREG(tree.mode(top, name := child(each, ".gitignore"))) and (text := _text(top / name))
        },
        ignore_case=ignore_case,
    )
    return kept, ignored, rules


def _text(file: Path) -> str:
    """Like git, this takes a file that cannot be read for an empty one."""
    with suppress(OSError):
        return file.read_bytes().decode("utf-8-sig", "surrogateescape")
    return ""


def _is_ignored(folder: Path) -> bool:
    """Whether a repository above the folder, such as a home folder's, ignores all of it."""
    ignored = git("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", cwd=folder)
    return ignored == b"./\n"
