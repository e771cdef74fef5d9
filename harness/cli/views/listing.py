"""What `harness list` says of a scenario."""

from collections.abc import Sequence
from posixpath import splitext

from rich.filesize import decimal
from rich.table import Table

from harness.base.frozen import Frozen
from harness.base.text import shorten
from harness.cli.views.console import line, table_with
from harness.scenario.find import address
from harness.scenario.folder import Folder
from scoring.modality import modality_of

_KINDS = {
    ".pdf": "pdf",
    ".docx": "docx",
    ".xlsx": "xlsx",
    ".db": "database",
    ".sqlite": "database",
    ".sqlite3": "database",
}
_WIDE = 120


class Entry(Frozen):
    id: str
    is_task: bool
    domain: str
    description: str
    rounds: int
    files: int
    size_bytes: int
    modalities: tuple[str, ...]
    """Media, and the kinds of document."""


def describe(folder: Folder) -> Entry:
    scenario, files = folder.scenario, {} if folder.scenario.task else folder.files()
    kinds = {modality_of(path) or _KINDS.get(splitext(path)[1].lower()) for path in files}
    return Entry(
        id=address(folder.path) if scenario.task else scenario.id,
        is_task=bool(scenario.task),
        domain=scenario.domain,
        description=scenario.description,
        rounds=len(scenario.rounds),
        files=len(files),
        size_bytes=sum(source.stat().st_size for source in files.values()),
        modalities=tuple(sorted(filter(None, kinds))),
    )


def as_table(entries: Sequence[Entry], width: int) -> Table:
    """The descriptions need a wide terminal. --json always has them."""
    table = table_with(
        "Scenario", "Domain", "Rounds", "Files", "Size", "Modalities", *["About"] * (width >= _WIDE)
    )
    for each in entries:
        files = (
            str(each.rounds),
            f"{each.files:,}",
            decimal(each.size_bytes),
            " ".join(each.modalities) or "text",
        )
        cells = (
            each.id,
            each.domain,
            *(("task", "", "", "") if each.is_task else files),
            shorten(each.description, 120),
        )
        table.add_row(*map(line, cells[: len(table.columns)]))
    for column in table.columns[:5]:
        column.no_wrap = True
    return table
