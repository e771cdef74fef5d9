from functools import partial
from typing import Annotated

from harness.cli import flags
from harness.cli.flags import flag
from harness.cli.groups import options
from harness.cli.outputs import finish

_STYLES = {"ok": "green", "note": "yellow", "unmet": "yellow", "failed": "red"}


def validate(
    scenarios: flags.Scenarios,
    *,
    only: flags.Only = None,
    strict: Annotated[bool, flag("Fail on an unmet design constraint too.", None, None, "--strict")] = False,
    sandbox: flags.Sandbox = "auto",
    model: flags.Model = None,
    workers: flags.Workers,
    budget: flags.Budget,
    as_json: flags.Json = False,
) -> None:
    """Prove by running it that a scenario is sound. With a model, find right answers that it refuses."""
    from harness import api
    from harness.cli.views.console import console, line, say
    from harness.cli.views.progress import watch

    terminal = console(stderr=as_json)

    def show(scenario: api.ValidatedScenario, total: int) -> None:
        verdict = ("valid", "green") if scenario.valid else ("NOT VALID", "red")
        terminal.print(line((scenario.id, "bold"), ": ", verdict))
        for finding in (each for each in scenario.findings if total == 1 or each.state != "ok"):
            terminal.print(line((f"  {finding.state:8}", _STYLES[finding.state]), finding.subject))
            for text in finding.detail.splitlines():
                say(terminal, f"{'':12}{text}", "dim")

    given = options(workers, budget, model=model, only=only or (), strict=strict, sandbox=sandbox)
    result = watch(partial(api.validate_async, scenarios, on_scenario=show, **given))
    finish(result, as_json, result.valid)
