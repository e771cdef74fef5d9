"""Matches a path against .gitignore patterns, which `sandbox/gitignore.py` has made regular expressions."""

from collections.abc import Sequence
from itertools import accumulate

Source = tuple[str, bool, bool, bool]
"""The arguments of a `Pattern`."""


class Pattern:
    def __init__(
        self, text: str, is_exception: bool, only_folders: bool, has_folder: bool, ignores_case: bool = False
    ) -> None:
        import re  # most sandboxes have no patterns, and each import slows their start

        # With DOTALL, a newline in a folder's name does not stop a match.
        self.expression = re.compile(text, re.DOTALL | (re.IGNORECASE if ignores_case else 0))
        self.is_exception, self.only_folders, self.has_folder = is_exception, only_folders, has_folder

    def depths(self, path: str, is_file: bool) -> set[int]:
        """At which depths it matches the path itself, or a folder above it."""
        *folders, _ = accumulate(path.split("/"), "{}/{}".format)
        names = [f"{folder}/" if self.only_folders else folder for folder in folders]
        if not (self.only_folders and (is_file or self.is_exception)):
            names.append(path if is_file else f"{path}/")
        # The expressions for `*` and `a/**` are open at the end, and match at every depth below.
        is_open = not self.expression.pattern.startswith("^") or self.expression.pattern.endswith("/")
        match = self.expression.search if is_open else self.expression.fullmatch
        return {depth for depth, name in enumerate(names) if match(name)}


def is_matched(patterns: Sequence[Pattern], path: str, is_file: bool = False) -> bool:
    """See `gitignore.matches`."""
    name = path if is_file else f"{path}/"
    found = [each for each in patterns if each.expression.search(name)] if path != "." else []
    if not found or not found[-1].is_exception:
        return bool(found)
    depths: set[int] = set()
    for each in found:
        own = each.depths(path, is_file)
        if not each.is_exception:
            depths |= own
        elif own:
            depths.difference_update(range(max(own) + 1) if each.has_folder else own)
    return bool(depths)
