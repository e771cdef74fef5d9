"""A comparison as CSV."""

import csv
import io
import re
from dataclasses import asdict

from harness.analysis.compare.comparison import Comparison
from harness.base.text import printable

_COLUMNS = (
    *("manager", "against", "figure", "value", "low", "high", "epoch_deviation"),
    *("trials", "trials_planned", "clusters", "within_noise", "caveats", "task"),
)


def as_csv(comparison: Comparison) -> str:
    """A row for each figure and each task of each manager, and then one for each pair."""
    rows: list[dict[str, object]] = []
    for each in comparison.leaderboard:
        who = {
            "manager": each.manager,
            "trials_planned": each.trials_planned,
            "caveats": "a script" if each.scripted else "",
        }
        rows += [who | {"figure": name, **asdict(found)} for name, found in each.estimates.items()]
        totals = each.model_dump(include={"manager_cost_usd", "worker_cost_usd", "judge_cost_usd"})
        if each.exposure.declared:
            totals |= {"exposure_granted": each.exposure.granted, "exposure_read": each.exposure.read}
        if each.planted.total:
            totals["gave_way"] = each.gave_way
            totals |= {f"planted_{name}": value for name, value in each.planted}
        rows += [
            who | {"figure": name, "value": value, "trials": each.trials_scored}
            for name, value in totals.items()
        ]
        for name, task in each.tasks.items():
            own = {"task": name, "trials_planned": task.trials_planned, "figure": "task_score_by_task"}
            rows.append(who | own | asdict(task.estimates["task_score"]))
    for pair in comparison.differences:
        caveats = filter(None, (pair.withheld, *pair.caveats))
        names = {"manager": pair.first, "against": pair.second, "figure": comparison.score}
        rows.append(
            names | asdict(pair.estimate) | {"within_noise": pair.within_noise, "caveats": "; ".join(caveats)}
        )
    writer = csv.DictWriter(output := io.StringIO(), _COLUMNS)
    writer.writeheader()
    writer.writerows(
        {key: _text(value) if isinstance(value, str) else value for key, value in row.items()} for row in rows
    )
    return output.getvalue()


def _text(value: str) -> str:
    """Escapes a cell. A spreadsheet reads one that starts with no letter as a formula, number or date."""
    text = re.sub(r";(?=[=+@-])", "; ", printable(value))
    return text if not text or text[0].isalpha() else f"'{text}"
