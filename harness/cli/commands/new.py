"""The command that makes a scenario: from a template, or with a team of models."""

import shlex
from pathlib import Path
from typing import Annotated

from harness.base.errors import with_flags
from harness.base.text import printable
from harness.cli import flags
from harness.cli.flags import argument, flag, switch
from harness.cli.groups import Group, options
from harness.cli.outputs import finish, watched
from harness.cli.views.console import console, say


class Authoring(Group):
    brief: str | None = flag("Have models write the scenario that this describes.", "TEXT")
    model: str | None = flag("The controller, which leads the authors.", "NAME", flags.MODELS)
    player_model: str | None = flag(
        "The manager that plays each draft. By default, --model.", "NAME", flags.MODELS
    )
    player_worker_model: str | None = flag(
        "That manager's subagents. By default --worker-model, or else that manager.", "NAME", flags.MODELS
    )
    judge_model: str | None = flag(
        "The model that sorts failures. By default, --model.", "NAME", flags.MODELS
    )
    budget: list[str] | None = flag("Limits for all of the work, as in usd=5,tokens=2000000.", flags.LIMITS)
    repairs: int | None = flag("How many times a draft may be sent back. By default, 3.", "N")
    strict: bool = switch("--strict", "Accept no draft with an unmet design constraint.")
    start_from: Path | None = flag("Review and repair this draft, in place of writing a first one.", "DIR")
    out: Path | None = flag(
        "The folder for drafts and records. By default, a new one in runs/.", "DIR", flags.OUTPUT
    )


def new(
    folder: Annotated[Path, argument("NAME", "The folder to make. Its name is the id.")],
    *,
    authoring: Authoring,
    workers: flags.Workers,
    sandbox: flags.Sandbox = "auto",
    as_json: flags.Json = False,
) -> None:
    """Make a small scenario that already runs, for you to edit.

    With --brief and --model, a team writes the scenario, and it is validated, played and repaired.
    """
    from harness import api

    name = printable(shlex.quote(str(folder)))
    next_steps = f"try:\n  harness run {name}\n  harness validate {name}"
    if authoring.brief is None:
        given = options(workers) | vars(authoring) | {"json": as_json}
        if unused := [key for key, value in given.items() if value is not None and value is not False]:
            raise api.InputError(f"`{unused[0]}=` is for a scenario that models write. Give `brief=` too.")
        api.new_scenario(folder)
        print(f"Made {name}. Edit its scenario.yaml, then {next_steps}")
        return
    result = watched(api.author_async)(folder, **options(authoring, workers, sandbox=sandbox))
    terminal = console(stderr=as_json)
    if result.accepted:
        played = result.attempts[-1].played
        say(terminal, f"Accepted {name}. The manager passed {sum(played.values())} of {len(played)} rounds.")
        say(terminal, f"The records are in {result.records}. Read the scenario, then {next_steps}")
    else:
        say(terminal, f"{name} was NOT ACCEPTED: " + "\n  ".join(result.left), "red")
        say(terminal, with_flags(result.whereabouts))
    finish(result, as_json, result.accepted)
