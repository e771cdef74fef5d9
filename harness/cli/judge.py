from pathlib import Path
from typing import Annotated

import typer

from harness.cli import flags


def judge(
    run: flags.Run,
    judge_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The judge: a litellm name.", rich_help_panel="Models")
    ] = None,
    api_base: flags.ApiBase = None,
    api_key_env: flags.ApiKeyEnv = None,
    config: flags.Config = None,
    budget: Annotated[
        list[str] | None,
        typer.Option(
            "--budget",
            "--run-budget",
            metavar="NAME=N,...",
            help="usd, tokens, seconds. By default, no limit.",
        ),
    ] = None,
    human: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A CSV of people's scores, to compare with the judge's."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Judge again the trials that another judge has scored.")
    ] = False,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Trials at a time.")] = 8,
    max_chars: Annotated[
        int, typer.Option(min=4000, max=10**7, metavar="N", help="The length to which a trace is cut.")
    ] = 60_000,
    as_json: flags.Json = False,
) -> None:
    """Have a model score each trial's decomposition, delegation and aggregation, from its record."""
    import json

    from harness.analysis.gates import Exit
    from harness.analysis.judge.command import choose_bench, judge_run
    from harness.analysis.judge.result import show
    from harness.cli.views.console import console
    from harness.run.config import Flags

    given = Flags(
        judge_model=judge_model,
        api_base=api_base,
        api_key_env=api_key_env,
        config=config,
        budget=budget or [],
    )
    result = judge_run(run, choose_bench(given, jobs, max_chars), human, replace, console(stderr=True))
    show(console(stderr=as_json), result)
    if as_json:
        print(json.dumps(result.model_dump(), indent=1))
    if any(trial.status == "failed" for trial in result.trials):
        raise typer.Exit(Exit.ERRORED)
