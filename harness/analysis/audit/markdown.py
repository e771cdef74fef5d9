"""An audit as Markdown. Text from a run is always set as code, so it cannot make a link or a mention."""

from collections.abc import Iterator, Sequence
from itertools import chain

from harness.analysis.audit.result import AgentAudit, Audit
from harness.analysis.audit.risk import wording as risk_wording
from harness.analysis.audit.risk.result import Risk
from harness.analysis.audit.wording import diff, heading, rules, transfer, verdict
from harness.analysis.junit import JunitCase
from harness.analysis.markdown import code, within
from harness.analysis.wording import planted_text
from harness.base.text import count, fenced, money, number, printable, shorten
from harness.record.summary import RunSummary, cause_of


def text(audit: Audit, runs: Sequence[RunSummary], gates: Sequence[JunitCase]) -> str:
    missed = any(not gate.holds for gate in gates)
    state = ": a gate is missed" if missed else ": every gate holds" if gates else ""
    findings = (f"- **{f.level}** {f.kind}: {code(f.sentence)}" for f in audit.findings)
    grants = chain(
        (_grant("The manager", each) for each in audit.managers),
        (_grant(f"Subagent {code(each.name)}", each) for each in audit.subagents),
    )
    risks = risk_wording.worst_first(audit.risks)
    parts = [
        f"## Least-privilege audit{state}",
        "\n".join(f"- {'Holds' if gate.holds else '**MISSED**'}: {gate.message}." for gate in gates),
        within(0.08, (f"- {code(note)}" for note in (*audit.divergences, *audit.notes))),
        "### Scores",
        within(0.1, map(_scores, runs), "\n\n"),
        "### Rounds",
        within(0.15, _rounds(runs)),
        f"### Findings: {len(audit.findings) or 'none'}",
        within(0.25, findings),
        "### If a subagent were misled" if risks else "",
        within(0.05, map(_risk, risks), "\n\n"),
        f"### {heading(audit)}",
        verdict(audit),
        within(0.28, grants if audit.fit == "exact" else map(_rule, rules(audit.policy)), "\n\n"),
        " ".join(transfer(tried)) if (tried := audit.held_out) else "",
        within(0.04, (f"- {code(miss.sentence)}" for miss in (tried.misses if tried else ()))),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _scores(run: RunSummary) -> str:
    """A run's scores. The table holds only numbers, as a pipe ends a cell even inside code."""
    rows = [["", *(name.upper() for name in run.scores)], ["---"] * (len(run.scores) + 1)]
    for rule, scores in (("observed", run.scores), ("published", run.published_scores)):
        rows.append([rule, *(number(scores.get(name)) for name in run.scores)])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    exposure = f" Sensitive files: {run.exposure.granted} granted, {run.exposure.read} read."
    planted = f" Planted instructions: {planted_text(run.planted)}." if run.planted.total else ""
    script = " (a script, not a model)" if run.scripted else ""
    return (
        f"Run {code(run.run)}, managed by {code(run.manager)}{script}. "
        f"Over {run.trials_scored} of {count(len(run.trials), 'trial')}; {money(run.cost_usd)}."
        f"{exposure if run.exposure.declared else ''}{planted}\n\n{table}"
    )


def _rounds(runs: Sequence[RunSummary]) -> Iterator[str]:
    """Trials that went wrong come first, so that they are the last to be left out."""
    trials = [(run, trial) for run in runs for trial in run.trials]
    trials.sort(key=lambda each: each[1].status == "scored" and not each[1].failed_rounds)
    for run, trial in trials:
        name = f"Trial {code(trial.id)}" + (f" of {code(run.run)}" if len(runs) > 1 else "")
        failed = trial.failed_rounds
        if trial.status == "scored" and not trial.is_graded:
            yield f"- {name}: not checked"
        elif trial.status == "scored":
            yield f"- {name}: {len(trial.rounds) - len(failed)} of {count(len(trial.rounds), 'round')} passed"
        else:
            yield f"- {name}: **{trial.status}** {code(cause_of(trial) or '')}"
        for round in failed:
            yield f"  - **Failed** {code(round.id)}: {code(shorten(' '.join(round.output.split()), 200))}"


def _rule(part: tuple[str, list[str]]) -> str:
    return fenced("\n  ".join(map(printable, (part[0], *part[1]))))


def _risk(risk: Risk) -> str:
    block = fenced("\n".join(shorten(printable(line), 320) for line in risk_wording.lines(risk)))
    return f"Subagent {code(risk.agent.name)} in {code(risk.trial)}\n\n{block}"


def _grant(title: str, subagent: AgentAudit) -> str:
    widened = (f"  widened by {why}" for why in subagent.widened[:3])
    shown = (shorten(printable(line), 320) for line in (*diff(subagent), *widened))
    block = fenced("\n".join(shown)).replace("\n", "diff\n", 1)
    return f"{title} in {code(subagent.scenario)}\n\n{block}"
