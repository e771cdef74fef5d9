"""The table that `harness list` prints."""

from collections.abc import Sequence

from rich.filesize import decimal
from rich.table import Table

from harness.base.text import shorten
from harness.cli.views.console import line, table_with
from harness.scenario.listing import ScenarioInfo

_WIDE = 120


def as_table(entries: Sequence[ScenarioInfo], width: int) -> Table:
    """The descriptions need a wide terminal. --json always has them."""
    table = table_with("Scenario", "Domain", "Rounds", "Files", "Size", "Modalities")
    if width >= _WIDE:
        table.add_column("About", overflow="fold")
    for each in entries:
        size = [str(each.rounds), f"{each.files:,}", decimal(each.size_bytes)]
        contents = [*size, " ".join(each.modalities) or "text"]
        if not each.rounds:
            contents = ["task" if each.is_task else "seeded", "", "", ""]
        cells = [each.id, each.domain, *contents, shorten(each.description, 120)]
        table.add_row(*map(line, cells[: len(table.columns)]))
    for column in table.columns[:5]:
        column.no_wrap = True
    table.columns[5].max_width = 16  # or the longest list would squeeze every description
    return table
