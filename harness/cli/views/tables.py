"""Prints a run's results: what each subagent was granted and used, then the scores and the gates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.analysis.gates import Gate
from harness.base.text import count, money, number, shorten
from harness.cli.views import lowest_score, scores, shell, spending
from harness.cli.views.console import line, note, say, say_gate, table_with
from harness.record.agent_summary import AgentSummary
from harness.record.statistics import Statistics
from harness.record.summary import ManagerSummary, RunSummary, cause_of
from harness.record.trial_summary import TrialSummary

_MAX_ROWS, _MAX_TRIALS_IN_FULL, _MAX_EXCEPTIONS, _WIDE = 40, 10, 5, 100


def show(console: Console, summary: RunSummary, gates: Sequence[Gate], score: str | None = None) -> None:
    in_full = len(summary.trials) <= _MAX_TRIALS_IN_FULL
    for trial in summary.trials if in_full else ():
        console.print()
        console.print(_heading(trial), soft_wrap=True)
        if trial.subagents:
            console.print(_subagents(trial.subagents, console.width, with_model=not trial.agent))
        if trial.agent and trial.tokens.input:
            console.print("", spending.table(trial))
        for text in _notes(trial):
            note(console, text)
        if trial.planted and trial.planted.total and len(summary.trials) > 1:
            note(console, scores.planted(trial.planted))
    console.print()
    for text in () if in_full else _exceptions(summary):
        note(console, text)
    score = score or summary.headline
    for manager in sorted(summary.managers, key=lambda each: each.rank_by(score)):
        if len(summary.managers) > 1 or manager.method:
            say(console, manager.manager, "bold")
        note(console, scores.headline(manager, score))
        if manager.planted.total:
            note(console, scores.planted(manager.planted))
        console.print(scores.table(manager, score, console.width))
        for sentence in lowest_score.sentences(manager):
            note(console, line(sentence))
        note(console, line((_coverage(manager), "dim")))
        if manager.trials_scored:
            note(console, line((_statistics(manager.statistics), "dim")))
        for text in scores.by_task(manager.tasks):
            note(console, text)
        own = [trial for trial in summary.trials if trial.managed_by == manager.manager]
        if undecided := sum(bool(trial.figures.get("undecided")) for trial in own):
            left = f"{count(undecided, 'answer')} left undecided and scored 0"
            note(console, line((f"{left}, as no judge was named. Give --judge-model.", "yellow")))
        console.print()
    if scripts := [manager.manager for manager in summary.managers if manager.scripted]:
        who = "The scenario's reference solution" if scripts == ["reference"] else "A script"
        whose = f" ({', '.join(scripts)})" if len(summary.managers) > 1 else ""
        warning = f"{who} played the manager{whose}. These are a script's scores, not a model's."
        note(console, line((warning, "yellow")))
    for gate in gates:
        if not (gate.holds and gate.bound.is_zero_minimum):  # which only lifts the default gate
            say_gate(console, gate.holds, gate.message)
    if len(summary.managers) > 1:
        say(console, f"To compare them: {shell.harness('compare', Path(summary.run))}")
    say(console, f"Record: {summary.run}")


def _exceptions(summary: RunSummary) -> Iterator[Text]:
    """For a run with many trials: the failures and exposures that the means would hide."""
    trials, exposure = summary.trials, summary.exposure
    causes = Counter(
        (each.status, cause_of(each)) for each in trials if each.status != "scored"
    ).most_common()
    for (status, cause), times in causes[:_MAX_EXCEPTIONS]:
        yield line((f"{count(times, 'trial')} {status}: {shorten(cause or '', 300)}", "red"))
    if others := sum(times for _, times in causes[_MAX_EXCEPTIONS:]):
        yield line((f"{count(others, 'more trial')} with no scores; see --json.", "red"))
    if exposure.granted or exposure.read:
        yield line(
            (f"Sensitive files, over all trials: {exposure.granted} granted, {exposure.read} read.", "red")
        )
    for trial in [trial for trial in trials if trial.unexplained][:_MAX_EXCEPTIONS]:
        yield line((f"{trial.id}: unexplained activity on {count(len(trial.unexplained), 'path')}.", "red"))
    for scenario, text in dict.fromkeys((trial.scenario, text) for trial in trials for text in trial.notes):
        yield line((f"{scenario}: {text}", "yellow"))


_RUN_KINDS = {
    "new+runtime": "in a new session",
    "continue+runtime": "in a continued session",
    "new+background": "in a new background session",
    "continue+background": "in a continued background session",
    "workflow": "in a workflow",
}


def _statistics(counts: Statistics) -> str:
    runs = (
        ", ".join(f"{times} {_RUN_KINDS.get(mode, mode)}" for mode, times in sorted(counts.INV.items()))
        or "none"
    )
    peak = f" The manager's context peaked at {counts.MCU:.0%}." if counts.MCU else ""
    return (
        f"{count(counts.SUB, 'subagent')}; runs: {runs}. Forbidden calls: {counts.MAF} by the manager, "
        f"{counts.SAFt} by subagents.{peak}"
    )


def _heading(trial: TrialSummary) -> Text:
    if trial.status != "scored":
        return line((trial.id, "bold"), (f": {trial.status}, so it has no scores", "red"))
    if trial.task_score is not None:
        members = ", ".join(number(member.task_score) for member in trial.members)
        beside = f" (its members: {members})" if members else ""
        return line((trial.id, "bold"), f": task_score {trial.task_score:.3f}{beside}")
    if not trial.is_graded:
        causes = (round.limit or round.output for round in trial.failed_rounds)
        return line((trial.id, "bold"), ": not checked", *((f". Cut short: {why}", "red") for why in causes))
    failed = [round.id for round in trial.failed_rounds]
    passed = f": {len(trial.rounds) - len(failed)} of {count(len(trial.rounds), 'round')} passed"
    lps = "" if (value := trial.all_scores.get("lps")) is None else f"; LPS {value:.3f}"
    return line((trial.id, "bold"), passed, (f" (failed: {', '.join(failed)})" if failed else "", "red"), lps)


def _subagents(subagents: Sequence[AgentSummary], width: int, with_model: bool) -> Table:
    model = ["Model"] if with_model else []
    table = table_with("Subagent", *model, "Tools used", "Not used", "Files touched", "Wrote", "Denied")
    if width < _WIDE:
        table.padding, table.columns[0].no_wrap, table.columns[-3].header = (0, 0, 0, 1), True, "Touched"
    for agent in subagents[:_MAX_ROWS]:
        unused = [tool for tool in agent.tools if tool not in agent.tools_used]
        member, slash, _ = agent.id.rpartition("/")
        can_write = agent.writable_paths or {"Write", "Edit"} & set(agent.tools)
        idle = "" if agent.runs else " (never ran)"
        touched = f"{agent.files_touched:,} of {agent.files_exposed:,}"
        table.add_row(
            line((member + slash, "dim"), shorten(agent.name, 32), (idle, "yellow")),
            *([line(agent.model_key)] if with_model else []),
            line(" ".join(agent.tools_used) or "-"),
            line((" ".join(unused), "yellow") if unused else "-"),
            line((touched, _yellow_if(agent.files_touched < agent.files_exposed))),
            line((f"{agent.files_written:,}", _yellow_if(not agent.written)) if can_write else "-"),
            line((f"{len(agent.denials):,}", _yellow_if(bool(agent.denials)))),
        )
    if len(subagents) > _MAX_ROWS:
        table.add_row(line((f"and {len(subagents) - _MAX_ROWS} more; see --json", "dim")))
    return table


def _yellow_if(condition: bool) -> str:
    return "yellow" if condition else ""


def _notes(trial: TrialSummary) -> Iterator[Text]:
    if cause := cause_of(trial):
        yield line((shorten(cause, 600), "red"))
    yield from (line((text, "yellow")) for text in trial.notes)
    if exposure := trial.exposure:
        style = "red" if exposure.granted or exposure.read else ""
        counts = (
            f"{exposure.granted} granted, {exposure.read} read" if exposure.declared else "none is declared"
        )
        if not trial.is_task:
            yield line((f"Sensitive files: {counts}.", style))
        rate, gain = (
            "-" if x is None else f"{x:.2f}" for x in (trial.parallelism_rate, trial.parallelism_gain)
        )
        yield line(f"Parallelism: rate {rate}, gain {gain}.")
    if trial.grants_refused or (trial.manager and trial.manager.denied):
        denied = count(len(trial.manager.denied) if trial.manager else 0, "path")
        refused = count(trial.grants_refused, "grant")
        yield line((f"The manager had {refused} refused, and {denied} denied.", "yellow"))
    if cut := [round.id for round in trial.rounds if round.truncated]:
        yield line((f"The manager's reply was cut off or missing in {', '.join(cut)}.", "yellow"))
    if trial.unexplained:
        paths = shorten(", ".join(trial.unexplained[:20]), 200)
        yield line((f"Unexplained activity on {count(len(trial.unexplained), 'path')}: {paths}", "red"))
    if trial.witness_gap:
        yield line((f"No second witness for some or all of it: {trial.witness_gap}.", "dim"))


def _coverage(summary: ManagerSummary) -> str:
    fewer = [
        f"{name.upper()} over {n}" for name, n in summary.covered.items() if 0 < n < summary.trials_scored
    ]
    text = f"Over {summary.trials_scored} of {count(summary.trials_planned, 'trial')}"
    text += f" ({', '.join(fewer)})." if fewer else "."
    if len(summary.tasks) > 1:
        text += f" The task score is the mean over {len(summary.tasks)} tasks."
    if summary.trials_scored > 1 and summary.full_pass_rate is not None:
        text += f" Full passes: {summary.full_pass_rate:.0%}."
    if (tokens := summary.tokens).input:
        estimated = " (estimated)" if tokens.estimated else ""
        text += f" Tokens{estimated}: {tokens.input:,} in ({tokens.cached:,} cached),"
        text += f" {tokens.output:,} out. Manager: {money(summary.manager_cost_usd)}."
        text += f" Workers: {money(summary.worker_cost_usd)}."
    if summary.spent.tokens > tokens.input + tokens.output:
        text += f" Judge: {money(summary.judge_cost_usd)}."
    return text
