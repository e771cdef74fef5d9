from functools import partial

from harness.cli import flags
from harness.cli.groups import options
from harness.cli.outputs import finish_run


def resume(
    run: flags.Run,
    sweep: flags.Sweep,
    gates: flags.Gates,
    plugins: flags.Plugins,
    as_json: flags.Json = False,
    score: flags.Score = None,
) -> None:
    """Play the trials of a run that are missing, unfinished or errored."""
    from harness import api
    from harness.cli.views.progress import watch

    finish_run(watch(partial(api.resume_async, run, **options(sweep, gates, plugins))), as_json, score)
