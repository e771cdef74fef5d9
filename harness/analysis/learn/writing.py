"""Brings a folder up to date with what was learnt, and leaves alone whatever a person has changed."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from harness.analysis.learn.journal import JOURNAL_FOLDER, Journal
from harness.base.text import count
from harness.run.experience import files
from harness.spec.experience import Item

_WRITTEN = "written"


def named_apart(items: Iterable[Item]) -> Iterator[Item]:
    """Numbers the items that would otherwise share a name."""
    taken = set[str]()
    for item in items:
        name, number = item.name, 1
        while f"{item.kind}/{name}" in taken:
            name = f"{item.name}-{(number := number + 1)}"
        taken.add(f"{item.kind}/{name}")
        yield item.model_copy(update={"name": name})


def update(folder: Path, items: Iterable[Item], journal: Journal) -> list[str]:
    """Writes the items, and returns notes for the user."""
    wanted = {files.path_of(item): files.dump(item).encode() for item in items}
    written, notes, removed = journal.all(_WRITTEN), [], 0
    if not (folder / files.SETTINGS).exists():
        _replace(folder, folder / files.SETTINGS, files.default_settings().encode())
    for path in sorted(wanted.keys() | written.keys()):
        file, new, last = folder / path, wanted.get(path), written.get(path)
        now = _hash(file.read_bytes()) if file.exists() else None
        if new is None:
            if now == last:
                file.unlink()
                removed += 1
                with suppress(OSError):
                    file.parent.rmdir()
            elif now:
                notes.append(f"Kept your edited {file}, which these runs no longer give.")
            journal.forget(_WRITTEN, path)
        elif now in (last, _hash(new)):
            if now != _hash(new):
                _replace(folder, file, new)
            # After the file: a kill between the two leaves what the next attempt would write.
            if last != _hash(new):
                journal.put(_WRITTEN, path, _hash(new))
        elif not now:
            notes.append(f"You removed {file}, so it is not written again.")
        elif last == _hash(new):
            notes.append(f"Kept your edited {file}.")
        else:
            _replace(folder, proposed := file.with_name(file.name + files.PROPOSED), new)
            notes.append(f"Kept your edited {file}. What was learnt now is in {proposed.name} beside it.")
    if removed:
        notes.append(f"Removed {count(removed, 'unedited file')} that these runs no longer give.")
    return notes


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _replace(folder: Path, file: Path, content: bytes) -> None:
    draft = folder / JOURNAL_FOLDER / "draft"
    draft.write_bytes(content)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(file)
