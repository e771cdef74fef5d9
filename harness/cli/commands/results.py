"""The commands that explain and compare finished runs: show, compare, report and judge."""

from pathlib import Path
from typing import Annotated

from harness.base.text import printable
from harness.cli import flags
from harness.cli.flags import OUTPUT, argument, flag, switch
from harness.cli.groups import options
from harness.cli.outputs import finish, watched
from harness.cli.views.console import console


def show(
    run: flags.Run,
    trial: Annotated[str | None, argument("[TRIAL]", "A trial's id. By default, every trial.")] = None,
    round: str | None = flag("Show this round, passed or not, with every call.", "ID"),
    agent: str | None = flag("Show the transcript of this subagent, or of manager.", "NAME"),
) -> None:
    """Show why rounds failed: the prompt, who did what, denials, the reply and the check's output."""
    from harness.cli.views import story

    story.show(console(), run, trial, round, agent)


def compare(
    runs: flags.Runs,
    score: flags.Score = None,
    as_json: flags.Json = False,
    csv: Path | None = flag("Write every figure as CSV.", "FILE", OUTPUT),
) -> None:
    """Rank the managers of some runs, and say which differences are within noise."""
    from harness import api
    from harness.cli.views.comparison import show
    from harness.cli.views.slow_steps import waiting

    with waiting("Comparing the runs"):
        result = api.compare(runs, score=score, csv=csv)
    show(console(stderr=as_json), result)
    finish(result, as_json)


def report(
    runs: flags.Runs,
    out: Path = flag("The HTML file to write.", "FILE", default=...),
    score: flags.Score = None,
) -> None:
    """Write one HTML file with the runs' scores, charts and trials. It needs no network."""
    from harness import api
    from harness.cli.views.slow_steps import waiting

    with waiting("Writing the report"):
        api.report(runs, out=out, score=score)
    print(printable(f"Report: {out}"))


def judge(
    run: flags.Run,
    *,
    judge_model: str | None = flag("The judge, by its litellm name.", "NAME", flags.MODELS),
    server: flags.Server,
    budget: list[str] | None = flag(
        "Limits on usd, tokens and seconds. By default, none.", flags.LIMITS, None, "--budget", "--run-budget"
    ),
    human: Path | None = flag("A CSV of people's scores, to compare with the judge's.", "FILE"),
    replace: bool = switch("--replace", "Judge again the trials that another judge has scored."),
    jobs: int = flag("How many trials to judge at a time.", "N", default=8),
    max_chars: int = flag("Cut each trace to this many characters, 4000 or more.", "N", default=60_000),
    as_json: flags.Json = False,
) -> None:
    """Have a model score how each trial's manager split up the work, delegated it and merged the results."""
    from harness import api
    from harness.cli.views.judgement import show

    given = options(server, judge_model=judge_model, budget=budget, jobs=jobs, max_chars=max_chars)
    result = watched(api.judge_async)(run, human=human, replace=replace, **given)
    show(console(stderr=as_json), result)
    finish(result, as_json, errored=any(trial.status == "failed" for trial in result.trials))
