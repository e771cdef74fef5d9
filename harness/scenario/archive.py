"""Packs the copy of the user's folder into one archive, so that a run can be committed.

Git would drop or convert the loose files by the project's own .gitignore and .gitattributes, which are among
them. It would also lose their modes, and the times that `make` goes by.
"""

import hashlib
import os
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.base.errors import InputError, RecordError
from harness.scenario.digest import sha256
from sandbox import tree
from sandbox.activity import busy
from sandbox.unpack import unpack

FILE = "own-work.tar.gz"
_WORKSPACE, _LARGE, _UNFINISHED = "workspace", "own-work.large", "own-work.part"
_LARGE_BYTES, _HASH = 16 << 20, "HARNESS.sha256"


@contextmanager
def packing(scenario: Path, is_wanted: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """Writes the archive in another process while the block runs, since `tarfile` is slow on many files.

    The block's end waits for it, if it `is_wanted` then.
    """
    (scenario / ".gitignore").write_text(f"/{_WORKSPACE}/\n/{_UNFINISHED}\n")
    command = [sys.executable, "-P", "-m", __name__, str(scenario.absolute())]
    # In its own process group, Ctrl-C does not reach it, so a run that is resumed has its archive too.
    # In its own session, Linux could ignore its low priority.
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, process_group=0
    ) as packer:
        try:
            yield
        finally:
            if not (wanted := is_wanted()):
                packer.kill()
            with busy("Packing the copy of your folder"):
                _, errors = packer.communicate()
    if wanted and packer.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise RecordError(f"{scenario / FILE} could not be written: {cause}")


def _linked(scenario: Path, path: str) -> bool:
    """Gives a large file a second name, for git to take. The archive then needs only its hash."""
    (scenario / _LARGE).mkdir(exist_ok=True)
    (scenario / _LARGE / ".gitattributes").write_text("* -text -ident -working-tree-encoding\n")
    with suppress(OSError):  # the disk has no hard links, so the file is packed
        (scenario / _large_name(path)).hardlink_to(scenario / path)
    return (scenario / _large_name(path)).exists()


def _large_name(path: str) -> str:
    """It has no ending, which one of the project's rules for git could match."""
    return f"{_LARGE}/{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"


def _pack(scenario: Path) -> None:
    with tarfile.open(scenario / _UNFINISHED, "w:gz", compresslevel=1) as tar:
        _add(tar, scenario, _WORKSPACE)
    (scenario / _UNFINISHED).rename(scenario / FILE)


def _add(tar: tarfile.TarFile, scenario: Path, path: str) -> None:
    """Adds a tree. `TarFile.add` would look up the name of each file's owner, which is slow."""
    found, entry = os.lstat(file := f"{scenario}/{path}"), tarfile.TarInfo(path)
    entry.mode, entry.mtime = stat.S_IMODE(found.st_mode), found.st_mtime
    if stat.S_ISDIR(found.st_mode):
        entry.type = tarfile.DIRTYPE
        tar.addfile(entry)
        for name in sorted(os.listdir(file)):
            _add(tar, scenario, f"{path}/{name}")
    elif stat.S_ISLNK(found.st_mode):
        entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(file)
        tar.addfile(entry)
    elif found.st_size > _LARGE_BYTES and _linked(scenario, path):
        entry.pax_headers = {_HASH: sha256(file).hex()}
        tar.addfile(entry)
    else:
        entry.size = found.st_size
        with open(file, "rb", buffering=0) as content:
            tar.addfile(entry, content)


def finish(scenario: Path) -> None:
    """Packs again if a run could not, as on a full disk."""
    if has_loose_files(scenario) and (scenario / ".gitignore").exists() and not (scenario / FILE).exists():
        with packing(scenario):
            pass


def _fill_large(scenario: Path, copy: Path, entry: tarfile.TarInfo) -> None:
    file, stored = copy / entry.name, _large_name(entry.name)
    is_there = stored in tree.files(scenario, [_LARGE])
    if not is_there or sha256(scenario / stored).hex() != entry.pax_headers[_HASH]:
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
    os.nice(10)  # the run waits for the archive only at its end
    _pack(Path(sys.argv[1]))
