"""Has a team of models write a scenario, and accepts it only if it passes."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, NonNegativeInt

from harness.base.arguments import checked, not_blank
from harness.base.errors import HarnessError, InputError
from harness.base.files import StrPath
from harness.base.interrupts import saving_work, slow_step
from harness.base.text import count
from harness.models import pool
from harness.models.limiter import RateLimiter, RunBudget
from harness.record import faults, run_folder
from harness.record.cost import Spent
from harness.record.observer import SILENT, Observer
from harness.run import caps
from harness.run.author import draft
from harness.run.author.pipeline import Pipeline, Unproven
from harness.run.author.result import Authored
from harness.run.author.standard import Standard
from harness.run.config import configure, one_manager, only_manager
from harness.run.options import WORKER_OPTIONS, GivenPath, ModelOptions
from harness.scenario.host import HostRequirements, ready_host
from harness.scenario.scaffold import id_for_new
from harness.spec.settings import Settings
from sandbox.host import Choice

Given = Annotated[str, BeforeValidator(not_blank)]


@checked
async def author_async(
    path: StrPath,
    *,
    brief: Given,
    player_model: Given | None = None,
    player_worker_model: Given | None = None,
    repairs: NonNegativeInt = 3,
    strict: bool = False,
    start_from: GivenPath | None = None,
    out: GivenPath | None = None,
    sandbox: Choice = "auto",
    observer: Observer = SILENT,
    **models: Any,
) -> Authored:
    """Has a team write the scenario that `brief` describes. It is put at `path` only if it passes.

    The options are the flags of `harness new`. `budget` is for all of the work together.
    """
    target, records = Path(path), run_folder.choose(out).absolute()
    id = id_for_new(target)
    _check_places(target, records, start_from)
    options = ModelOptions.of(models, "model", *WORKER_OPTIONS, "judge_model", "budget")
    controller, player, limiter = await slow_step(
        partial(_models, options, player_model, player_worker_model, observer)
    )
    async with ready_host(HostRequirements(), sandbox, [records], observer.say) as host:
        run_folder.make_private(records)
        pipeline = Pipeline(brief, controller, Standard(id, host, player, strict), limiter, records, observer)
        try:
            with saving_work():
                async with limiter.time_limit():
                    passed = await pipeline.run(repairs, start_from and start_from.resolve())
            stop = None if passed else f"faults remain after {count(repairs, 'repair')}"
            if passed:
                id_for_new(target)  # the name may have been taken meanwhile
                draft.copy(Path(pipeline.attempts[-1].draft), target)
        except asyncio.CancelledError:
            observer.say(f"Interrupted. {_finish(pipeline, target, 'it was interrupted').whereabouts}")
            raise
        except Exception as fault:
            ended = faults.end_event(fault)
            if not (isinstance(fault, Unproven) or ended.status == "unfinished"):
                cause = str(fault if isinstance(fault, InputError) else ended.error)
                raise HarnessError(f"{cause}\n{_finish(pipeline, target, cause).whereabouts}") from None
            stop = limiter.exhausted or str(fault)
    return _finish(pipeline, target, stop)


def _check_places(target: Path, records: Path, start: Path | None) -> None:
    run_folder.require_writable_folder(target)
    if start and not start.is_dir():
        raise InputError(f"`start_from=`: {start} is not a folder.")
    for folder in filter(None, [target, start]):
        if records.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"The records would be inside {folder}. Put them elsewhere with `out=`.")


def _models(
    options: ModelOptions, player_model: str | None, player_worker_model: str | None, observer: Observer
) -> tuple[Settings, Settings, RateLimiter]:
    """The controller's settings, the playing manager's, and the one budget that they share."""

    def managed_by(name: str) -> Settings:
        return one_manager(options.model_copy(update={"model": (name,)}))

    if not (options.model or options.config):
        raise InputError("`brief=` needs a model to write the scenario. Name one with `model=`.")
    manifest = configure(options)
    controller = only_manager(manifest, options)
    player = managed_by(player_model) if player_model else controller
    if player_worker_model:
        workers = {"llm": managed_by(player_worker_model).pool.manager.spec}
        player = player.model_copy(update={"pool": pool.assemble(player.pool.manager.spec, workers)})
    if script := next(filter(pool.is_scripted, [*controller.models(), *player.models()]), None):
        raise InputError(f"{script.model} is a script. Writing a scenario and playing it take real models.")
    for warning in caps.warnings([controller, player]):
        observer.say(warning)
    budget, total = controller.budget, manifest.budget
    shared = RunBudget(
        usd=min(budget.usd, total.usd or budget.usd),
        tokens=min(budget.tokens, total.tokens or budget.tokens),
        seconds=budget.seconds if "seconds" in options.budget else total.seconds,
    )
    return controller, player, RateLimiter(shared, manifest.providers)


def _finish(pipeline: Pipeline, target: Path, stop: str | None) -> Authored:
    """Makes the result, and saves it with the records. `stop` is why no draft was accepted."""
    attempts, spending = pipeline.attempts, pipeline.limiter.spending
    remaining = [f"{each.kind}: {each.text}" for attempt in attempts[-1:] for each in attempt.faults]
    result = Authored(
        accepted=not stop,
        scenario=None if stop else str(target),
        draft=attempts[-1].draft if attempts else None,
        records=str(pipeline.records),
        left=[stop, *(remaining or ["The review of the draft is unfinished."])] if stop else [],
        attempts=attempts,
        spent=Spent(usd=spending.known_usd, tokens=spending.tokens),
    )
    (pipeline.records / "authoring.json").write_text(result.model_dump_json(indent=1) + "\n")
    return result
