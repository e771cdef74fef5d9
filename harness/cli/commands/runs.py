"""The commands that play trials and score them: run, resume, score, ask and mcp."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.base.text import count, money, printable
from harness.cli import flags
from harness.cli.flags import MODELS, SWEEPS, argument, flag, switch
from harness.cli.groups import options
from harness.cli.outputs import finish, finish_run, finish_session, watched
from harness.cli.own_flags import OwnWork
from harness.cli.views.console import console, tell


def run(
    *,
    scenarios: flags.OptionalScenarios = None,
    agent: flags.OwnAgent,
    model: list[str] | None = flag(f"{flags.MANAGER} Repeat to compare.", "NAME", MODELS),
    workers: flags.Workers,
    judge_model: str | None = flag("The model that grades, for tasks that need one.", "NAME", MODELS),
    budget: flags.Budget = None,
    policy: flags.Policy = None,
    grants: flags.Grants = None,
    allow_host: flags.AllowHost = None,
    marks: flags.Marks,
    experience: flags.Experience,
    sandbox: flags.Sandbox = "auto",
    method: flags.Method,
    samples: flags.Samples,
    plugins: flags.Plugins,
    epochs: int = flag("How many times to play each trial.", "N", SWEEPS, default=1),
    sweep: flags.Sweep,
    dry_run: bool = switch(
        "--dry-run", "Only show the trials, their limits and the most they can cost.", SWEEPS
    ),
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

    work = own.own_task(bool(scenarios), bool(agent.agent or agent.agent_command)) or scenarios or []
    given = options(workers, experience, method, samples, plugins, sweep, gates, budget=budget, policy=policy)
    given |= options(marks, model=model, judge_model=judge_model, sandbox=sandbox, epochs=epochs, out=out)
    given |= options(agent, grants=grants, allow_host=allow_host)
    if dry_run:
        planned = watched(api.preview_async)(work, **given)
        preview.show(console(stderr=as_json), planned, on_cluster=sweep.cluster is not None)
        finish(planned, as_json)
    result = watched(api.run_async)(work, **given)
    if isinstance(work, api.OwnTask) and work.task is None and result.trials[0].manager:
        finish_session(result, work.root, as_json, score)
    finish_run(result, as_json, score)


def resume(
    run: flags.Run,
    sweep: flags.Sweep,
    gates: flags.Gates,
    plugins: flags.Plugins,
    trust_servers: bool = switch(
        "--trust-servers", "Use the run's servers, hosts and keys, though no run of yours has."
    ),
    config: Path | None = flag("The run's harness.yaml, if it has Python or MCP tools.", "FILE"),
    as_json: flags.Json = False,
    score: flags.Score = None,
) -> None:
    """Play the trials of a run that are missing, unfinished or errored."""
    from harness import api

    given = options(sweep, gates, plugins, trust_servers=trust_servers, config=config)
    finish_run(watched(api.resume_async)(run, **given), as_json, score)


def score(run: flags.Run, gates: flags.Gates, as_json: flags.Json = False, score: flags.Score = None) -> None:
    """Compute a run's scores again from its record. Gates apply only with --min, --max or --junit."""
    from harness import api
    from harness.cli.views.slow_steps import waiting

    with waiting("Scoring the run"):
        result = api.load(run, **options(gates))
    finish_run(result, as_json, score)


def ask(
    question: Annotated[str, argument("QUESTION", "The question, or - to read it from standard input.")],
    *,
    model: flags.Model = None,
    workers: flags.Workers,
    budget: flags.Budget = None,
    aggregate: flags.Aggregate = 1,
    experience: flags.Experience,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Have a manager and its subagents research a question, and print their report."""
    from harness import api

    text = sys.stdin.buffer.read().decode(errors="replace") if question == "-" else question
    given = options(workers, experience, model=model, budget=budget, aggregate=aggregate, sandbox=sandbox)
    answer = watched(api.ask_async)(text, out=out, **given)
    subagents, tokens = len(answer.trials[0].subagents), answer.tokens.input + answer.tokens.output
    spent = f"{count(subagents, 'subagent')}, {count(tokens, 'token')}, {money(answer.cost_usd)}"
    tell(f"{spent}. Record: {answer.run}")
    if answer.report and not as_json:
        print(printable(answer.report.replace("\r\n", "\n"), lines=True))
    finish(answer, as_json, answer.is_whole, errored=not answer.trials_scored)


def mcp(
    *,
    scenario: Annotated[str | None, argument("SCENARIO", "A scenario's folder, or a bundled name.")] = None,
    name: str | None = flag("The manager's name in the record. By default, the client's."),
    seed: flags.Seed,
    workers: flags.Workers,
    budget: flags.Budget = None,
    policy: flags.Policy = None,
    grants: flags.Grants = None,
    allow_host: flags.AllowHost = None,
    marks: flags.Marks,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    own: OwnWork,
) -> None:
    """Serve a scenario or your own folder over MCP, on stdio, so that any client can be the manager.

    With no --worker-model, the scenario's reference solution plays the subagents.
    """
    from harness.cli.mcp_server.stdio import serve

    work = own.own_task(bool(scenario)) or scenario or ""
    given = options(workers, budget=budget, policy=policy, sandbox=sandbox, out=out)
    raise typer.Exit(serve(work, name, given | options(marks, seed, grants=grants, allow_host=allow_host)))
