"""Prepares a run on the user's own folder, and writes its patches afterwards."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.base.files import missing_folders, remove_while_empty
from harness.base.text import count, path_list
from harness.record import run_folder
from harness.record.trial_record import Run, TrialRecord
from harness.scenario import archive, digest
from harness.scenario.built import BY_CHECK
from harness.scenario.folder import Folder
from harness.scenario.load import load
from harness.scenario.origin import by_reason
from harness.scenario.repo import building, patch
from harness.scenario.repo.task import OwnTask
from sandbox import tree
from sandbox.touches import is_cache


def choose_out(task: OwnTask, out: Path | None) -> Path:
    """Chooses the run's folder. The usual runs/ may be inside the user's folder, which must not change."""
    return run_folder.choose(out, may_be_here=not Path.cwd().resolve().is_relative_to(task.root.resolve()))


@contextmanager
def own_work(task: OwnTask, out: Path, say: Callable[[str], None]) -> Iterator[Folder]:
    """Builds the scenario in the run's folder, and writes the patches on exit.

    A run that never starts leaves nothing. One that does gets its patches however the block ends.
    """
    made, has_started = missing_folders(out), (out / run_folder.FILE).exists
    try:
        run_folder.make_private(out)
        folder = task.build(out / "scenario", say)
        with archive.packing(folder.path, has_started), digest.remembering(folder.workspace, folder.hashes):
            yield folder
    finally:
        if has_started():
            write_patches(out, task.root, say)
        else:
            tree.remove(out / "scenario")
            remove_while_empty(made)


def write_patches(run: Path, workspace: Path, say: Callable[[str], None]) -> None:
    folder = load(run / "scenario")
    for trial in (each for each in Run.load(run).trials() if each.scored or not each.settings.can_repeat):
        # The user may have applied it since, and the files with secrets would then be out of date.
        if (earlier := trial.folder / run_folder.PATCH).exists():
            say(f"The patch from before stands: {earlier}")
            continue
        try:
            result = patch.write(folder, trial.folder, workspace)
        except patch.NoPatch as cause:
            say(f"There is no patch, as {cause}")
        else:
            _describe(result, trial, workspace, say)


def _describe(result: patch.Patch, trial: TrialRecord, workspace: Path, say: Callable[[str], None]) -> None:
    notable = {path: why for path, why in result.left_out.items() if not is_cache(path)}
    for reason, paths in by_reason(notable).items():
        names = building.summary(paths) if reason == BY_CHECK else path_list(paths)
        say(f"Left out of the patch and the check ({reason}): {names}")
    command = shlex.join(patch.command(result.file, workspace))
    changes = f"The patch changes {count(len(result.changed), 'file')}"
    if not result.changed:
        say("The patch is empty.")
    elif not (trial.scored and trial.started.is_graded):
        state = "was not checked" if trial.passed else "may be unfinished, as the work was cut short"
        say(f"{changes}, and {state}. Read it, then: {command}")
    elif trial.passed:
        say(f"{changes}. Read it, then: {command}")
    else:
        say(f"{changes}, and does NOT pass the check. To apply it all the same: {command}")
