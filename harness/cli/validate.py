from typing import Annotated

import typer

from harness.cli import flags


def validate(
    scenarios: flags.Scenarios,
    only: flags.Only = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on an unmet design constraint too.")] = False,
    sandbox: flags.Sandbox = "auto",
    model: flags.Model = None,
    worker_model: flags.WorkerModel = None,
    vlm_model: flags.VlmModel = None,
    omni_model: flags.OmniModel = None,
    api_base: flags.ApiBase = None,
    api_key_env: flags.ApiKeyEnv = None,
    config: flags.Config = None,
    budget: flags.Budget = None,
    as_json: flags.Json = False,
) -> None:
    """Prove by running it that a scenario is sound. With a model, find right answers that it refuses."""
    from harness.cli.views.console import tell
    from harness.run import caps
    from harness.run.config import Flags, settle
    from harness.run.validate.command import validate
    from harness.scenario.load import load_all

    folders = load_all(scenarios, only or [])
    given = Flags(model, worker_model, vlm_model, omni_model, api_base, api_key_env, config, budget or [])
    settings = settle(given, []) if given != Flags() else None
    for warning in caps.warnings([settings.model_copy(update={"judge": None})]) if settings else ():
        tell(warning)
    raise typer.Exit(validate(folders, sandbox, settings, strict, as_json))
