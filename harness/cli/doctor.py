import typer

from harness.analysis.gates import Exit
from harness.cli import flags

_STYLES = {"ok": "green", "note": "yellow", "failed": "red"}


def doctor(
    sandbox: flags.Sandbox = "auto",
    model: flags.Model = None,
    worker_model: flags.WorkerModel = None,
    vlm_model: flags.VlmModel = None,
    omni_model: flags.OmniModel = None,
    api_base: flags.ApiBase = None,
    api_key_env: flags.ApiKeyEnv = None,
    config: flags.Config = None,
) -> None:
    """Check the engine, image, mounts, monitor and models. Each named model gets one tiny call."""
    from harness.cli.views.console import console, line, say
    from harness.run.config import Flags
    from harness.run.doctor import examine

    terminal, failed = console(), set()
    given = Flags(model, worker_model, vlm_model, omni_model, api_base, api_key_env, config)
    for subject, state, text in examine(sandbox, given):
        terminal.print(line((f"{state:8}", _STYLES[state]), (f"{subject:16}", "bold")), end="")
        say(terminal, text)
        failed.update([subject] * (state == "failed"))
    raise typer.Exit(Exit.OK if not failed else Exit.BAD_INPUT if failed == {"models"} else Exit.ERRORED)
