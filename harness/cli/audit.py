from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from harness.cli import flags
from harness.cli.flags import OUTPUT, flag
from harness.cli.groups import options
from harness.cli.outputs import finish


def audit(
    runs: flags.Runs,
    plugins: flags.Plugins,
    verify: Annotated[
        bool, flag("Replay under the minimal grants, with no model.", None, None, "--verify")
    ] = False,
    write_policy: Annotated[Path | None, flag("Save the minimal grants as a policy.", "FILE")] = None,
    baseline: Annotated[
        Path | None, flag("Fail only on access that is new since this policy was written.", "FILE")
    ] = None,
    fail_on: Annotated[
        Literal["low", "medium", "high", "critical"] | None,
        flag("Exit 1 on a finding of this level or above."),
    ] = None,
    scenario: flags.MovedScenarios = None,
    sandbox: flags.Sandbox = "auto",
    as_json: flags.Json = False,
    sarif: Annotated[Path | None, flag("Write the findings as SARIF 2.1.0.", "FILE", OUTPUT)] = None,
    junit: flags.Junit = None,
    markdown: Annotated[
        Path | None, flag("Write a summary, as for $GITHUB_STEP_SUMMARY.", "FILE", OUTPUT)
    ] = None,
) -> None:
    """Show what was granted and never needed, and the least grant that would have done."""
    from harness import api
    from harness.cli.views.audit import show
    from harness.cli.views.console import console
    from harness.cli.views.progress import watch

    files = options(baseline=baseline, write_policy=write_policy, sarif=sarif, junit=junit, markdown=markdown)
    given = options(
        plugins, **files, verify=verify, fail_on=fail_on, scenario=scenario or (), sandbox=sandbox
    )
    result = watch(partial(api.audit_async, runs, **given), stderr=as_json)
    show(console(stderr=as_json), result, write_policy)
    finish(result, as_json, result.passed, result.errored)
