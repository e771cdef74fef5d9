"""`--dry-run`: the trials, their limits, and the most that they could spend."""

import json

from harness.base.text import count
from harness.cli.views.console import console, line, money, note, say
from harness.models import catalog
from harness.models.pool import is_scripted, provider_of
from harness.record.run_folder import Manifest, ProviderLimits

_MAX_LISTED = 20


def preview(manifest: Manifest, as_json: bool, on_cluster: bool) -> None:
    terminal, trials = console(stderr=as_json), manifest.trials
    budget = next(iter(manifest.managers.values())).budget
    real = [
        spec for settings in manifest.managers.values() for spec in settings.models() if not is_scripted(spec)
    ]
    unpriced = sorted({spec.model for spec in real if not catalog.has_price(spec)})
    providers = {
        key: manifest.providers.get(key, ProviderLimits()) for key in sorted(set(map(provider_of, real)))
    }
    paying = sum(manifest.managers[trial.manager].paid_teams for trial in trials)
    usd = None if unpriced else min(paying * budget.usd, manifest.budget.usd or float("inf"))
    tokens = int(min(paying * budget.tokens, manifest.budget.tokens or float("inf")))

    cases, epochs = {(trial.scenario, trial.sample) for trial in trials}, max(trial.epoch for trial in trials)
    shape = " × ".join(
        (count(len(manifest.managers), "manager"), count(len(cases), "scenario"), count(epochs, "epoch"))
    )
    jobs = manifest.jobs or ("as many as the cluster has threads" if on_cluster else 1)
    say(terminal, f"{count(len(trials), 'trial')}: {shape}, {jobs} at a time.", "bold")
    for trial in trials[:_MAX_LISTED]:
        terminal.print(line(f"  {trial.id}  ", (trial.manager, "dim")), soft_wrap=True)
    if len(trials) > _MAX_LISTED:
        say(terminal, f"  and {len(trials) - _MAX_LISTED:,} more; see --json", "dim")
    note(terminal, line(f"Each trial: {_pairs(budget.model_dump())}"))
    say(terminal, f"The run: {_pairs(manifest.budget.model_dump()) or 'no budget of its own'}")
    for key, limits in providers.items():
        say(terminal, f"{key}: {_pairs(limits.model_dump())}")
    dollars = (
        f"unknown in dollars, as there is no price for {', '.join(unpriced)}" if usd is None else money(usd)
    )
    say(terminal, f"Spending ceiling: {dollars}; {tokens:,} tokens.", "bold")
    has_judge = any(settings.judge for settings in manifest.managers.values())
    say(
        terminal,
        "Calls that are under way can pass it a little."
        + " A judge's calls count only against the run's budget." * has_judge,
        "dim",
    )
    if as_json:
        listed = [
            trial.model_dump(include={"id", "scenario", "sample", "manager", "epoch"}) for trial in trials
        ]
        limits_json = {
            "jobs": manifest.jobs,
            "budget": budget.model_dump(),
            "run_budget": manifest.budget.model_dump(),
        }
        limits_json["providers"] = {key: each.model_dump() for key, each in providers.items()}
        print(
            json.dumps({"trials": listed, **limits_json, "ceiling": {"usd": usd, "tokens": tokens}}, indent=2)
        )


def _pairs(values: dict[str, float | None]) -> str:
    return " ".join(f"{name}={value:,.10g}" for name, value in values.items() if value)
