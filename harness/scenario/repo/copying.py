"""Makes the copy of the user's folder that agents work on."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from harness.base.errors import InputError
from harness.scenario.origin import Origin
from harness.scenario.repo.masking import Masker
from harness.scenario.repo.secret_names import is_secret_name
from harness.scenario.repo.selection import SECRET, select
from sandbox import tree
from sandbox.activity import busy
from sandbox.paths import open_folder, parent, within


@busy("Preparing a copy of your folder")
def copy(
    folder: Path,
    destination: Path,
    named: Collection[str],
    writable: Collection[str],
    included: Collection[str],
) -> tuple[list[str], Origin]:
    """Returns the files that it copied, and how the copy differs from the folder.

    `named` has every path in the user's options. Only the `included` are copied with their secrets.
    """
    with busy("Listing your files"):
        selection = select(folder, named)
    withheld, masks, masker = selection.withheld, {}, Masker(folder, selection.copied)
    links = {path for path in selection.copied if os.path.islink(f"{folder}/{path}")}
    to_scan = set(selection.copied).difference(included, links)
    # A value from `.env` may have been pasted into a file that is copied.
    for path in withheld:
        if is_secret_name(path, is_folder=False) and stat.S_ISREG(tree.mode(folder, path)):
            with suppress(PermissionError):
                masker.scan(path)
    contents = {}
    try:
        with busy("Looking for secrets in your files", len(to_scan)) as step:
            for path in step.counting(to_scan):
                masker.scan(path)
        for path in (each for each in selection.copied if each in to_scan):
            if path in masker.key_files and path not in named:
                withheld[path] = SECRET
            elif not masker.holds_secret(path):
                continue
            elif masked := masker.masked(path):
                contents[path], masks[path] = masked
            else:
                withheld[path] = SECRET
        copied = [path for path in selection.copied if path not in withheld]
        with busy("Copying your files", len(copied)) as step:
            _write(folder, destination, step.counting(copied), links, contents)
    except PermissionError as error:
        raise InputError(f"{error.filename} cannot be read. Have git ignore it.") from None

    listing, to_change = selection.listing, set(writable) - {"."}
    ignored = (path for path in copied if within(path, listing.ignored))
    to_make = (path for path in to_change if not (folder / path).exists())
    return copied, Origin(
        format=2,
        withheld=dict(sorted(withheld.items())),
        masks=masks,
        ignore=listing.rules,
        never_ignored=tuple(sorted({*listing.absent, *to_make})),
        lent=tuple(path for path in ignored if path not in included and not within(path, to_change)),
        released=tuple(sorted({*selection.released, *included})),
    )


def _write(
    folder: Path,
    destination: Path,
    paths: Iterable[str],
    links: Collection[str],
    masked: Mapping[str, bytes],
) -> None:
    now = time.time()
    destination.mkdir(parents=True)
    for inner, group in groupby(paths, parent):
        (destination / inner).mkdir(parents=True, exist_ok=True)
        with open_folder(folder / inner, ".") as old, open_folder(destination, inner) as new:
            for path in group:
                found = os.lstat(name := os.path.basename(path), dir_fd=old)
                if path in links:
                    os.symlink(os.readlink(name, dir_fd=old), name, dir_fd=new)
                elif path in masked:
                    (destination / path).write_bytes(masked[path])
                    (destination / path).chmod(found.st_mode & 0o777 | 0o600)
                else:
                    try:
                        tree.copy_file(name, old, new, give_away=False)
                    except PermissionError as error:
                        raise PermissionError(error.errno, error.strerror, folder / path) from None
                # Git would read a file from the future at every `git status`, and `make` would always build
                # it again. The time is a float, as in the archive, since a replay must see the same one.
                modified = min(found.st_mtime, now)
                os.utime(name, (modified, modified), dir_fd=new, follow_symlinks=False)
