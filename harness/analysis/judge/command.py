"""Finds what a run still needs judged, has that done, and gathers the results."""

import os
from pathlib import Path

from rich.console import Console

from harness.analysis.judge import human
from harness.analysis.judge.assess import Assessor, Bench
from harness.analysis.judge.result import Judged, Result, mean_scores, means
from harness.base.errors import InputError
from harness.base.interrupts import interruptibly
from harness.base.text import count
from harness.cli.views.console import say
from harness.models import catalog
from harness.models.pool import is_scripted
from harness.record import log, process, run_folder
from harness.record.history import History
from harness.record.process import Process
from harness.record.run_folder import Planned
from harness.run.config import Flags, budget_for, from_flags, read_config


def choose_bench(flags: Flags, jobs: int, length: int) -> Bench | None:
    """Never the judge in the run's own files, which could send a key of yours to a server of theirs."""
    config, name = read_config(flags.config), flags.judge_model
    if name is None and (flags.api_base, flags.api_key_env) != (None, None):
        raise InputError("--api-base and --api-key-env apply to --judge-model, which is not given.")
    if not (spec := config.judge if name is None else from_flags("--judge-model", name, flags)):
        return None
    if is_scripted(spec):
        raise InputError(f"A judge is a real model, and {spec.model} is a script.")
    spec, budget = budget_for(spec, config.run_budget, flags.budget)
    return Bench(spec, config.retry, config.providers, jobs, length, budget)


def judge_run(run: Path, bench: Bench | None, people: Path | None, replace: bool, console: Console) -> Result:
    planned = run_folder.read_manifest(run).trials
    scores = human.read_human(people, {each.id for each in planned}) if people else None
    with run_folder.locked(run):
        folders = {each.id: run_folder.trial_folder(run, each.id) for each in planned}
        if not (scored := {id: folder for id, folder in folders.items() if _is_scored(folder)}):
            raise InputError(f"{run} has no scored trial to judge.")
        kept = _kept(scored)
        judges = sorted({each.judge for each in kept.values()})
        if not bench and (len(kept) < len(scored) or len(judges) > 1 or replace):
            raise InputError(f"{run} needs a judge. Give --judge-model, or --config with a judge in it.")
        judge = bench.spec.model if bench else judges[0]
        if not replace and (others := [name for name in judges if name != judge]):
            raise InputError(
                f"{run} has results from the judge {others[0]}, and two judges' scores cannot be mixed. "
                f"Name that judge, or give --replace to have {judge} judge those trials again."
            )
        missing = {id: folder for id, folder in scored.items() if id not in kept or kept[id].judge != judge}
        errors, spent_usd = _assess(bench, missing, console) if bench and missing else ({}, 0.0)
        kept = {id: each for id, each in _kept(scored).items() if each.judge == judge}

    trials = [_judged(each, kept.get(each.id), errors.get(each.id)) for each in planned]
    judged = [each for each in trials if each.status == "judged"]
    costs = [each.cost_usd for each in kept.values()]
    return Result(
        run=str(run),
        judge=judge,
        trials_judged=len(judged),
        scores=mean_scores(judged),
        means=means(judged),
        cost_usd=None if None in costs else sum(filter(None, costs)),
        spent_usd=spent_usd,
        agreement=human.agreement(scores, kept) if scores else None,
        trials=trials,
    )


def _assess(bench: Bench, trials: dict[str, Path], console: Console) -> tuple[dict[str, str], float | None]:
    catalog.check(bench.spec)
    if closed := [folder for folder in trials.values() if not os.access(folder, os.W_OK)]:
        raise InputError(f"{closed[0]} cannot be written, so the judge's results would be lost.")
    console.print(f"Judging {count(len(trials), 'trial')}.")
    if not (catalog.has_price(bench.spec) or bench.budget.tokens):
        say(console, f"No price is known for {bench.spec.model}. To cap its spending, use --budget tokens=N.")
    assessor = Assessor(bench, trials, console)
    interruptibly(assessor.run())
    return assessor.errors, assessor.spent.cost_usd


def _is_scored(folder: Path) -> bool:
    try:
        history = History(log.read(folder))
    except KeyError:
        raise InputError(f"{folder / log.FILE}: some lines of the record are missing") from None
    return bool(history.ended and history.ended.status == "scored" and history.is_whole)


def _kept(folders: dict[str, Path]) -> dict[str, Process]:
    return {id: found for id, folder in folders.items() if (found := process.read(folder))}


def _judged(planned: Planned, found: Process | None, error: str | None) -> Judged:
    return Judged(
        id=planned.id,
        scenario=planned.scenario,
        manager=planned.manager,
        status="judged" if found else "not_scored" if error is None else "failed",
        error=error,
        **(found.model_dump(exclude={"format", "judge"}) if found else {}),
    )
