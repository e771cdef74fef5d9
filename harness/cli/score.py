import typer

from harness.cli import flags
from harness.cli.score_flag import Score


def score(
    run: flags.Run,
    minimums: flags.Minimums = None,
    maximums: flags.Maximums = None,
    as_json: flags.Json = False,
    junit: flags.Junit = None,
    score: Score = None,
) -> None:
    """Compute a run's scores again, from its record alone. It gates only with --min, --max or --junit."""
    from harness.analysis.gate_checks import check_recorded
    from harness.analysis.gates import parse_bounds
    from harness.cli.outputs import Outputs

    gates = parse_bounds(minimums or [], maximums or []) if minimums or maximums or junit else []
    check_recorded(gates, run)
    raise typer.Exit(Outputs(gates, as_json, junit, score).report(run))
