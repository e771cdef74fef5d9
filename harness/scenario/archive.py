"""Packs the copy of the user's folder into one archive, so that a run can be committed.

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

from harness.base.errors import InputError
from sandbox.unpack import unpack, without_owner

FILE = "own-work.tar.gz"
_WORKSPACE = "workspace"


def pack(scenario: Path) -> None:
    """Writes the archive, and a .gitignore that keeps the loose files out of git."""
    with tarfile.open(scenario / FILE, "w:gz", compresslevel=1) as tar:
        tar.add(scenario / _WORKSPACE, _WORKSPACE, filter=without_owner)
        for entry in tar.getmembers():  # tar rounds the times, and a replay must see the same ones
            os.utime(scenario / entry.name, (entry.mtime, entry.mtime), follow_symlinks=False)
    (scenario / ".gitignore").write_text(f"/{_WORKSPACE}/\n")


def has_loose_files(scenario: Path) -> bool:
    """Whether the workspace is there unpacked. A clone of a committed run has only the archive."""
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
            unpack(scenario / FILE, copy, _WORKSPACE)
        except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
            raise InputError(f"{scenario / FILE} cannot be unpacked: {error}.") from None
        yield copy
