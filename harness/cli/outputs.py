"""How a run is reported, whether it has just ended or is being scored again."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.analysis import gates, junit
from harness.analysis.gates import Bound, Exit
from harness.base.errors import InputError
from harness.cli.views import tables
from harness.cli.views.console import console
from harness.record.summary import summarise


@dataclass(frozen=True)
class Outputs:
    bounds: Sequence[Bound]
    as_json: bool
    junit: Path | None
    score: str | None = None
    """What the closing table leads with. By default, the headline."""

    def __post_init__(self) -> None:
        require_writable({"--junit": self.junit})

    def report(self, folder: Path) -> Exit:
        summary = summarise(folder)
        results = gates.apply(self.bounds, summary)
        tables.show(console(stderr=self.as_json), summary, results, self.score)
        if self.as_json:
            listed = [gate.as_json() for gate in results]
            print(json.dumps(summary.model_dump() | {"gates": listed}, indent=2))
        if self.junit:
            junit.write(summary, results, self.junit)
        return gates.exit_code(summary, results)


def require_writable(files: Mapping[str, Path | None]) -> None:
    """By flag. Called before the work, so that none is lost to a mistyped path."""
    for flag, file in files.items():
        if file:
            existing = next(path for path in (file, *file.parents) if path.exists())
            if existing.is_dir() == (existing == file) or not os.access(existing, os.W_OK):
                raise InputError(f"{flag}: {file} cannot be written as a file.")


def save(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8", "backslashreplace")
