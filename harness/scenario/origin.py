"""How a scenario's workspace differs from the user's own folder, of which it is a copy."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from harness.base.errors import InputError
from harness.base.frozen import Frozen, format_up_to
from harness.scenario.ignore import IgnoreRules
from harness.scenario.version import Version

FILE = "own-work.json"
MASK = b"MASKED_SECRET_"
"""A mask, which replaces a secret, is this prefix and eight hexadecimal digits."""


class Origin(Frozen):
    """The content of own-work.json."""

    format: Annotated[int, format_up_to(2)] = 1
    withheld: dict[str, str] = {}
    """The files and folders that were not copied, each with the reason."""
    masks: dict[str, dict[str, int]] = {}
    """For each file, its masks and the length of the secret behind each."""
    ignore: dict[str, IgnoreRules] = {}
    """The ignore rules of each repository in the workspace, keyed by its top folder."""
    never_ignored: tuple[str, ...] = ()
    """Files that git tracks or that the user named, and that are not there yet."""
    lent: tuple[str, ...] = ()
    """Ignored files that came with an included folder, such as node_modules. No patch changes them."""
    released: tuple[str, ...] = ()
    """The paths that the user's flags let in, and that might otherwise have been withheld or masked."""
    version: Version | None = None
    """What the set-up command may learn from git."""
    built_by_check: tuple[str, ...] = ()
    """The binaries that the check's first run made. No patch has them, even if git does not ignore them."""
    has_check: bool = True
    """False if the user gave no check. The round's is then never run."""

    @property
    def keeps_build(self) -> bool:
        """Runs of format 1 dropped what the set-up wrote in the workspace, so their replays must too."""
        return self.format > 1

    def write(self, scenario: Path) -> None:
        (scenario / FILE).write_text(json.dumps(self.model_dump(), indent=1) + "\n")


def read_origin(scenario: Path) -> Origin | None:
    if not (file := scenario / FILE).exists():
        return None
    try:
        return Origin.model_validate(json.loads(file.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {error}") from None


def by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    """Groups paths by their reason, sorted."""
    paths = sorted(reasons)
    return {why: [path for path in paths if reasons[path] == why] for why in sorted(set(reasons.values()))}
