"""What the report shows of a trial's patch. A patch of any size makes a page of bounded size."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from harness.analysis.report.git_diff import FileDiff, files_in, read_lines
from harness.record import run_folder
from harness.record.trial_record import TrialRecord
from harness.scenario.origin import by_reason
from sandbox import tree
from sandbox.touches import is_cache

MOST_FILES, MOST_LINES, MOST_BYTES = 200, 10_000, 1_000_000
MOST_LINES_OF_A_FILE = 1_000
_OPEN_FILES, _OPEN_LINES = 20, 400


@dataclass
class Patch:
    file: Path
    problem: str = ""
    """Why there is nothing to show."""
    files: list[FileDiff] = field(default_factory=list)
    shown: list[FileDiff] = field(default_factory=list)
    """In the order of their paths. The rest of `files` are `only_named`."""
    only_named: list[FileDiff] = field(default_factory=list)
    opened: set[str] = field(default_factory=set)
    """The paths whose diffs start unfolded."""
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
            # Short edits come first, so that generated files cannot crowd out the fix.
            ranked = sorted(patch.files, key=lambda file: (file.status != "changed", file.length))
            lines, size = MOST_LINES, MOST_BYTES
            for file in ranked[:MOST_FILES]:
                size -= read_lines(stream, file, min(lines, MOST_LINES_OF_A_FILE), size)
                lines -= len(file.lines)
                if MOST_LINES - lines <= _OPEN_LINES and len(patch.opened) < _OPEN_FILES:
                    patch.opened.add(file.path)
            is_damaged = not patch.files and stream.tell() > 0
    except OSError as error:
        return Patch(patch.file, f"The patch cannot be read: {error.strerror or error}.")
    patch.shown, patch.only_named = sorted(ranked[:MOST_FILES], key=lambda f: f.path), ranked[MOST_FILES:]
    if not patch.files:
        patch.problem = "The patch cannot be read: it holds no diff." if is_damaged else "The patch is empty."
    return patch


def _left_out(folder: Path) -> dict[str, list[str]]:
    try:
        with tree.open_path(folder, run_folder.LEFT_OUT) as stream:
            reasons = dict(json.load(stream))
    except (OSError, ValueError, TypeError):  # a round that was cut off leaves no such file
        return {}
    return by_reason({str(path): str(why) for path, why in reasons.items() if not is_cache(path)})
