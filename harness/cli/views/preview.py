"""Prints the result of `--dry-run`."""

from pydantic import BaseModel
from rich.console import Console

from harness.base.text import count, money
from harness.cli.views.console import line, note, say
from harness.run.preview import Preview

_MAX_LISTED = 20


def show(terminal: Console, preview: Preview, on_cluster: bool) -> None:
    trials, ceiling = preview.trials, preview.ceiling
    managers = count(len({trial.manager for trial in trials}), "manager")
    scenarios = count(len({(trial.scenario, trial.sample) for trial in trials}), "scenario")
    shape = f"{managers} × {scenarios} × {count(max(trial.epoch for trial in trials), 'epoch')}"
    jobs = preview.jobs or ("as many as the cluster has threads" if on_cluster else 1)
    say(terminal, f"{count(len(trials), 'trial')}: {shape}, {jobs} at a time.", "bold")
    for trial in trials[:_MAX_LISTED]:
        terminal.print(line(f"  {trial.id}  ", (trial.manager, "dim")), soft_wrap=True)
    if len(trials) > _MAX_LISTED:
        say(terminal, f"  and {len(trials) - _MAX_LISTED:,} more; see --json", "dim")
    note(terminal, line(f"Each trial: {_pairs(preview.budget, preview.unused_limits)}"))
    say(terminal, f"The run: {_pairs(preview.run_budget) or 'no budget of its own'}")
    for key, limits in preview.providers.items():
        say(terminal, f"{key}: {_pairs(limits)}")
    unknown = f"unknown in dollars, as there is no price for {', '.join(ceiling.unpriced)}"
    dollars = unknown if ceiling.usd is None else money(ceiling.usd)
    say(terminal, f"Spending ceiling: {dollars}; {ceiling.tokens:,} tokens.", "bold")
    judge = " A judge's calls count only against the run's budget." if preview.has_judge else ""
    say(terminal, f"Calls that are under way can exceed it a little.{judge}", "dim")


def _pairs(limits: BaseModel, unused: tuple[str, ...] = ()) -> str:
    return " ".join(f"{name}={value:,.10g}" for name, value in limits if value and name not in unused)
