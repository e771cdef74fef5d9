from functools import partial

from harness.cli import flags
from harness.cli.groups import options
from harness.cli.outputs import finish


def replay(
    run: flags.Run,
    plugins: flags.Plugins,
    policy: flags.Policy = None,
    scenario: flags.MovedScenarios = None,
    sandbox: flags.Sandbox = "auto",
    as_json: flags.Json = False,
) -> None:
    """Play a run again from its record, with no model, and report the first divergence."""
    from harness import api
    from harness.cli.views.console import console, line
    from harness.cli.views.progress import watch

    def show(trial: api.ReplayedTrial) -> None:
        verdict = trial.message, "green" if trial.same else "red"
        console(stderr=as_json).print(line((trial.id, "bold"), ": ", verdict), soft_wrap=True)

    given = options(plugins, policy=policy, scenario=scenario or (), sandbox=sandbox, on_trial=show)
    result = watch(partial(api.replay_async, run, **given), stderr=as_json)
    finish(result, as_json, result.same)
