"""Reads the files that may grant something from a commit, a work tree or a folder. Nothing is checked out."""

import errno
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from harness.analysis.diff import claude_settings
from harness.base.errors import InputError
from harness.base.git import git, paths_in, prefix
from harness.spec.agent_definition import LOCATION
from sandbox.paths import nearest, resolve

T = TypeVar("T")
_LEADS_TO_AGENTS = re.compile(r"(\A|/)\.claude(\Z|/agents(\Z|/))", re.IGNORECASE)
_TOP = "/\0"
"""Where links are resolved from. No link can spell it, so none that leads out comes back in."""
_LINK, _SUBMODULE = "120000", "160000"
_FETCH = "This clone is shallow. Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


@dataclass(frozen=True)
class Version:
    files: Mapping[str, bytes]
    elsewhere: Mapping[str, str] = field(default_factory=dict)
    """The submodules, and the links that lead out, where definitions may be: what each points to."""

    def onto(self, base: "Version", fork: "Version") -> "Version":
        """As it would be once merged. What it has not changed since `fork` is taken from `base`."""

        def merged(ours: Mapping[str, T], theirs: Mapping[str, T], before: Mapping[str, T]) -> dict[str, T]:
            sides = {at: theirs if ours.get(at) == before.get(at) else ours for at in {*ours, *theirs}}
            return {at: side[at] for at, side in sides.items() if at in side}

        return Version(
            merged(self.files, base.files, fork.files), merged(self.elsewhere, base.elsewhere, fork.elsewhere)
        )


class Repository:
    """The git repository that a folder is in. `named` are files to read whatever they are called."""

    def __init__(self, folder: Path, named: Iterable[str]) -> None:
        if (inside := prefix(folder)) is None:
            raise InputError(
                f"{folder} is not in a git repository. To compare two files or folders, give both."
            )
        self._top = Path(os.fsdecode(git("rev-parse", "--show-toplevel", cwd=folder)).removesuffix("\n"))
        self.named = [os.path.relpath(self._top / inside / path, self._top) for path in named]

    def commit(self, ref: str) -> str:
        asks = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
        if found := self._text(*asks):
            return found
        advice = (
            _FETCH if self._is_shallow() else "Is it fetched? A remote's branch is written as origin/main."
        )
        raise InputError(f"git knows no commit '{ref}'. {advice}")

    def fork(self, base: str, head: str) -> str:
        """The last commit that both have."""
        if found := self._text("merge-base", base, head):
            return found
        raise InputError(
            f"The base and the head have no commit in common. {_FETCH if self._is_shallow() else ''}"
        )

    def at(self, commit: str) -> Version:
        lines = (line.split("\t", 1) for line in paths_in(git("ls-tree", "-rz", commit, cwd=self._top)))
        modes, ids = {}, {}
        for about, path in lines:
            modes[path], _, ids[path] = about.split()

        def read(paths: Sequence[str]) -> Iterator[bytes]:
            asked = "".join(f"{ids[path]}\n" for path in paths).encode()
            output = BytesIO(git("cat-file", "--batch", cwd=self._top, stdin=asked))
            for path in paths:
                if not (size := output.readline().split()[-1]).isdigit():
                    raise InputError(f"git lacks the content of {path} in {commit}. Fetch it.")
                yield output.read(int(size) + 1)[:-1]

        links = [path for path, mode in modes.items() if mode == _LINK]
        submodules = {path: ids[path] for path, mode in modes.items() if mode == _SUBMODULE}
        targets = dict(zip(links, map(os.fsdecode, read(links)), strict=True))
        return _version(modes.keys() - {*links, *submodules}, targets, submodules, read, self.named)

    def work_tree(self) -> Version:
        """With uncommitted changes, and new files that git does not ignore."""
        paths = paths_in(git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=self._top))
        staged = (line.split(maxsplit=3) for line in paths_in(git("ls-files", "-sz", cwd=self._top)))
        submodules = {each[-1]: each[1] for each in staged if each[0] == _SUBMODULE}
        return _on_disk(self._top, paths, submodules, self.named)

    def _text(self, *arguments: str) -> str:
        return git(*arguments, cwd=self._top, accept=(0, 1)).decode().strip()

    def _is_shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository") == "true"


def of_folder(top: Path, named: Collection[str]) -> Version:
    paths = []
    for folder, folders, files in os.walk(top):
        folders[:] = (name for name in folders if name != ".git")
        paths += [os.path.relpath(Path(folder, name), top) for name in (*folders, *files)]
    return _on_disk(top, paths, {}, named)


def _on_disk(
    top: Path, paths: Collection[str], submodules: Mapping[str, str], named: Collection[str]
) -> Version:
    links = {path: os.readlink(top / path) for path in paths if os.path.islink(top / path)}
    files = {path for path in paths if path not in links and os.path.isfile(top / path)}
    return _version(
        files, links, submodules, lambda some: ((top / each).read_bytes() for each in some), named
    )


def _version(
    files: Collection[str],
    links: Mapping[str, str],
    submodules: Mapping[str, str],
    read: Callable[[Sequence[str]], Iterable[bytes]],
    named: Collection[str],
) -> Version:
    """Follows links as a checkout would, but never out of it."""

    def is_wanted(path: str) -> bool:
        is_claudes = LOCATION.fullmatch(path) or claude_settings.LOCATION.fullmatch(path)
        return path in named or path.endswith((".yaml", ".yml")) or bool(is_claudes)

    def read_link(absolute: str) -> str:
        if (path := absolute.removeprefix(f"{_TOP}/")) not in links:
            raise OSError(errno.EINVAL, "not a link")
        return links[path]

    sources, elsewhere = {path: path for path in files if is_wanted(path)}, {}
    pending = [(path, tuple[str, ...]()) for path in (*links, *submodules, *named)]
    while pending:
        path, entered = pending.pop()
        try:
            real = os.path.join(resolve(_TOP, path, read_link), "").removeprefix(f"{_TOP}/")
        except OSError:  # a loop of links leads to no file
            continue
        if real[:-1] in files:
            sources |= {path: real[:-1]} if is_wanted(path) else {}
        elif real not in entered and (
            _LEADS_TO_AGENTS.search(path) or claude_settings.LOCATION.fullmatch(path)
        ):
            inside = [each[len(real) :] for each in (*files, *links, *submodules) if each.startswith(real)]
            pending += [(f"{path}/{each}", (*entered, real)) for each in inside]
            if not inside:
                holder = nearest(real.strip("/"), submodules)
                elsewhere[path] = f"{real} {links.get(path)} {holder and submodules[holder]}"
    return Version(dict(zip(sources, read(list(sources.values())), strict=True)), elsewhere)
