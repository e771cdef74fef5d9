from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from harness.cli import flags


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help, rich_help_panel="Output")


def audit(
    runs: flags.Runs,
    verify: Annotated[
        bool, typer.Option("--verify", help="Replay under the minimal grants, with no model.")
    ] = False,
    write_policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the minimal grants as a policy.")
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Fail only on access that is new since this policy was written."),
    ] = None,
    fail_on: Annotated[
        Literal["low", "medium", "high", "critical"] | None,
        typer.Option(help="Exit 1 on a finding of this level or above."),
    ] = None,
    scenario: flags.MovedScenarios = None,
    sandbox: flags.Sandbox = "auto",
    as_json: flags.Json = False,
    sarif: Annotated[Path | None, _file("Write the findings as SARIF 2.1.0.")] = None,
    junit: flags.Junit = None,
    markdown: Annotated[Path | None, _file("Write a summary, as for $GITHUB_STEP_SUMMARY.")] = None,
) -> None:
    """Show what was granted and never needed, and the least grant that would have done."""
    from harness.analysis.audit.command import AuditCommand

    raise typer.Exit(
        AuditCommand(
            runs,
            baseline,
            fail_on,
            verify,
            scenario or [],
            sandbox,
            as_json,
            write_policy,
            sarif,
            junit,
            markdown,
        )()
    )
