"""Reads a project's .codex folder. A file that cannot be read safely is refused: it may hold a limit."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import InputError
from harness.run.agents.codex import toml
from harness.run.agents.project_files import decoded
from sandbox import tree

FOLDER = ".codex"
CONFIG = f"{FOLDER}/config.toml"


@dataclass(frozen=True)
class Project:
    root: Path | None
    masked: Callable[[str], bytes] | None = None
    """Reads a file with its secrets masked. It is needed where the text goes to a model."""

    def config(self) -> toml.Table:
        return toml.parse(self.text(CONFIG), CONFIG)

    def text(self, path: str) -> str:
        if not self.root:
            return ""
        real = _inside(self.root, path)
        return decoded(self.masked(real) if self.masked else tree.content(self.root, real))

    def files(self, folder: str, suffix: str) -> list[str]:
        if not self.root:
            return []
        found = tree.files_and_links(self.root, [_inside(self.root, f"{FOLDER}/{folder}")])
        return sorted(path for path, _ in found if path.endswith(suffix))


def _inside(root: Path, path: str) -> str:
    if path.startswith("/") or not (real := tree.destination_of(root, path)):
        raise InputError(f"{path} leads out of the project, so the harness will not read it for Codex.")
    return real
