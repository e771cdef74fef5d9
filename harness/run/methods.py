"""Applies a style, Aggr@k or a baseline to a manager's settings."""

from pathlib import Path
from statistics import fmean

from harness.base.errors import InputError
from harness.models import catalog, pool
from harness.models.pool import ModelRole, Pool, is_scripted
from harness.models.spec import ModelSpec, Price
from harness.record.summary import summarise
from harness.run.options import RunOptions
from harness.spec.settings import ALONE, Baseline, Match, Settings

DEFAULT_N = 4


def check_method(options: RunOptions) -> None:
    name = options.baseline
    if name and options.aggregate > 1:
        raise InputError("`aggregate=` and `baseline=` cannot be combined. Make a run of each, and compare.")
    if name in ALONE and options.style:
        raise InputError(f"`baseline=` {name} has no subagents, so it takes no `style=`.")
    if options.n is not None and name != "best-of-n":
        raise InputError("`n=` is for `baseline=` best-of-n.")
    if options.match_cost and name != "revise":
        raise InputError("`match_cost=` is for `baseline=` revise.")
    if name == "revise" and not options.match_cost:
        raise InputError("`baseline=` revise needs `match_cost=` RUN, the run whose mean cost it spends.")


def with_method(options: RunOptions, settings: Settings) -> Settings:
    name, models, budget = options.baseline, settings.pool, settings.budget
    if name in ALONE:
        workers = _voters(models) if name == "vote" else models.workers
        models = Pool(manager=_alone(models.manager.spec), workers=workers)
    if name == "serial":  # a subagent holds a sandbox's slot for as long as it runs
        budget = budget.model_copy(update={"sandboxes": 1})
    baseline = name and Baseline(
        name=name,
        n=(options.n or DEFAULT_N) if name == "best-of-n" else 1,
        match=_match(options.match_cost, settings) if options.match_cost else None,
    )
    changes = {
        "style": options.style,
        "grants": options.grants,
        "aggregate": options.aggregate,
        "baseline": baseline,
    }
    return settings.model_copy(update=changes | {"pool": models, "budget": budget})


def _alone(spec: ModelSpec) -> ModelRole:
    """An agent with no subagents. It is given every kind of media that its model can take."""
    return pool.assemble(spec, {}).workers["omni"]


def _voters(models: Pool) -> dict[str, ModelRole]:
    """One voter for each distinct model of the pool, even if several keys name it."""
    keys: dict[str, str] = {}
    for key, role in models.workers.items():
        keys.setdefault(role.spec.model_dump_json(include={"model", "api_base", "params"}), key)
    if len(keys) < 2:
        raise InputError(
            "Voting gives each model of the pool a vote, and the pool has only one. Name more under "
            "pool in harness.yaml, or use `baseline=` best-of-n."
        )
    return {key: _alone(models.workers[key].spec) for key in keys.values()}


def _match(run: Path, settings: Settings) -> Match:
    """What a trial of `run` spent on average: in dollars if they can be compared, or else in tokens."""
    spec, summary = settings.pool.manager.spec, summarise(run)
    if is_scripted(spec):
        raise InputError(f"`baseline=` revise needs a real model, as {spec.model} spends nothing.")
    if len(summary.managers) > 1:
        raise InputError(f"`match_cost=`: {run} has several managers, so it has no one mean cost.")
    if not (trials := [trial for trial in summary.trials if trial.status == "scored"]):
        raise InputError(f"`match_cost=`: {run} has no scored trial.")
    costs = [trial.cost_usd for trial in trials]
    usd = fmean(cost or 0 for cost in costs)
    is_free = isinstance(spec.price, Price) and not (spec.price.input or spec.price.output)
    why_tokens = None
    if None in costs:
        why_tokens = "its cost is unknown"
    elif not usd:
        why_tokens = "it cost nothing"
    elif is_free or not catalog.has_price(spec):
        why_tokens = f"{spec.model} has no price"
    amount = fmean(trial.tokens.input + trial.tokens.output for trial in trials) if why_tokens else usd
    match = Match(run=str(run), unit="tokens" if why_tokens else "usd", amount=amount, why_tokens=why_tokens)
    if not amount:
        raise InputError(f"`match_cost=`: {run} spent nothing, so there is nothing to match.")
    if amount > getattr(settings.budget, match.unit):
        raise InputError(
            f"`match_cost=`: {run} spent {match} a trial, which is over a trial's budget here. "
            f"Raise it with `budget=` {match.unit}=N."
        )
    return match
