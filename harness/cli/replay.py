import typer

from harness.cli import flags


def replay(
    run: flags.Run,
    policy: flags.Policy = None,
    scenario: flags.MovedScenarios = None,
    sandbox: flags.Sandbox = "auto",
    as_json: flags.Json = False,
) -> None:
    """Play a run again from its record, with no model, and report the first divergence."""
    from harness.run.replay.command import replay_run

    raise typer.Exit(replay_run(run, scenario or [], policy, sandbox, as_json))
