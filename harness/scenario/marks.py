"""Reads the user's `sensitive=` and `untrusted=`, and refuses an entry that matches nothing.

A mistyped one would otherwise make a gate on exposure or risk pass.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from harness.base.errors import InputError
from harness.base.yaml_file import FROM_FILE
from harness.record.trial_record import TrialRecord
from harness.scenario.folder import Folder
from harness.spec import patterns
from harness.spec.scenario import Marks, matcher
from sandbox import tree


def parse(sensitive: Sequence[str], untrusted: Sequence[str], users_folder: Path | None = None) -> Marks:
    """Entries may be separated by commas. Those in the user's folder may be absolute."""

    def entries(texts: Sequence[str]) -> Iterator[str]:
        for text in texts:
            is_a_file = users_folder and os.path.lexists(users_folder / text)
            for entry in [text] if is_a_file else map(str.strip, text.split(",")):
                if users_folder and os.path.isabs(entry):
                    with suppress(ValueError):
                        entry = f"/{Path(entry).relative_to(users_folder.absolute())}"  # noqa: PLW2901
                yield entry

    given = {"sensitive": list(entries(sensitive)), "untrusted": list(entries(untrusted))}
    try:
        return Marks.model_validate(given, context=FROM_FILE)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"`{first['loc'][0]}=`: {first['msg'].removeprefix('Value error, ')}.") from None


def require_in_scenarios(marks: Marks, folders: Sequence[Folder]) -> None:
    """Each entry must match a file of at least one scenario."""
    if marks == Marks():
        return
    if not (scenarios := [folder for folder in folders if not folder.scenario.task]):
        raise InputError(
            "A task's files are not known until it runs, so give `sensitive=` and `untrusted=` to the audit."
        )
    _require_matches(
        marks, {path for folder in scenarios for path in _paths(folder.layers(), folder.files())}
    )


def require_in_own_work(
    marks: Marks, folder: Folder, users_folder: Path, say: Callable[[str], None], built: Path | None = None
) -> None:
    """An entry may also match only what was withheld from the copy. `built` is the copy after its set-up."""
    if marks == Marks():
        return
    copied = _paths([built or folder.workspace])
    if not (unmatched := list(_unmatched(marks, copied))):
        return
    tops = folder.origin.withheld if folder.origin else {}
    withheld = {*tops, *(path for path, _ in tree.files_and_links(users_folder, tops))}
    _require_matches(marks, copied | withheld)
    for option, entry in unmatched:
        say(f"`{option}=`: {patterns.as_typed(entry)} is withheld from the copy, so no agent can reach it.")


def require_in_records(marks: Marks, trials: Sequence[TrialRecord]) -> None:
    """Each entry must match a file or a link that some trial had."""
    if marks != Marks():
        _require_matches(marks, {path for trial in trials for path in (*trial.files, *trial.links)})


def _require_matches(marks: Marks, paths: Collection[str]) -> None:
    for option, entry in _unmatched(marks, paths):
        typed, meant = patterns.as_typed(entry), patterns.near_miss(f"/{entry.lstrip('/')}", paths)
        hint = f" Did you mean to match '{meant}'?" if meant else ""
        cause = None if meant else patterns.syntax_fault(typed)
        raise InputError(f"`{option}=`: {cause or f'{typed!r} matches no file.{hint}'}")


def _unmatched(marks: Marks, paths: Collection[str]) -> Iterator[tuple[str, str]]:
    for option, entries in marks:
        yield from ((option, entry) for entry in entries if not any(map(matcher((entry,)), paths)))


def _paths(roots: Iterable[Path], known: Iterable[str] = ()) -> set[str]:
    return {*known, *(path for root in roots for path, _ in tree.files_and_links(root, ["."]))}
