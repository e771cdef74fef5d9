"""Chooses, by name alone, which of the user's files are copied and which are withheld."""

import os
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
    links = (path for path in wanted if (folder / path).is_symlink())
    listed = listing.files.union(links, dict(tree.files_and_links(folder, wanted)))
    selection = Selection(
        listing, withheld={path: why for path, why in withheld.items() if path not in named}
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

    for path in sorted(listed):
        on_the_way = [] if path in named else [path, *(top for top in ancestors(path) if top not in named)]
        if found := [(part, why) for part in on_the_way if (why := reason(part))]:
            selection.withheld.update(found[-1:])
        else:
            selection.copied.append(path)
    selection.released = [
        path for path in named if within(path, withheld) or any(map(reason, (path, *ancestors(path))))
    ]
    return selection
