"""`harness learn`, from runs' folders to an exit code."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from harness.analysis.gates import Exit
from harness.analysis.learn import cards, grants, journal, writing
from harness.analysis.learn.extract import Extraction
from harness.analysis.learn.journal import Journal
from harness.analysis.learn.reader import REPLIES, Options, Reader
from harness.analysis.learn.study import Study, studies
from harness.analysis.trials import model_of
from harness.base.errors import HarnessError, InputError, RunBudgetSpent
from harness.base.interrupts import interruptibly
from harness.base.text import count, printable
from harness.cli.views.console import console, money, tell
from harness.cli.views.stages import Stages
from harness.models import catalog, prices, provider
from harness.models.pool import is_scripted
from harness.record import run_folder
from harness.record.events import MANAGER
from harness.record.run_folder import RunBudget
from harness.run.config import Flags, budget_for, from_flags, read_config
from harness.run.experience import files
from harness.spec.experience import KINDS, NOUNS, Item

_DEFAULT_USD, _DEFAULT_TOKENS = 25, 30_000_000
_DEFAULT_BUDGET = RunBudget(usd=_DEFAULT_USD, tokens=_DEFAULT_TOKENS)
_AGAIN = "Every reply so far is kept. The same command goes on from here."


def options_for(flags: Flags, jobs: int, context: int) -> Options | None:
    """None if no model is named. One that harness.yaml describes has its address and price from there."""
    if not isinstance(name := flags.model, str):
        if flags != Flags():
            raise InputError("The flags for a model and its budget were given, and no --model.")
        return None
    config = read_config(flags.config)
    described = [
        *filter(None, [config.manager, config.judge]),
        *config.managers.values(),
        *config.pool.values(),
    ]
    known = {spec.model: spec for spec in reversed(described)} | config.pool | config.managers
    given = flags.api_base or flags.api_key_env
    model = known[name] if name in known and not given else from_flags("--model", name, flags)
    if is_scripted(model):
        raise InputError(
            f"{name} is a script, and cannot read traces. Name a real model, or give no --model."
        )
    catalog.check(model)
    model, limits = budget_for(model, RunBudget(), flags.budget)
    budget = _DEFAULT_BUDGET.model_copy(update=limits.model_dump(exclude_unset=True))
    for warning in prices.cap_warnings([model], _DEFAULT_USD, budget.tokens or _DEFAULT_TOKENS):
        tell(warning)
    return Options(model, budget, jobs, context, config.retry, config.providers)


def learn(runs: Sequence[Path], out: Path, options: Options | None) -> Exit:
    _check_out(out)
    found, unscored = studies(runs)
    if not found:
        raise InputError(f"There is no scored trial to learn from in {', '.join(map(str, runs))}.")
    tell(
        f"Learning from {count(len(found), 'trial')}."
        + f" Left out, with no scores: {unscored:,}." * bool(unscored)
    )
    if scripted := sum(is_scripted(model_of(study.trial.evidence, MANAGER)) for study in found):
        tell(f"A script played the manager in {scripted:,} of them, not a model.")
    out.mkdir(parents=True, exist_ok=True)
    with run_folder.locked(out), journal.opened(out) as book:
        if not options and (model := book.get("about", "model")):
            raise InputError(
                f"{out} was written with --model {model}, whose work would be lost without it. "
                "Give --model, or another --out."
            )
        items, skipped = list(cards.measured(found)), list[str]()
        if options:
            items, skipped = _extract(found, items, options, book)
            book.put("about", "model", options.model.model)
        items = list(writing.named_apart([*items, *grants.lessons(found)]))
        for note in writing.update(out, items, book):
            tell(note)
    kinds = Counter(item.kind for item in items)
    print(printable(f"Learnt {', '.join(count(kinds[kind], NOUNS[kind]) for kind in KINDS)}, in {out}"))
    if not options:
        print("With no --model, there are only grant lessons and the measured figures of model cards.")
    for text in skipped[:10]:
        tell(f"Skipped {text}")
    if skipped:
        tell(f"{count(len(skipped), 'question')} got no usable reply. The same command asks those again.")
    return Exit.ERRORED if skipped else Exit.OK


def _extract(
    found: Sequence[Study], measured: Sequence[Item], options: Options, book: Journal
) -> tuple[list[Item], list[str]]:
    reader = Reader(options, book)
    stages = Stages(console(stderr=True), reader.purse)
    extraction = Extraction(reader, stages)

    async def work() -> list[Item]:
        try:
            return await extraction.items(found, measured)
        finally:
            await provider.close_connections()

    try:
        with stages.shown():
            items = interruptibly(work())
    except KeyboardInterrupt:
        tell(f"Interrupted. {_AGAIN}")
        raise
    except RunBudgetSpent as spent:
        cause = str(spent).replace("the run's", "The")
        raise HarnessError(f"{cause}. {_AGAIN} Each attempt has its own --budget.") from None
    except HarnessError as error:
        raise HarnessError(f"{error} {_AGAIN}") from None
    finally:
        purse = reader.purse
        tell(
            f"Paid for {count(reader.paid, 'call')}: {count(purse.tokens, 'token')}, "
            f"{money(None if purse.has_unpriced else purse.usd)}. Replies used again: {reader.reused:,}."
        )
    for key in reader.failed_keys:
        book.forget(REPLIES, key)
    return items, extraction.skipped


def _check_out(out: Path) -> None:
    existing = next(path for path in (out, *out.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{existing} is not a folder that can be written. Choose another with --out.")
    ours = (*KINDS, files.SETTINGS, journal.FOLDER)
    if any(out.glob("[!.]*")) and not any((out / name).exists() for name in ours):
        raise InputError(f"{out} holds other files, and no experience. Choose another with --out.")
