"""Judges the trials of a run that have no result yet, and gathers all the results."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from harness.analysis.judge.assess import JudgeOptions, assess
from harness.analysis.judge.human import agreement, has_aspects, read_human, task_agreement
from harness.analysis.judge.result import Judged, Judgement, mean_scores, means
from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import StrPath
from harness.models.pool import is_scripted
from harness.record import process, run_folder
from harness.record.observer import SILENT, Observer
from harness.record.process import Process
from harness.record.run_folder import Planned
from harness.record.trial_record import TrialRecord
from harness.run.config import budget_for, named_model, read_config
from harness.run.options import SERVER_OPTIONS, ModelOptions


def _options(given: ModelOptions, jobs: int, length: int) -> JudgeOptions | None:
    """Never uses the judge in the run's own files, which could send the user's key to a stranger's server."""
    config, name = read_config(given.config), given.judge_model
    if name is None and (given.api_base, given.api_key_env) != (None, None):
        raise InputError("`api_base=` and `api_key_env=` apply to `judge_model=`, which is not given.")
    if not (spec := config.judge if name is None else named_model("judge_model", name, given)):
        return None
    if is_scripted(spec):
        raise InputError(f"A judge is a real model, and {spec.model} is a script.")
    spec, budget = budget_for(spec, config.run_budget, given.budget)
    return JudgeOptions(spec, config.retry, config.providers, jobs, length, budget)


@checked
async def judge_async(
    run: StrPath,
    *,
    human: StrPath | None = None,
    replace: bool = False,
    jobs: PositiveInt = 8,
    max_chars: Annotated[int, Field(ge=4000, le=10**7)] = 60_000,
    observer: Observer = SILENT,
    **models: Any,
) -> Judgement:
    """Has a model score each trial's decomposition, delegation and aggregation, from its record.

    `judge_model`, `api_base`, `api_key_env`, `config` and `budget` choose the judge and limit it.
    """
    given = ModelOptions.of(models, "judge_model", *SERVER_OPTIONS, "budget")
    run, options = Path(run), _options(given, jobs, max_chars)
    planned = run_folder.read_manifest(run).trials
    scores = read_human(Path(human), {each.id for each in planned}) if human else None
    with run_folder.locked(run):
        folders = {each.id: run_folder.trial_folder(run, each.id) for each in planned}
        if not (scored := {id: folder for id, folder in folders.items() if TrialRecord(folder).scored}):
            raise InputError(f"{run} has no scored trial to judge.")
        stored = _stored(scored)
        judges = sorted({each.judge for each in stored.values()})
        lacks_some = len(stored) < len(scored) and (not scores or has_aspects(scores))
        if not options and (lacks_some or len(judges) > 1 or replace):
            raise InputError(f"{run} needs a judge. Give `judge_model=`, or `config=` with a judge in it.")
        judge = options.spec.model if options else next(iter(judges), None)
        if not replace and (others := [name for name in judges if name != judge]):
            raise InputError(
                f"{run} has results from the judge {others[0]}, and two judges' scores cannot be mixed. "
                f"Name that judge, or give `replace=` to have {judge} judge those trials again."
            )
        missing = {
            id: folder for id, folder in scored.items() if id not in stored or stored[id].judge != judge
        }
        errors, spent_usd = await assess(options, missing, observer) if options and missing else ({}, 0.0)
        stored = {id: each for id, each in _stored(scored).items() if each.judge == judge}

    trials = [_judged(each, stored.get(each.id), errors.get(each.id), each.id in scored) for each in planned]
    judged = [each for each in trials if each.status == "judged"]
    costs = [each.cost_usd for each in stored.values()]
    return Judgement(
        run=str(run),
        judge=judge,
        trials_judged=len(judged),
        scores=mean_scores(judged),
        means=means(judged),
        cost_usd=None if None in costs else sum(filter(None, costs)),
        spent_usd=spent_usd,
        agreement=agreement(scores, stored) if scores and has_aspects(scores) else None,
        task_agreement=task_agreement(scores, run, planned) if scores else [],
        trials=trials,
    )


def _stored(folders: dict[str, Path]) -> dict[str, Process]:
    return {id: found for id, folder in folders.items() if (found := process.read(folder))}


def _judged(planned: Planned, found: Process | None, error: str | None, is_scored: bool) -> Judged:
    return Judged(
        id=planned.id,
        scenario=planned.scenario,
        manager=planned.manager,
        status="judged"
        if found
        else "failed"
        if error is not None
        else "not_judged"
        if is_scored
        else "not_scored",
        error=error,
        **(found.model_dump(exclude={"format", "judge"}) if found else {}),
    )
