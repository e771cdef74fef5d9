from pathlib import Path
from typing import Annotated

from harness.base.text import printable
from harness.cli import flags
from harness.cli.flags import flag


def report(
    runs: flags.Runs, out: Annotated[Path, flag("The HTML file to write.", "FILE")], score: flags.Score = None
) -> None:
    """Write a study's figures and every trial's story as one HTML file, which needs no network."""
    from harness import api

    api.report(runs, out=out, score=score)
    print(printable(f"Report: {out}"))
