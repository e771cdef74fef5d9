from pathlib import Path
from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.score_flag import Score


def report(
    runs: flags.Runs,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    score: Score = None,
) -> None:
    """Write a study's figures and every trial's story as one HTML file, which needs no network."""
    from harness.analysis.report.page import page
    from harness.cli.outputs import require_writable, save
    from harness.cli.views.console import console, say

    require_writable({"--out": out})
    save(out, page(runs, score))
    say(console(), f"Report: {out}")
