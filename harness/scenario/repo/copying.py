"""Makes the copy of the user's folder that agents work on."""

import os
import shutil
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from harness.base.errors import InputError
from harness.scenario.origin import Origin
from harness.scenario.repo.masking import Masker
from harness.scenario.repo.secret_names import is_secret_name
from harness.scenario.repo.selection import SECRET, select
from sandbox import tree
from sandbox.paths import within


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
    selection = select(folder, named)
    withheld, masks, masker = selection.withheld, {}, Masker(folder, selection.copied)
    to_scan = {path for path in selection.copied if not (path in included or (folder / path).is_symlink())}
    destination.mkdir(parents=True)
    # A value from `.env` may have been pasted into a file that is copied.
    for path in withheld:
        if is_secret_name(path, is_folder=False) and stat.S_ISREG(tree.mode(folder, path)):
            with suppress(PermissionError):
                masker.scan(path)
    try:
        for path in to_scan:
            masker.scan(path)
        for path in selection.copied:
            old, new = folder / path, destination / path
            if path in to_scan and path not in named and masker.is_key_file(path):
                withheld[path] = SECRET
            elif path not in to_scan or not masker.holds_secret(path):
                new.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(old, new, follow_symlinks=False)
            elif masked := masker.masked(path):
                content, masks[path] = masked
                new.parent.mkdir(parents=True, exist_ok=True)
                new.write_bytes(content)
                shutil.copystat(old, new)
            else:
                withheld[path] = SECRET
    except PermissionError as error:
        raise InputError(f"{error.filename} cannot be read. Have git ignore it.") from None

    listing, to_change = selection.listing, set(writable) - {"."}
    copied = [path for path in selection.copied if path not in withheld]
    # Git would read a file from the future at every `git status`, and `make` would always build it again.
    now = time.time()
    for path in copied:
        if (destination / path).lstat().st_mtime > now:
            os.utime(destination / path, (now, now), follow_symlinks=False)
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
