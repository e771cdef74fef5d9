import sys
from typing import Annotated

import typer

from harness.cli import flags, method_flags


def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="With -, it is read from stdin.")],
    model: flags.Model = None,
    worker_model: flags.WorkerModel = None,
    vlm_model: flags.VlmModel = None,
    omni_model: flags.OmniModel = None,
    api_base: flags.ApiBase = None,
    api_key_env: flags.ApiKeyEnv = None,
    config: flags.Config = None,
    budget: flags.Budget = None,
    aggregate: method_flags.Aggregate = 1,
    experience: flags.Experience = None,
    without: flags.Without = None,
    in_sample: flags.InSample = False,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Put a free question to a swarm, and print its report."""
    from harness.run.ask import ask
    from harness.run.config import Flags

    given = Flags(model, worker_model, vlm_model, omni_model, api_base, api_key_env, config, budget or [])
    text = sys.stdin.buffer.read().decode(errors="replace") if question == "-" else question
    raise typer.Exit(ask(text, given, aggregate, out, sandbox, as_json, experience, without or [], in_sample))
