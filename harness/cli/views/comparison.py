"""Prints a comparison as tables."""

from rich.console import Console
from rich.table import Table

from harness.analysis.compare.comparison import Comparison, Difference, Standing
from harness.analysis.wording import exposure_text, gave_way_text, score_name
from harness.base.text import count, money, number
from harness.cli.views.console import line, note, say, table_with
from scoring.estimates import Estimate


def show(console: Console, comparison: Comparison) -> None:
    score = comparison.score
    for table in (*_leaderboard(comparison, console), *_by_task(comparison)):
        console.print(table)
        console.print()
    note(console, line(("Intervals are clustered by scenario. SD is over epochs.", "dim")))
    if score == "task_score" and any(len(each.tasks) > 1 for each in comparison.leaderboard):
        note(console, line(("The task score is the mean over tasks, each of which weighs the same.", "dim")))
    shown, others = comparison.near_and_far()
    if shown:
        say(console, f"\nPaired differences in {score_name(score)}", "bold")
    for pair in shown:
        note(console, line(f"{pair.first} - {pair.second}: ", *_verdict(pair)))
    if others:
        note(console, line(("--json and --csv have every pair.", "dim")))
    for text in comparison.notes:
        note(console, line((text, "yellow")))


def _leaderboard(comparison: Comparison, console: Console) -> list[Table]:
    """One table, or two if it would not fit, since a figure that wraps cannot be read."""
    with_planted = any(each.planted.total for each in comparison.leaderboard)
    rows = [_cells(each, comparison.score, with_planted) for each in comparison.leaderboard]

    def table(*headers: str) -> Table:
        made = table_with("Manager", *headers)
        for column in made.columns[1:]:
            column.no_wrap = True
        for each, row in zip(comparison.leaderboard, rows, strict=True):
            made.add_row(line(each.manager), *(line(row[header]) for header in headers))
        return made

    headers = list(rows[0])
    whole = table(*headers)
    if console.measure(whole, options=console.options.update_width(10_000)).maximum <= console.width:
        return [whole]
    return [table(*headers[:5]), table(*headers[5:])]


def _by_task(comparison: Comparison) -> list[Table]:
    """Each task shows its own score, unless every trial is a task's and another score was asked for."""
    leaderboard = comparison.leaderboard
    score = comparison.score if all(each.headline == "task_score" for each in leaderboard) else "task_score"
    table = table_with("Task", "Manager", score_name(score), "95% interval", "Trials")
    for name in sorted({name for each in leaderboard for name in each.tasks}):
        for place, standing in enumerate(leaderboard):
            cells = ["not run"]
            if task := standing.tasks.get(name):
                trials = f"{task.trials_scored} of {task.trials_planned}"
                cells = [number(task.value_of(score)), _interval(task.estimates.get(score)), trials]
            table.add_row(line("" if place else name), line(standing.manager), *map(line, cells))
    return [table] if table.rows else []


def _cells(standing: Standing, score: str, with_planted: bool) -> dict[str, str]:
    main = standing.estimates.get(score)
    beside = [name for name in ("tcr", "wpp") if name != score]
    return {
        score_name(score): number(standing.value_of(score)),
        "95% interval": _interval(main),
        "SD": number(main.epoch_deviation if main else None),
        "Trials": _trials(standing, score),
        "Exposure": exposure_text(standing.exposure),
        **({"Gave\nway": gave_way_text(standing.planted)} if with_planted else {}),
        **{name.upper(): number(standing.scores.get(name)) for name in beside},
        "Full\npass": number(standing.full_pass_rate),
        "Manager\ncost": money(standing.manager_cost_usd).removeprefix("cost "),
        "Worker\ncost": money(standing.worker_cost_usd).removeprefix("cost "),
    }


def _trials(standing: Standing, score: str) -> str:
    behind, is_unchecked = standing.trials_behind(score)
    return f"{behind} of {standing.trials_planned}{', not checked' if is_unchecked else ''}"


def _interval(found: Estimate | None) -> str:
    return "-" if not found or found.low is None else f"{found.low:.3f} to {found.high:.3f}"


def _verdict(difference: Difference) -> list[tuple[str, str]]:
    found, caveats = difference.estimate, [(f"; {text}", "yellow") for text in difference.caveats]
    if found.value is None:
        return [(difference.reading, "dim"), *caveats]
    spread = "no interval" if found.low is None else _interval(found)
    size = f"{found.value:+.3f} ({spread}) over {count(found.clusters, 'scenario')}, "
    style = "yellow" if difference.withheld else "dim" if difference.within_noise else "green"
    return [(size, ""), (difference.reading, style), *caveats]
