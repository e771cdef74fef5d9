from harness.cli import flags
from harness.cli.groups import options
from harness.cli.outputs import finish_run


def score(run: flags.Run, gates: flags.Gates, as_json: flags.Json = False, score: flags.Score = None) -> None:
    """Compute a run's scores again, from its record alone. It gates only with --min, --max or --junit."""
    from harness import api

    finish_run(api.load(run, **options(gates)), as_json, score)
