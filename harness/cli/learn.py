from pathlib import Path
from typing import Annotated

import typer

from harness.cli import flags


def learn(
    runs: flags.Runs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or one to go on with.")],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Reads the traces. With none, only grant lessons and measured figures are made.",
            rich_help_panel="Models",
        ),
    ] = None,
    api_base: flags.ApiBase = None,
    api_key_env: flags.ApiKeyEnv = None,
    config: flags.Config = None,
    budget: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=N,...", help="usd, tokens, seconds. By default, usd=25,tokens=30000000."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Calls at a time.")] = 8,
    context: Annotated[
        int, typer.Option(min=500, metavar="TOKENS", help="A longer trace is condensed in parts.")
    ] = 60_000,
) -> None:
    """Extract skills, tricks, model cards and grant lessons from runs, for `run --experience`."""
    from harness.analysis.learn import command
    from harness.run.config import Flags

    given = Flags(model=model, api_base=api_base, api_key_env=api_key_env, config=config, budget=budget or [])
    raise typer.Exit(command.learn(runs, out, command.options_for(given, jobs, context)))
