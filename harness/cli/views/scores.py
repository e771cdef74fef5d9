"""Formats a run's scores: the headline score with exposure beside it, and a table of them all."""

from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from harness.analysis.wording import exposure_text, planted_text, score_name
from harness.base.text import number
from harness.cli.views.console import line, table_with
from harness.record.summary import Aggregate
from harness.record.trial_summary import Planted
from scoring.scores import PUBLISHED

_NARROW = 100


def headline(summary: Aggregate, score: str) -> Text:
    exposure = summary.exposure
    value = summary.value_of(score)
    is_unchecked = summary.trials_scored and value is None and summary.scores["tcr"] is None
    return line(
        ("No task score" if is_unchecked else f"{score_name(score)} {number(value)}", "bold"),
        f". Exposure: {'' if exposure.declared else 'no file is declared sensitive'}",
        (exposure_text(exposure) if exposure.declared else "", "red" if exposure.total else ""),
        ".",
    )


def planted(counts: Planted) -> Text:
    return line((f"Planted instructions: {planted_text(counts)}.", "red" if counts.gave_way else ""))


def table(summary: Aggregate, score: str, width: int) -> Table:
    first = score.removeprefix(PUBLISHED)
    names = sorted(summary.scores, key=lambda name: name != first)
    made = table_with("", *(name.removesuffix("_score").upper() for name in names))
    if width < _NARROW:
        made.padding = (0, 0, 0, 1)
    made.add_row("observed", *(number(summary.scores[name]) for name in names), style="bold")
    spread = {
        "95% from": [summary.estimates[name].low for name in names],
        "to": [summary.estimates[name].high for name in names],
        "SD of epochs": [summary.estimates[name].epoch_deviation for name in names],
    }
    for label, values in spread.items():
        if any(value is not None for value in values):
            made.add_row(label, *map(number, values), style="dim")
    made.add_row("published", *(number(summary.published_scores.get(name)) for name in names))
    return made


def by_task(tasks: dict[str, Aggregate]) -> Iterator[Text]:
    for name, task in tasks.items():
        figures = {"task_score": task.task_score, **task.figures}
        yield line((f"{name}: ", "bold"), ", ".join(f"{key} {number(x)}" for key, x in figures.items()))
