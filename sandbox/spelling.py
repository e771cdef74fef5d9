"""Gives each path one spelling on a disk that ignores case, such as a Mac's, where `HR` opens `hr`."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from sandbox.grant import Grant
from sandbox.guest.paths import child, open_folder
from sandbox.guest.rules import Rules


def ignores_case(root: Path) -> bool:
    return root.with_name(root.name.swapcase()).exists()


def rules_on(root: Path, grant: Grant) -> Rules:
    """The grant's rules on this disk. If it ignores case, what is left out is so in every spelling."""
    if grant.has_exceptions and ignores_case(root):
        return Rules(*grant.rules.arguments[:3], ignores_case=True)
    return grant.rules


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
