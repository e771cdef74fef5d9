"""The copy of the user's folder as one file, so that a run can be committed.

Git would drop or convert the loose files by the project's own .gitignore and .gitattributes, which are among
them. It would also lose their modes, and the times that `make` goes by.
"""

import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import InputError
from sandbox.guest.paths import open_folder, parent

FILE = "own-work.tar.gz"
_WORKSPACE = "workspace"


def pack(scenario: Path) -> None:
    """Git is told to take the archive, and to leave the loose files."""
    with tarfile.open(scenario / FILE, "w:gz", compresslevel=1) as tar:
        tar.add(scenario / _WORKSPACE, _WORKSPACE, filter=_without_owner)
        for entry in tar.getmembers():  # it rounds their times, and a replay must see the same ones
            os.utime(scenario / entry.name, (entry.mtime, entry.mtime), follow_symlinks=False)
    (scenario / ".gitignore").write_text(f"/{_WORKSPACE}/\n")


def has_loose_files(scenario: Path) -> bool:
    """A clone has only the archive."""
    return (scenario / _WORKSPACE).is_dir()


@contextmanager
def unpacked(scenario: Path) -> Iterator[Path]:
    """A temporary copy of the scenario, with its workspace as it was packed. With no archive, itself."""
    if not (scenario / FILE).exists():
        yield scenario
        return

    def packed(folder: str, names: list[str]) -> list[str]:
        return [FILE, _WORKSPACE] if Path(folder) == scenario else []

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(scenario, Path(scratch, "scenario"), symlinks=True, ignore=packed)
        copy.chmod(0o700)  # the run may be read-only
        try:
            with tarfile.open(scenario / FILE) as tar:
                for entry in tar:
                    _extract(tar, entry, copy)
        except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
            raise InputError(f"{scenario / FILE} cannot be unpacked: {error}.") from None
        yield copy


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _extract(tar: tarfile.TarFile, entry: tarfile.TarInfo, root: Path) -> None:
    """Follows no link, since the archive may be a stranger's. Python 3.11.3 has no filter for this."""
    parts = entry.name.split("/")
    if parts[0] != _WORKSPACE or ".." in parts:
        raise tarfile.ExtractError(f"{entry.name} is outside the workspace")
    with open_folder(root, parent(entry.name)) as folder:
        if entry.isdir():
            os.mkdir(parts[-1], dir_fd=folder)
        elif entry.issym():
            os.symlink(entry.linkname, parts[-1], dir_fd=folder)
        elif entry.isfile() and (content := tar.extractfile(entry)):
            with open(os.open(parts[-1], os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=folder), "wb") as file:
                shutil.copyfileobj(content, file)
                os.fchmod(file.fileno(), entry.mode & 0o777)
        else:
            raise tarfile.ExtractError(f"{entry.name} is not a file, a folder or a symbolic link")
        os.utime(parts[-1], (entry.mtime, entry.mtime), dir_fd=folder, follow_symlinks=False)
