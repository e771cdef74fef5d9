"""Gives each path one spelling on a disk that ignores case, such as a Mac's, where `HR` opens `hr`."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from sandbox.guest.paths import child, open_folder


def ignores_case(root: Path) -> bool:
    return root.with_name(root.name.swapcase()).exists()


def speller(root: Path) -> Callable[[str], str]:
    """A function that respells a path as it is on the disk now. A missing name stays as it is."""

    @cache
    def names(folder: str) -> dict[str, str]:
        try:
            with open_folder(root, folder) as opened:
                return {name.lower(): name for name in os.listdir(opened)}
        except OSError:
            return {}

    def spelled(path: str) -> str:
        found = "."
        for name in path.split("/"):
            found = child(found, names(found).get(name.lower(), name))
        return found

    return spelled
