import json
from typing import Annotated

import typer

from harness.cli import flags


def listing(
    scenarios: Annotated[
        list[str] | None, typer.Argument(metavar="[SCENARIO]...", help="By default, the bundled ones.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show scenarios, with their rounds, sizes and modalities."""
    from harness.cli.views.console import console
    from harness.cli.views.listing import as_table, describe
    from harness.scenario.folder import BUNDLED
    from harness.scenario.load import load_all

    entries = [
        describe(folder)
        for folder in load_all(scenarios or [str(BUNDLED / each) for each in ("", "swarmbench", "research")])
    ]
    if as_json:
        print(json.dumps({"scenarios": [entry.model_dump() for entry in entries]}, indent=2))
    else:
        (terminal := console()).print(as_table(entries, terminal.width))
