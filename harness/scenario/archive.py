"""Packs the copy of the user's folder into one archive, so that a run can be committed.

Git would drop or convert the loose files by the project's own .gitignore and .gitattributes, which are among
them. It would also lose their modes, and the times that `make` goes by.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.base.errors import InputError, RecordError
from sandbox import tree
from sandbox.activity import busy
from sandbox.unpack import unpack, without_owner

FILE = "own-work.tar.gz"
_WORKSPACE, _LARGE, _UNFINISHED = "workspace", "own-work.large", "own-work.part"
_LARGE_BYTES = 16 << 20


@contextmanager
def packing(scenario: Path) -> Iterator[None]:
    """Writes the archive in another process while the block runs, since `tarfile` is slow on many files."""
    (scenario / ".gitignore").write_text(f"/{_WORKSPACE}/\n/{_UNFINISHED}\n")
    command = [sys.executable, "-P", "-m", __name__, str(scenario.absolute())]
    # In its own session, Ctrl-C does not reach it, so a run that is resumed has its archive too.
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True
    ) as packer:
        try:
            yield
        finally:
            with busy("Packing the copy of your folder"):
                _, errors = packer.communicate()
    if packer.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise RecordError(f"{scenario / FILE} could not be written: {cause}")


def pack(scenario: Path) -> None:
    """A large file is empty in the archive, and has a hard link beside it, so that it is stored once."""

    def without_large(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        if entry.size > _LARGE_BYTES:
            (scenario / _LARGE).mkdir(exist_ok=True)
            (scenario / _LARGE / ".gitattributes").write_text("* -text -ident -working-tree-encoding\n")
            with suppress(OSError):  # the disk has no hard links
                os.link(scenario / entry.name, scenario / _large_name(entry.name))
                entry.size = 0
        return without_owner(entry)

    with tarfile.open(scenario / _UNFINISHED, "w:gz", compresslevel=1) as tar:
        tar.add(scenario / _WORKSPACE, _WORKSPACE, filter=without_large)
    (scenario / _UNFINISHED).rename(scenario / FILE)


def _large_name(path: str) -> str:
    """It has no ending, which a rule of the project's could match."""
    return f"{_LARGE}/{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"


def _fill_large(scenario: Path, copy: Path) -> None:
    stored = set(tree.files(scenario, [_LARGE]))
    for path in (each for each in tree.files(copy, [_WORKSPACE]) if _large_name(each) in stored):
        found = (copy / path).stat()
        (copy / path).unlink()
        shutil.copyfile(scenario / _large_name(path), copy / path)
        (copy / path).chmod(found.st_mode)
        os.utime(copy / path, ns=(found.st_atime_ns, found.st_mtime_ns))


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
        return [FILE, _WORKSPACE, _LARGE] if Path(folder) == scenario else []

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(scenario, Path(scratch, "scenario"), symlinks=True, ignore=packed)
        copy.chmod(0o700)  # the run may be read-only
        try:
            unpack(scenario / FILE, copy, _WORKSPACE)
            _fill_large(scenario, copy)
        except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
            raise InputError(f"{scenario / FILE} cannot be unpacked: {error}.") from None
        yield copy


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
