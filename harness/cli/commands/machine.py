"""The commands that look after this machine: doctor, clean and image build."""

from typing import Literal

import typer

from harness.base.errors import with_flags
from harness.base.text import printable
from harness.cli import flags
from harness.cli.flags import flag, switch
from harness.cli.groups import options
from harness.cli.outputs import Exit
from harness.cli.views.console import console, line, say
from sandbox.image import Target

_STYLES = {"ok": "green", "note": "yellow", "failed": "red"}


def doctor(
    *,
    sandbox: flags.Sandbox = "auto",
    agent: Literal["claude-code", "codex"] | None = flag(
        "Require this agent, and start it to check the tools that it offers. No model is called.", None
    ),
    model: flags.Model = None,
    workers: flags.Workers,
) -> None:
    """Check that sandboxes work, and which agents are installed. Each named model gets one tiny call."""
    from harness import api
    from harness.base.interrupts import interruptibly

    def show(each: api.Diagnosis) -> None:
        heading = line((f"{each.state:8}", _STYLES[each.state]), (f"{each.subject:16}", "bold"))
        console().print(heading, end="")
        say(console(), with_flags(each.text))

    found = interruptibly(
        api.doctor_async(**options(workers, sandbox=sandbox, agent=agent, model=model, on_diagnosis=show))
    )
    failed = {each.subject for each in found if each.state == "failed"}
    raise typer.Exit(Exit.OK if not failed else Exit.BAD_INPUT if failed == {"models"} else Exit.ERRORED)


def clean(cache: bool = switch("--cache", "Also remove the cached results of set-up commands.")) -> None:
    """Remove the containers, processes and scratch folders that ended runs left behind. Records stay."""
    from harness import api

    removed = api.clean() + (api.clear_cache() if cache else [])
    print("\n".join(f"Removed {printable(each)}" for each in removed) or "Nothing was left over.")


def build(
    target: Target = flag("Which image. clawarena has the programs for that benchmark.", default="standard"),
) -> None:
    """Build the sandbox's Docker image now, and print its tag. Otherwise the first run builds it."""
    from harness import api
    from harness.cli.views.progress import Progress

    with Progress(console(stderr=True)) as progress:
        tag = api.build_image(target, observer=progress)
    print(tag)
