"""The commands for finding and testing scenarios: list, validate and schema."""

import json
from typing import Annotated

from harness.cli import flags
from harness.cli.flags import argument, switch
from harness.cli.groups import options
from harness.cli.outputs import finish, watched
from harness.cli.views.console import console, line, say

_STYLES = {"ok": "green", "note": "yellow", "unmet": "yellow", "failed": "red"}


def list_(
    scenarios: Annotated[list[str] | None, argument("[SCENARIO]...", "By default, the bundled ones.")] = None,
    as_json: flags.Json = False,
) -> None:
    """List scenarios, with their rounds, sizes and kinds of file."""
    from harness import api
    from harness.cli.views.listing import as_table

    entries = api.list_scenarios(scenarios or ())
    if as_json:
        print(json.dumps({"scenarios": [entry.model_dump() for entry in entries]}, indent=2))
    else:
        (terminal := console()).print(as_table(entries, terminal.width))


def validate(
    scenarios: flags.Scenarios,
    *,
    only: flags.Only = None,
    strict: bool = switch("--strict", "Fail on an unmet design constraint too."),
    seeds: flags.Seeds,
    allow_host: flags.AllowHost = None,
    sandbox: flags.Sandbox = "auto",
    model: flags.Model = None,
    workers: flags.Workers,
    budget: flags.Budget = None,
    as_json: flags.Json = False,
) -> None:
    """Check that a scenario's reference solution passes, and that wrong answers and doing nothing fail.

    With a model, also look for right answers that the scenario's checks refuse.
    """
    from harness import api

    terminal = console(stderr=as_json)

    def show(scenario: api.ValidatedScenario, total: int) -> None:
        verdict = ("valid", "green") if scenario.valid else ("NOT VALID", "red")
        terminal.print(line((scenario.id, "bold"), ": ", verdict))
        for finding in (each for each in scenario.findings if total == 1 or each.state != "ok"):
            terminal.print(line((f"  {finding.state:8}", _STYLES[finding.state]), finding.subject))
            for text in finding.detail.splitlines():
                say(terminal, f"{'':12}{text}", "dim")

    given = options(workers, seeds, model=model, budget=budget, only=only, strict=strict, sandbox=sandbox)
    result = watched(api.validate_async)(scenarios, on_scenario=show, **given, allow_host=allow_host or ())
    finish(result, as_json, result.valid)


def schema() -> None:
    """Print the JSON Schema of scenario.yaml, for editors."""
    from harness import api

    print(api.scenario_schema(), end="")
