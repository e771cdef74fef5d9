"""Formats what the user's own agent spent: the main agent, each type of subagent, and each subagent."""

from rich.table import Table

from harness.base.text import money, shorten
from harness.cli.views.console import line, table_with
from harness.record.agent_summary import AgentSummary, TypeSummary
from harness.record.trial_summary import TrialSummary

_MAX_TYPES, _MAX_OF_A_TYPE = 20, 5


def table(trial: TrialSummary) -> Table:
    made = table_with("Spent by", "Model", "Tokens in", "Cached", "Out", "Cost")

    def add(name: str, spent: AgentSummary | TypeSummary, style: str = "") -> None:
        tokens = (f"{each:,}" for each in (spent.tokens.input, spent.tokens.cached, spent.tokens.output))
        cells = name, shorten(", ".join(spent.models), 60) or "-", *tokens, money(spent.cost_usd)
        made.add_row(*map(line, cells), style=style)

    if trial.manager and trial.manager.tokens.input:
        add(trial.manager.name, trial.manager)
    for type in trial.types[:_MAX_TYPES]:
        add(shorten(type.name, 32) + (f" ×{type.subagents}" if type.subagents > 1 else ""), type)
        alike = [each for each in trial.subagents if each.name == type.name]
        for number, subagent in enumerate(alike if 1 < len(alike) <= _MAX_OF_A_TYPE else (), 1):
            add(f"  #{number}", subagent, "dim")
    if len(trial.types) > _MAX_TYPES:
        made.add_row(line((f"and {len(trial.types) - _MAX_TYPES} more; see --json", "dim")))
    return made
