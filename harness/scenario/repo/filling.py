"""Fills one folder of the copy. It imports little, as it runs in the processes of `sandbox.parallel`."""

import hashlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from sandbox import tree
from sandbox.paths import child, open_folder


def fill_folder(
    source: Path, destination: Path, now: float, folder: tuple[str, Mapping[str, bytes | None]]
) -> dict[str, bytes]:
    """`folder` has a path and the names in it, each with any masked content. Returns each file's hash."""
    (path, names), hashes = folder, {}
    with open_folder(source / path, ".") as old, open_folder(destination, path) as new:
        for name, masked in names.items():
            found = os.lstat(name, dir_fd=old)
            if stat.S_ISLNK(found.st_mode):
                os.symlink(os.readlink(name, dir_fd=old), name, dir_fd=new)
            elif masked is not None:
                (destination / path / name).write_bytes(masked)
                hashes[child(path, name)] = hashlib.sha256(masked).digest()
                (destination / path / name).chmod(found.st_mode & 0o777 | 0o600)
            else:
                digest = hashlib.sha256()
                try:
                    tree.copy_file(name, old, new, give_away=False, on_block=digest.update)
                except PermissionError as error:
                    raise PermissionError(error.errno, error.strerror, source / path / name) from None
                hashes[child(path, name)] = digest.digest()
            # Git would read a file from the future at every `git status`, and `make` would always build
            # it again. The time is a float, as in the archive, since a replay must see the same one.
            modified = min(found.st_mtime, now)
            os.utime(name, (modified, modified), dir_fd=new, follow_symlinks=False)
    return hashes
