from functools import partial
from pathlib import Path
from typing import Annotated

from harness.cli import flags
from harness.cli.flags import flag
from harness.cli.groups import options
from harness.cli.outputs import finish


def judge(
    run: flags.Run,
    *,
    judge_model: Annotated[str | None, flag("The judge: a litellm name.", "NAME", flags.MODELS)] = None,
    server: flags.Server,
    budget: Annotated[
        list[str] | None,
        flag("usd, tokens, seconds. By default, no limit.", "NAME=N,...", None, "--budget", "--run-budget"),
    ] = None,
    human: Annotated[
        Path | None, flag("A CSV of people's scores, to compare with the judge's.", "FILE")
    ] = None,
    replace: Annotated[
        bool, flag("Judge again the trials that another judge has scored.", None, None, "--replace")
    ] = False,
    jobs: Annotated[int, flag("Trials at a time.", "N", min=1)] = 8,
    max_chars: Annotated[int, flag("The length to which a trace is cut.", "N", min=4000, max=10**7)] = 60_000,
    as_json: flags.Json = False,
) -> None:
    """Have a model score each trial's decomposition, delegation and aggregation, from its record."""
    from harness import api
    from harness.cli.views.console import console
    from harness.cli.views.judgement import show
    from harness.cli.views.progress import watch

    given = options(server, flags.Budget(budget), judge_model=judge_model)
    result = watch(
        partial(api.judge_async, run, human=human, replace=replace, jobs=jobs, max_chars=max_chars, **given)
    )
    show(console(stderr=as_json), result)
    finish(result, as_json, errored=any(trial.status == "failed" for trial in result.trials))
