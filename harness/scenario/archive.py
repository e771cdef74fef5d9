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
_LARGE_BYTES, _HASH = 16 << 20, "HARNESS.sha256"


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
    """A large file is stored once: the archive has only its hash, which names a hard link beside it."""

    def without_large(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        if entry.size > _LARGE_BYTES:
            (scenario / _LARGE).mkdir(exist_ok=True)
            (scenario / _LARGE / ".gitattributes").write_text("* -text -ident -working-tree-encoding\n")
            stored = scenario / _LARGE / _sha256(scenario / entry.name)
            with suppress(OSError):  # an equal file is there, or the disk has no hard links
                stored.hardlink_to(scenario / entry.name)
            if stored.exists():
                entry.size, entry.pax_headers = 0, {_HASH: stored.name}
        return without_owner(entry)

    with tarfile.open(scenario / _UNFINISHED, "w:gz", compresslevel=1) as tar:
        tar.add(scenario / _WORKSPACE, _WORKSPACE, filter=without_large)
    (scenario / _UNFINISHED).rename(scenario / FILE)


def finish(scenario: Path) -> None:
    """Packs again if a run could not, as on a full disk."""
    if has_loose_files(scenario) and (scenario / ".gitignore").exists() and not (scenario / FILE).exists():
        with packing(scenario):
            pass


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _fill_large(scenario: Path, copy: Path, entry: tarfile.TarInfo) -> None:
    file, stored = copy / entry.name, f"{_LARGE}/{entry.pax_headers[_HASH]}"
    is_there = stored in tree.files(scenario, [_LARGE])
    if not is_there or _sha256(scenario / stored) != entry.pax_headers[_HASH]:
        state = "has changed" if is_there else "is missing"
        raise tarfile.ExtractError(f"the content of {entry.name} is kept in {stored}, which {state}")
    file.unlink()
    shutil.copyfile(scenario / stored, file)
    file.chmod(entry.mode & 0o777)
    os.utime(file, (entry.mtime, entry.mtime))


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
            for entry in unpack(scenario / FILE, copy, _WORKSPACE):
                if entry.isfile() and _HASH in entry.pax_headers:
                    _fill_large(scenario, copy, entry)
        except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
            raise InputError(f"{scenario / FILE} cannot be unpacked: {error}.") from None
        yield copy


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
