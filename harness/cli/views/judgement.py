"""Prints a judge's scores as tables."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from harness.analysis.judge.human import TaskAgreement
from harness.analysis.judge.result import Judgement
from harness.base.text import count, money
from harness.cli.views.console import line, say, table_with
from harness.record.process import ASPECTS, Aspect

_MAX_TRIALS_IN_FULL = 10


def show(console: Console, result: Judgement) -> None:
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
    if result.task_agreement:
        _show_tasks(console, result.task_agreement)
    if not result.judge:
        return
    say(
        console,
        f"{result.judge} has judged {len(judged)} of {count(len(result.trials), 'trial')} "
        f"({money(result.cost_usd)}; this call: {money(result.spent_usd)}).",
    )
    if unscored := sum(trial.status == "not_scored" for trial in result.trials):
        say(console, f"{count(unscored, 'trial')} with no scores cannot be judged.", "yellow")
    if failed := sum(trial.status == "failed" for trial in result.trials):
        say(console, f"The judge failed on {count(failed, 'trial')}. The same command tries again.", "red")


def _show_tasks(console: Console, found: Sequence[TaskAgreement]) -> None:
    rows = [(each.task, each.score, each.n, each.pearson, each.spearman) for each in found]
    console.print(_table(("task", "against human scores", "n", "Pearson", "Spearman"), rows))
    if judges := sorted({each.judge for each in found if each.judge}):
        say(console, f"The task scores are those that {', '.join(judges)} gave in the run.")
    for each in found:
        if each.left_out:
            trials = count(each.left_out, "trial")
            say(console, f"{each.task}: left out {trials} with no {each.score} from a judge.", "yellow")


def _table(headings: Sequence[str], rows: Sequence[Sequence[str | float | None]]) -> Table:
    table = table_with(*headings)
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else "-" if cell is None else cell for cell in row)
        table.add_row(*(line(str(cell)) for cell in cells))
    return table
