"""The commands that play trials and score them: run, resume, score, ask and mcp."""

import sys
from functools import partial
from importlib.util import find_spec
from typing import Annotated

import typer

from harness.base.errors import InputError
from harness.base.text import count, money, printable
from harness.cli import flags
from harness.cli.flags import argument, flag
from harness.cli.groups import options
from harness.cli.outputs import finish, finish_run
from harness.cli.own_flags import OwnWork


def run(
    *,
    scenarios: flags.OptionalScenarios = None,
    model: flags.Models = None,
    workers: flags.Workers,
    judge_model: flags.JudgeModel = None,
    budget: flags.Budget,
    policy: flags.Policy = None,
    experience: flags.Experience,
    sandbox: flags.Sandbox = "auto",
    method: flags.Method,
    samples: flags.Samples,
    plugins: flags.Plugins,
    epochs: flags.Epochs = 1,
    sweep: flags.Sweep,
    dry_run: flags.DryRun = False,
    out: flags.Out = None,
    gates: flags.Gates,
    as_json: flags.Json = False,
    score: flags.Score = None,
    own: OwnWork,
) -> None:
    """Run a manager on scenarios or on your own folder, and score it.

    With no model named, the scenario's scripted reference solution plays, which needs no key.
    """
    from harness import api
    from harness.cli.views import preview
    from harness.cli.views.console import console
    from harness.cli.views.progress import watched

    work = own.own_task(bool(scenarios)) or scenarios or []
    groups = workers, budget, experience, method, samples, plugins, sweep, gates
    given = options(
        *groups, model=model, judge_model=judge_model, policy=policy, sandbox=sandbox, epochs=epochs, out=out
    )
    if dry_run:
        planned = watched(api.preview_async)(work, **given)
        preview.show(console(stderr=as_json), planned, on_cluster=sweep.cluster is not None)
        finish(planned, as_json)
    finish_run(watched(api.run_async)(work, **given), as_json, score)


def resume(
    run: flags.Run,
    sweep: flags.Sweep,
    gates: flags.Gates,
    plugins: flags.Plugins,
    trust_servers: Annotated[
        bool,
        typer.Option("--trust-servers", help="Send keys to the run's servers, though no run of yours has."),
    ] = False,
    as_json: flags.Json = False,
    score: flags.Score = None,
) -> None:
    """Play the trials of a run that are missing, unfinished or errored."""
    from harness import api
    from harness.cli.views.progress import watched

    given = options(sweep, gates, plugins, trust_servers=trust_servers)
    finish_run(watched(api.resume_async)(run, **given), as_json, score)


def score(run: flags.Run, gates: flags.Gates, as_json: flags.Json = False, score: flags.Score = None) -> None:
    """Compute a run's scores again from its record. Gates apply only with --min, --max or --junit."""
    from harness import api

    finish_run(api.load(run, **options(gates)), as_json, score)


def ask(
    question: Annotated[str, argument("QUESTION", "The question, or - to read it from standard input.")],
    *,
    model: flags.Model = None,
    workers: flags.Workers,
    budget: flags.Budget,
    aggregate: flags.Aggregate = 1,
    experience: flags.Experience,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Have a manager and its subagents research a question, and print their report."""
    from harness import api
    from harness.cli.views.console import tell
    from harness.cli.views.progress import watched

    text = sys.stdin.buffer.read().decode(errors="replace") if question == "-" else question
    given = options(workers, budget, experience, model=model, aggregate=aggregate, sandbox=sandbox, out=out)
    answer = watched(api.ask_async)(text, **given)
    subagents, tokens = len(answer.trials[0].subagents), answer.tokens.input + answer.tokens.output
    spent = f"{count(subagents, 'subagent')}, {count(tokens, 'token')}, {money(answer.cost_usd)}"
    tell(f"{spent}. Record: {answer.run}")
    if answer.report and not as_json:
        print(printable(answer.report.replace("\r\n", "\n"), lines=True))
    finish(answer, as_json, answer.is_whole, errored=not answer.trials_scored)


def mcp(
    *,
    scenario: Annotated[str | None, argument("SCENARIO", "A scenario's folder, or a bundled name.")] = None,
    name: Annotated[str | None, flag("The manager's name in the record. By default, the client's.")] = None,
    workers: flags.Workers,
    budget: flags.Budget,
    policy: flags.Policy = None,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    own: OwnWork,
) -> None:
    """Serve a scenario or your own folder over MCP, on stdio, so that any client can be the manager.

    With no --worker-model, the scenario's reference solution plays the subagents.
    """
    if not find_spec("mcp"):
        raise InputError("`harness mcp` needs the MCP SDK: pip install 'least-privilege-harness[mcp]'")
    from harness import api
    from harness.cli.mcp_server.stdio import serve
    from harness.run.external.listing import manager_tools
    from harness.run.options import RunOptions

    work = own.own_task(bool(scenario)) or scenario or ""
    given = options(workers, budget, policy=policy, sandbox=sandbox, out=out)
    tools = manager_tools(work, RunOptions.of(given))
    raise typer.Exit(serve(partial(api.manage, work, **given), tools, name))
