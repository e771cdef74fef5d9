import json
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.score_flag import Score


def compare(
    runs: flags.Runs,
    score: Score = None,
    as_json: flags.Json = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every figure as CSV.", rich_help_panel="Output")
    ] = None,
) -> None:
    """Rank the managers of some runs, and say which differences are within noise."""
    from harness.analysis.compare import comparison, entrants
    from harness.cli.outputs import require_writable, save
    from harness.cli.views import comparison as views
    from harness.cli.views.console import console

    require_writable({"--csv": csv})
    result = comparison.compare(entrants.entrants(runs), score)
    views.show(console(stderr=as_json), result)
    if as_json:
        print(json.dumps(result.model_dump(), indent=2))
    if csv:
        save(csv, views.as_csv(result))
