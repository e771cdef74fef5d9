"""Chooses, by name alone, which of the user's files are copied and which are withheld."""

import os
import stat
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from harness.record import run_folder
from harness.scenario.ignore import HISTORY, IGNORED, is_version_control
from harness.scenario.repo.listing import Listing, list_folder
from harness.scenario.repo.secret_names import is_secret_name
from sandbox import tree
from sandbox.paths import ancestors, child, parent, within

SECRET = "may hold a secret"


@dataclass
class Selection:
    listing: Listing
    links: set[str]
    """Those of the chosen paths that are links."""
    copied: list[str] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)
    """Each path, with the reason."""
    released: list[str] = field(default_factory=list)
    """The paths that are copied only because they were named."""


def select(folder: Path, named: Collection[str]) -> Selection:
    """A path in `named` is copied even if it would be withheld. One inside a named folder is not."""
    listing = list_folder(folder)
    withheld = dict.fromkeys(listing.ignored, IGNORED)
    withheld |= {git: HISTORY for top in listing.rules if tree.mode(folder, git := child(top, ".git"))}
    wanted = [path for path in named if within(path, withheld)]
    under_wanted = dict(tree.files_and_links(folder, wanted))
    links = listing.links.union(
        (path for path in wanted if (folder / path).is_symlink()),
        (path for path, found in under_wanted.items() if stat.S_ISLNK(found.st_mode)),
    )
    listed = listing.files.union(links, under_wanted)
    selection = Selection(
        listing, links, withheld={path: why for path, why in withheld.items() if path not in named}
    )
    runs = {
        parent(path)
        for path in listed
        if os.path.basename(path) == run_folder.FILE and (folder / parent(path) / "trials").is_dir()
    }

    @cache
    def reason(path: str) -> str | None:
        if path == ".":
            return None
        if is_version_control(os.path.basename(path)):
            return HISTORY
        if path in runs:
            return "an earlier run"
        return SECRET if is_secret_name(path, is_folder=path not in listed) else None

    @cache
    def outermost_withheld(path: str) -> str | None:
        above = None if path == "." else outermost_withheld(parent(path))
        return above or (path if path not in named and reason(path) else None)

    for path in sorted(listed):
        if path not in named and (part := outermost_withheld(path)):
            selection.withheld[part] = str(reason(part))
        else:
            selection.copied.append(path)
    selection.released = [
        path for path in named if within(path, withheld) or any(map(reason, (path, *ancestors(path))))
    ]
    return selection
