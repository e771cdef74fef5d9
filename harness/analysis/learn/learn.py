"""Draws experience from runs, and writes it to a folder."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from harness.analysis.learn import cards, grants, writing
from harness.analysis.learn.examples import Example, load_examples
from harness.analysis.learn.extract import Extraction
from harness.analysis.learn.journal import JOURNAL_FOLDER, open_journal
from harness.analysis.learn.reader import ReaderOptions, TraceReader
from harness.analysis.trials import model_of
from harness.base.arguments import checked
from harness.base.errors import HarnessError, InputError, RunBudgetSpent
from harness.base.files import StrPath, names_in
from harness.base.frozen import Frozen
from harness.base.interrupts import slow_step
from harness.base.text import count
from harness.models import catalog, prices
from harness.models.library import connections
from harness.models.limiter import RunBudget
from harness.models.pool import is_scripted
from harness.record import run_folder
from harness.record.events import MANAGER
from harness.record.observer import SILENT, Observer
from harness.run.config import budget_for, named_model, read_config
from harness.run.experience import files
from harness.run.options import SERVER_OPTIONS, ModelOptions
from harness.spec.experience import KINDS, Item, Kind

_DEFAULT_USD, _DEFAULT_TOKENS = 25, 30_000_000
_DEFAULT_BUDGET = RunBudget(usd=_DEFAULT_USD, tokens=_DEFAULT_TOKENS)
_AGAIN = "Every reply so far is kept. The same command goes on from here."


class Learnt(Frozen):
    out: str
    counts: dict[Kind, int]
    """How many items there are of each kind."""
    skipped: list[str]
    """The questions that got no usable reply. The same call asks them again."""


@checked
async def learn_async(
    run: StrPath | Sequence[StrPath],
    *,
    out: StrPath,
    jobs: Annotated[int, Field(ge=1, le=1000)] = 8,
    context: Annotated[int, Field(ge=500)] = 60_000,
    observer: Observer = SILENT,
    **models: Any,
) -> Learnt:
    """Extracts skills, tricks, model cards and grant lessons from runs, for `run(experience=out)`.

    `model`, `api_base`, `api_key_env`, `config` and `budget` choose the model that reads the traces.
    """
    given = ModelOptions.of(models, "model", *SERVER_OPTIONS, "budget")
    options = await slow_step(partial(options_for, given, jobs, context, observer.say))
    return await learn([Path(name) for name in names_in(run)], Path(out), options, observer)


def options_for(
    flags: ModelOptions, jobs: int, context: int, tell: Callable[[str], None]
) -> ReaderOptions | None:
    """The reader's options, or None if no model is named. harness.yaml may give its address and price."""
    if (name := next(iter(flags.model), None)) is None:
        if flags.is_given:
            raise InputError("Options for a model or its budget were given, but no `model=`.")
        return None
    config = read_config(flags.config)
    described = [config.manager, config.judge, *config.managers.values(), *config.pool.values()]
    known = {spec.model: spec for spec in reversed(described) if spec} | config.pool | config.managers
    given = flags.api_base or flags.api_key_env
    model = known[name] if name in known and not given else named_model("model", name, flags)
    if is_scripted(model):
        raise InputError(
            f"{name} is a script, and cannot read traces. Name a real model, or give no `model=`."
        )
    catalog.check(model)
    model, limits = budget_for(model, RunBudget(), flags.budget)
    budget = _DEFAULT_BUDGET.model_copy(update=limits.model_dump(exclude_unset=True))
    for warning in prices.cap_warnings([model], _DEFAULT_USD, budget.tokens or _DEFAULT_TOKENS):
        tell(warning)
    return ReaderOptions(model, budget, jobs, context, config.retry, config.providers)


async def learn(runs: Sequence[Path], out: Path, options: ReaderOptions | None, observer: Observer) -> Learnt:
    _check_out(out)
    found, unscored = await slow_step(partial(load_examples, runs))
    if not found:
        raise InputError(f"There is no scored trial to learn from in {', '.join(map(str, runs))}.")
    left_out = f" Left out, with no scores: {unscored:,}." if unscored else ""
    observer.say(f"Learning from {count(len(found), 'trial')}.{left_out}")
    if scripted := sum(is_scripted(model_of(example.trial, MANAGER)) for example in found):
        observer.say(f"A script played the manager in {scripted:,} of them, not a model.")
    out.mkdir(parents=True, exist_ok=True)
    with run_folder.locked(out), open_journal(out) as journal:
        if not options and (model := journal.get("about", "model")):
            raise InputError(
                f"{out} was written with `model=` {model}, whose work would be lost without it. "
                "Give `model=`, or another `out=`."
            )
        items, skipped = list(cards.measured(found)), list[str]()
        if options:
            items, skipped = await _extract(found, items, TraceReader(options, journal), observer)
            journal.put("about", "model", options.model.model)
        items = list(writing.named_apart([*items, *grants.lessons(found)]))
        for note in writing.update(out, items, journal):
            observer.say(note)
    kinds = Counter(item.kind for item in items)
    return Learnt(out=str(out), counts={kind: kinds[kind] for kind in KINDS}, skipped=skipped)


async def _extract(
    found: Sequence[Example], measured: Sequence[Item], reader: TraceReader, observer: Observer
) -> tuple[list[Item], list[str]]:
    extraction = Extraction(reader, observer)
    try:
        async with connections():
            items = await extraction.items(found, measured)
    except asyncio.CancelledError:
        observer.say(f"Interrupted. {_AGAIN}")
        raise
    except RunBudgetSpent as spent:
        cause = str(spent).replace("the run's", "The")
        raise HarnessError(f"{cause}. {_AGAIN} Each attempt has its own `budget=`.") from None
    except HarnessError as error:
        raise HarnessError(f"{error} {_AGAIN}") from None
    finally:
        paid = f"Paid for {count(reader.limiter.spending.model_calls, 'call')}: {reader.limiter.spending}"
        observer.say(f"{paid}. Replies used again: {reader.reused:,}.")
    reader.forget_unusable()
    return items, extraction.skipped


def _check_out(out: Path) -> None:
    run_folder.require_writable_folder(out)
    ours = (*KINDS, files.SETTINGS, JOURNAL_FOLDER)
    if any(out.glob("[!.]*")) and not any((out / name).exists() for name in ours):
        raise InputError(f"{out} holds other files, and no experience. Choose another with `out=`.")
