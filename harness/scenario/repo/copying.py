"""Makes the copy of the user's folder that agents work on."""

import os
import stat
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import InputError
from harness.scenario.origin import Origin
from harness.scenario.repo.filling import fill_folder
from harness.scenario.repo.masking import Masker
from harness.scenario.repo.secret_names import is_secret_name
from harness.scenario.repo.selection import SECRET, Selection, select
from sandbox import tree
from sandbox.activity import busy
from sandbox.parallel import Pool, pool_for
from sandbox.paths import parent, within


class Copied(NamedTuple):
    paths: list[str]
    """The files and links."""
    hashes: dict[str, bytes]
    """The SHA-256 of each file, as it is in the copy."""


@busy("Preparing a copy of your folder")
def copy(
    folder: Path,
    destination: Path,
    named: Collection[str],
    writable: Collection[str],
    included: Collection[str],
) -> tuple[Copied, Origin]:
    """Returns the files that it copied, and how the copy differs from the folder.

    `named` has every path in the user's options. Only the `included` are copied with their secrets.
    """
    with busy("Listing your files"):
        selection = select(folder, named)
    withheld = selection.withheld
    try:
        with pool_for(len(selection.copied)) as pool:
            masked = _mask_or_withhold(folder, selection, named, included, pool)
            copied = [path for path in selection.copied if path not in withheld]
            contents = {path: content for path, (content, _) in masked.items()}
            hashes = _write(folder, destination, copied, contents, pool)
    except PermissionError as error:
        raise InputError(f"{error.filename} cannot be read. Have git ignore it.") from None

    listing, to_change = selection.listing, set(writable) - {"."}
    ignored = (path for path in copied if within(path, listing.ignored))
    to_make = (path for path in to_change if not (folder / path).exists())
    return Copied(copied, hashes), Origin(
        format=2,
        withheld=dict(sorted(withheld.items())),
        masks={path: lengths for path, (_, lengths) in masked.items()},
        ignore=listing.rules,
        never_ignored=tuple(sorted({*listing.absent, *to_make})),
        lent=tuple(path for path in ignored if path not in included and not within(path, to_change)),
        released=tuple(sorted({*selection.released, *included})),
    )


def _mask_or_withhold(
    folder: Path, selection: Selection, named: Collection[str], included: Collection[str], pool: Pool
) -> dict[str, tuple[bytes, dict[str, int]]]:
    """Returns the files whose secrets it masked. The others that have one are added to those withheld."""
    masker, found = Masker(folder, selection.copied, pool), {}
    paths = [path for path in selection.copied if path not in included and path not in selection.links]
    with busy("Looking for secrets in your files", len(paths)) as step:
        # A value from `.env` may have been pasted into a file that is copied.
        for path in selection.withheld:
            if is_secret_name(path, is_folder=False) and stat.S_ISREG(tree.mode(folder, path)):
                with suppress(PermissionError):
                    masker.scan([path])
        masker.scan(paths, step)
        with_secrets = masker.with_secrets(paths)
    for path in paths:
        if path in masker.key_files and path not in named:
            selection.withheld[path] = SECRET
        elif path not in with_secrets:
            continue
        elif masked := masker.masked(path):
            found[path] = masked
        else:
            selection.withheld[path] = SECRET
    return found


def _write(
    folder: Path, destination: Path, paths: Sequence[str], masked: Mapping[str, bytes], pool: Pool
) -> dict[str, bytes]:
    groups: dict[str, dict[str, bytes | None]] = {".": {}}
    for path in paths:
        groups.setdefault(parent(path), {})[os.path.basename(path)] = masked.get(path)
    for inner in groups:
        (destination / inner).mkdir(parents=True, exist_ok=True)
    hashes: dict[str, bytes] = {}
    with busy("Copying your files", len(paths)) as step:
        for written in pool.map(partial(fill_folder, folder, destination, time.time()), [*groups.items()]):
            hashes |= written
            step.done = len(hashes)
    return hashes
