"""Safely unpacks an untrusted tar archive. `tarfile` has no filter for this in Python 3.11.3."""

import os
import shutil
import tarfile
from pathlib import Path

from sandbox.guest.paths import open_folder, parent
from sandbox.tree import create_file


def unpack(archive: Path, root: Path, top: str | None = None) -> list[tarfile.TarInfo]:
    """Follows no link and replaces nothing. With `top`, every entry must be in that folder."""
    with tarfile.open(archive) as tar:
        for entry in tar:
            parts = entry.name.split("/")
            if not parts[0] or ".." in parts or (top and parts[0] != top):
                raise tarfile.ExtractError(f"{entry.name} is outside the workspace")
            with open_folder(root, parent(entry.name)) as folder:
                _extract(tar, entry, parts[-1], folder)
        return tar.getmembers()


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """A filter for packing, after which root owns the entry."""
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _extract(tar: tarfile.TarFile, entry: tarfile.TarInfo, name: str, folder: int) -> None:
    if entry.isdir():
        os.mkdir(name, dir_fd=folder)
    elif entry.issym():
        os.symlink(entry.linkname, name, dir_fd=folder)
    elif entry.isfile() and (content := tar.extractfile(entry)):
        with create_file(folder, name) as file:
            shutil.copyfileobj(content, file)
            os.fchmod(file.fileno(), entry.mode & 0o777)
    else:
        raise tarfile.ExtractError(f"{entry.name} is not a file, a folder or a symbolic link")
    os.utime(name, (entry.mtime, entry.mtime), dir_fd=folder, follow_symlinks=False)
