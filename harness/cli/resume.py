import typer

from harness.cli import flags
from harness.cli.score_flag import Score


def resume(
    run: flags.Run,
    jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
    run_budget: flags.RunBudget = None,
    minimums: flags.Minimums = None,
    maximums: flags.Maximums = None,
    as_json: flags.Json = False,
    junit: flags.Junit = None,
    score: Score = None,
) -> None:
    """Play the trials of a run that are missing, unfinished or errored."""
    from harness.analysis.gate_checks import check_planned
    from harness.analysis.gates import parse_bounds
    from harness.cli.outputs import Outputs
    from harness.cli.views.console import console
    from harness.cli.views.progress import Progress
    from harness.record.run_folder import read_manifest
    from harness.run.resume import located, resume

    outputs = Outputs(parse_bounds(minimums or [], maximums or []), as_json, junit, score)
    check_planned(outputs.bounds, read_manifest(run), lambda planned: located(planned, run))
    with Progress(console(stderr=True)) as progress:
        resume(run, jobs, run_budget or [], progress, cluster)
    raise typer.Exit(outputs.report(run))
