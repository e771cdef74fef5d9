"""Caches what a set-up command built in the workspace, for as long as the files that it used are the same.

The output is kept on the host. In the image every agent could read it, whatever its grant.
"""

import hashlib
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Self

from sandbox import tree
from sandbox.guest.paths import child
from sandbox.image import Image
from sandbox.setup_runner import OUTPUT, REPORT
from sandbox.unpack import unpack

KEPT_SEC = 7 * 86_400
"""How long an entry is kept after its last use."""
_IN_SCRATCH = "set-up"


class Report(NamedTuple):
    """What a set-up command did, as `setup_runner.py` reports it."""

    started: float
    opened: list[str]
    """The project's paths that it opened or changed."""
    used_git: bool
    made: list[str]
    """New files and whole new folders."""
    changed: list[str]
    """The project's paths that it changed or removed."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / REPORT).read_bytes()))


def laid_out(scratch: Path) -> tuple[Path, Report] | None:
    """The project as the set-up left it, and the report. Each run has its own copy of the cache's."""
    top = scratch / _IN_SCRATCH
    return (top / "workspace", Report.read(top)) if top.exists() else None


class SetupCache:
    """Each entry is a folder with a report and the output. Its name is also the tag of its image."""

    def __init__(self, base: str, image: Image, project: Path) -> None:
        self._folder = folder()
        self._image, self._project = image, project
        self._paths = dict(_listing(project))
        self._key = _digest(
            base, image.setup, image.variant, bool(image.repository), sorted(self._paths.items())
        )
        self._content = cache(partial(_content, project))

    def current(self) -> Iterator[str]:
        """The names of the entries that were made from the files as they are now."""
        for entry in self._folder.glob(f"{self._key}-*"):
            if entry.name == self.name_for(Report.read(entry)):
                yield entry.name

    def name_for(self, report: Report) -> str:
        # Through git, the set-up can read any file without opening it.
        inputs = self._paths.keys() if report.used_git else self._paths.keys() & report.opened
        version = repr(self._image.repository) if report.used_git else None
        return f"{self._key}-{_digest(version, [(path, self._content(path)) for path in sorted(inputs)])}"

    def lay_out(self, name: str, scratch: Path) -> None:
        """Puts the project, with an entry's output on top, where `laid_out` looks for it."""
        report, root = Report.read(self._folder / name), scratch / _IN_SCRATCH / "workspace"
        tree.remove(root)
        root.mkdir(parents=True)
        (root.parent / name).touch()  # tells `unused` that a run has this entry
        os.utime(self._folder / name)
        shutil.copy(self._folder / name / REPORT, root.parent)
        tree.overlay(self._project, root)
        for path in sorted(self._paths.keys() & report.changed):
            tree.remove(root / path)
        # A later checkout of the same files has later times, for which `make` would build them all again.
        for path in tree.files(root, ["."]):
            if (root / path).stat().st_mtime > report.started:
                os.utime(root / path, (report.started, report.started))
        unpack(self._folder / name / OUTPUT, root)


def folder() -> Path:
    """The cache's folder. It is private, since a build may hold any of a project's files."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "least-privilege-harness/setup")
    path.mkdir(0o700, parents=True, exist_ok=True)
    return path


def unused(seconds: float) -> Iterator[Path]:
    """The entries that no live run has, and that were last used at least so long ago."""
    live = {file.name for file in Path(tempfile.gettempdir()).glob(f"least-privilege-*/{_IN_SCRATCH}/*")}
    for entry in folder().iterdir():
        is_whole = (entry / REPORT).exists()  # else a run may still be writing it
        with suppress(FileNotFoundError):
            age = time.time() - entry.stat().st_mtime
            if entry.name not in live and age >= (seconds if is_whole else KEPT_SEC):
                yield entry


def _listing(project: Path) -> Iterator[tuple[str, str | bool]]:
    """Each path, with a link's target or else whether it is a folder."""
    for above, opened, entries in tree.walk(project):
        for entry in entries:
            kind = os.readlink(entry.name, dir_fd=opened) if entry.is_symlink() else entry.is_dir()
            yield child(above, entry.name), kind


def _content(project: Path, path: str) -> str:
    if not stat.S_ISREG(mode := tree.mode(project, path)):
        return ""
    with (project / path).open("rb") as file:
        return f"{mode & stat.S_IXUSR} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
