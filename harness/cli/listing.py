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
    from harness import api
    from harness.cli.views.console import console
    from harness.cli.views.listing import as_table

    entries = api.list_scenarios(scenarios or ())
    if as_json:
        print(json.dumps({"scenarios": [entry.model_dump() for entry in entries]}, indent=2))
    else:
        (terminal := console()).print(as_table(entries, terminal.width))
