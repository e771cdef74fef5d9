from functools import partial

from harness.cli import flags
from harness.cli.groups import options
from harness.cli.outputs import finish, finish_run
from harness.cli.own_flags import OwnWork


def run(
    *,
    scenarios: flags.OptionalScenarios = None,
    model: flags.Models = None,
    workers: flags.Workers,
    judge_model: flags.JudgeModel = None,
    budget: flags.Budget,
    policy: flags.Policy = None,
    experience: flags.Experience,
    sandbox: flags.Sandbox = "auto",
    method: flags.Method,
    samples: flags.Samples,
    plugins: flags.Plugins,
    epochs: flags.Epochs = 1,
    sweep: flags.Sweep,
    dry_run: flags.DryRun = False,
    out: flags.Out = None,
    gates: flags.Gates,
    as_json: flags.Json = False,
    score: flags.Score = None,
    own: OwnWork,
) -> None:
    """Run a manager on scenarios, and score it. With no model named, the reference solution plays."""
    from harness import api
    from harness.cli.views import preview
    from harness.cli.views.console import console
    from harness.cli.views.progress import watch

    work = own.own_task(bool(scenarios)) or scenarios or []
    groups = workers, budget, experience, method, samples, plugins, sweep, gates
    given = options(
        *groups, model=model, judge_model=judge_model, policy=policy, sandbox=sandbox, epochs=epochs, out=out
    )
    if dry_run:
        planned = watch(partial(api.preview_async, work, **given))
        preview.show(console(stderr=as_json), planned, on_cluster=sweep.cluster is not None)
        finish(planned, as_json)
    finish_run(watch(partial(api.run_async, work, **given)), as_json, score)
