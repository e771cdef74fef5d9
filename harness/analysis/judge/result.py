"""What `harness judge` reports, as JSON or as tables."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from rich import box
from rich.console import Console
from rich.table import Table

from harness.analysis.judge.human import Agreement
from harness.base.frozen import Frozen
from harness.base.text import count
from harness.cli.views.console import line, money, say
from harness.record.process import ASPECTS, Aspect

_MAX_TRIALS_IN_FULL = 10


class Judged(Frozen):
    id: str
    scenario: str
    manager: str
    status: Literal["judged", "failed", "not_scored"]
    error: str | None = None
    decomposition: Aspect | None = None
    delegation: Aspect | None = None
    aggregation: Aspect | None = None
    cost_usd: float | None = None


class Means(Frozen):
    manager: str
    scenario: str
    n: int
    scores: dict[str, float | None]


class Result(Frozen):
    run: str
    judge: str
    trials_judged: int
    scores: dict[str, float | None]
    means: list[Means]
    cost_usd: float | None
    """Of the results that are kept, whichever call made them."""
    spent_usd: float | None
    """By this call, on failures too."""
    agreement: dict[str, Agreement] | None
    trials: list[Judged]


def mean_scores(trials: Sequence[Judged]) -> dict[str, float | None]:
    return {name: fmean(getattr(each, name).score for each in trials) if trials else None for name in ASPECTS}


def means(trials: Sequence[Judged]) -> list[Means]:
    groups: dict[tuple[str, str], list[Judged]] = {}
    for trial in trials:
        groups.setdefault((trial.manager, trial.scenario), []).append(trial)
    return [
        Means(manager=manager, scenario=scenario, n=len(group), scores=mean_scores(group))
        for (manager, scenario), group in sorted(groups.items())
    ]


def show(console: Console, result: Result) -> None:
    judged = [trial for trial in result.trials if trial.status == "judged"]
    for trial in judged if len(judged) <= _MAX_TRIALS_IN_FULL else ():
        say(console, trial.id, "bold")
        for name in ASPECTS:
            aspect: Aspect = getattr(trial, name)
            console.print(line(f"  {name} {aspect.score:.1f}: ", (" ".join(aspect.reason.split()), "dim")))
    if result.means:
        rows = [(each.manager, each.scenario, each.n, *each.scores.values()) for each in result.means]
        console.print(_table(("manager", "scenario", "n", *ASPECTS), rows))
    if result.agreement:
        pairs = [(name, each.n, each.pearson, each.spearman) for name, each in result.agreement.items()]
        console.print(_table(("against human scores", "n", "Pearson", "Spearman"), pairs))
    say(
        console,
        f"{result.judge} has judged {len(judged)} of {count(len(result.trials), 'trial')} "
        f"({money(result.cost_usd)}; this call: {money(result.spent_usd)}).",
    )
    if unscored := sum(trial.status == "not_scored" for trial in result.trials):
        say(console, f"{count(unscored, 'trial')} with no scores cannot be judged.", "yellow")
    if failed := sum(trial.status == "failed" for trial in result.trials):
        say(console, f"The judge failed on {count(failed, 'trial')}. The same command tries again.", "red")


def _table(headings: Sequence[str], rows: Sequence[Sequence[str | float | None]]) -> Table:
    table = Table(*headings, box=box.SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        cells = (
            "-" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row
        )
        table.add_row(*map(line, cells))
    return table
