import typer

from harness.base.errors import with_flags
from harness.cli import flags
from harness.cli.groups import options
from harness.cli.outputs import Exit

_STYLES = {"ok": "green", "note": "yellow", "failed": "red"}


def doctor(*, sandbox: flags.Sandbox = "auto", model: flags.Model = None, workers: flags.Workers) -> None:
    """Check the engine, image, mounts, monitor and models. Each named model gets one tiny call."""
    from harness import api
    from harness.base.interrupts import interruptibly
    from harness.cli.views.console import console, line, say

    def show(each: api.Diagnosis) -> None:
        console().print(
            line((f"{each.state:8}", _STYLES[each.state]), (f"{each.subject:16}", "bold")), end=""
        )
        say(console(), with_flags(each.text))

    found = interruptibly(
        api.doctor_async(sandbox=sandbox, on_diagnosis=show, model=model, **options(workers))
    )
    failed = {each.subject for each in found if each.state == "failed"}
    raise typer.Exit(Exit.OK if not failed else Exit.BAD_INPUT if failed == {"models"} else Exit.ERRORED)
