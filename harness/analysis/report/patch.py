"""What the report shows of a trial's patch. A patch of any size makes a page of bounded size."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.analysis.report.git_diff import FileDiff, files_in, read_lines
from harness.base.groups import grouped
from harness.record import run_folder
from harness.record.trial_record import TrialRecord
from harness.scenario.origin import by_reason
from sandbox import tree
from sandbox.paths import parent
from sandbox.touches import is_cache

MOST_FILES, MOST_LINES, MOST_BYTES = 200, 10_000, 1_000_000
MOST_LINES_OF_A_FILE = 1_000
_FIRST_FILES = 20


@dataclass
class Patch:
    file: Path
    problem: str = ""
    """Why there is nothing to show."""
    files: list[FileDiff] = field(default_factory=list)
    first: list[FileDiff] = field(default_factory=list)
    folded: list[FileDiff] = field(default_factory=list)
    only_named: list[FileDiff] = field(default_factory=list)
    """Each of `files` is in one of these three."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The changed paths that are not in the patch, by reason."""


def of_trial(trial: TrialRecord) -> Patch | None:
    """None unless the work was on the user's own folder."""
    file = trial.folder / run_folder.PATCH
    if file.exists():
        return read(trial.folder)
    if trial.is_own_work and not trial.member and run_folder.read_manifest(trial.run).workspace:
        return Patch(file, "This trial has no patch. It did not finish, or the run's output says why.")
    return None


def read(folder: Path) -> Patch:
    """Follows no link, so that a run from someone else cannot put another file into the report."""
    patch = Patch(folder / run_folder.PATCH, left_out=_left_out(folder))
    try:
        with tree.open_path(folder, run_folder.PATCH) as stream:
            patch.files = files_in(stream)
            is_damaged = not patch.files and stream.tell() > 0
            ranked = _ranked(patch.files)
            lines, size = MOST_LINES, MOST_BYTES
            for file in sorted(ranked[:MOST_FILES], key=_short_edits_first):
                size -= read_lines(stream, file, min(lines, MOST_LINES_OF_A_FILE), size)
                lines -= len(file.lines)
    except OSError as error:
        return Patch(patch.file, f"The patch cannot be read: {error.strerror or error}.")
    parts = ranked[:_FIRST_FILES], ranked[_FIRST_FILES:MOST_FILES], ranked[MOST_FILES:]
    patch.first, patch.folded, patch.only_named = (sorted(part, key=_edits_first) for part in parts)
    if not patch.files:
        patch.problem = "The patch cannot be read: it holds no diff." if is_damaged else "The patch is empty."
    return patch


def _ranked(files: Sequence[FileDiff]) -> list[FileDiff]:
    """Edits come first, and folders take turns, so that generated files cannot crowd out the fix."""
    groups = grouped(sorted(files, key=_short_edits_first), lambda file: (file.status, parent(file.path)))
    turns = [(turn, file) for group in groups.values() for turn, file in enumerate(group)]
    return [file for _, file in sorted(turns, key=lambda each: (each[1].status != "changed", each[0]))]


def _short_edits_first(file: FileDiff) -> tuple[bool, int]:
    return file.status != "changed", file.length


def _edits_first(file: FileDiff) -> tuple[bool, str]:
    return file.status != "changed", file.path


def _left_out(folder: Path) -> dict[str, list[str]]:
    try:
        with tree.open_path(folder, run_folder.LEFT_OUT) as stream:
            reasons = dict(json.load(stream))
    except (OSError, ValueError, TypeError):  # a round that was cut off leaves no such file
        return {}
    return by_reason({str(path): str(why) for path, why in reasons.items() if not is_cache(path)})
