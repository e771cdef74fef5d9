from pathlib import Path
from typing import Annotated

from harness.cli import flags
from harness.cli.flags import OUTPUT, flag
from harness.cli.outputs import finish


def compare(
    runs: flags.Runs,
    score: flags.Score = None,
    as_json: flags.Json = False,
    csv: Annotated[Path | None, flag("Write every figure as CSV.", "FILE", OUTPUT)] = None,
) -> None:
    """Rank the managers of some runs, and say which differences are within noise."""
    from harness import api
    from harness.cli.views.comparison import show
    from harness.cli.views.console import console

    result = api.compare(runs, score=score, csv=csv)
    show(console(stderr=as_json), result)
    finish(result, as_json)
