from typing import Annotated

import typer

from harness.cli import flags


def show(
    run: flags.Run,
    trial: Annotated[str | None, typer.Argument(metavar="[TRIAL]", help="By default, all of them.")] = None,
    round: Annotated[
        str | None, typer.Option(metavar="ID", help="This round, passed or not, with every call.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="The transcript of this subagent, or of manager.")
    ] = None,
) -> None:
    """Say why rounds failed: the prompt, who did what, denials, the reply and the check's output."""
    from harness.cli.views import story
    from harness.cli.views.console import console

    story.show(console(), run, trial, round, agent)
