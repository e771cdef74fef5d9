"""Describes the image of a Docker sandbox, which decides the programs that commands find."""

import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

Target = Literal["standard", "clawarena"]
"""The targets of containers/Dockerfile."""


class Repository(Protocol):
    """A git repository for a set-up command. Its `repr` identifies it."""

    def add_to(self, archive: tarfile.TarFile, project: Path) -> None: ...


@dataclass(frozen=True)
class Image:
    target: Target = "standard"
    base: str | None = None
    """A user's own image, in place of the target."""
    setup: str | None = None
    """A command that installs a project's dependencies."""
    project: Path | None = None
    """The files that `setup` finds in /workspace."""
    variant: str = ""
    """What `setup` made is reused only for the same variant, as it may hold any of the project's files."""
    repository: Repository | None = None

    @property
    def is_custom(self) -> bool:
        return bool(self.base or self.setup)
