"""The parts of an audit that come on request: trees, risks, every finding, and the minimal grants."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from harness.analysis.audit.findings import KINDS, Finding
from harness.analysis.audit.outline import Node, outline, states_of
from harness.analysis.audit.result import AgentAudit, Audit
from harness.analysis.audit.risk import wording as risk_wording
from harness.analysis.audit.risk.result import Risk
from harness.analysis.audit.wording import diff, heading, rules
from harness.base.groups import grouped
from harness.base.text import shorten, some
from harness.cli.views.console import hanging, line, say
from harness.cli.views.findings import level_label

_MAX_PROGRAMS, _BRIEF_LINES = 30, 4


def show_all(console: Console, audit: Audit) -> None:
    console.print()
    _show(console, audit, audit.agents, audit.findings, audit.risks)
    say(console, heading(audit), "bold")
    if audit.fit == "exact":
        _show_grants(console, audit, audit.agents)
        return
    for title, rows in rules(audit.policy):
        for row in (line(title), *(line((f"  {text}", "dim")) for text in rows)):
            console.print(row, soft_wrap=True)
    for why in (why for agent in audit.agents for why in agent.widened):
        console.print(line((f"Widened for {why}", "yellow")), soft_wrap=True)


def show_agents(console: Console, audit: Audit, names: Sequence[str]) -> None:
    agents = [each for each in audit.agents if each.name in names]
    findings = [each for each in audit.findings if each.agent in names]
    _show(console, audit, agents, findings, [each for each in audit.risks if each.agent.name in names])
    if agents:
        title = heading(audit) if audit.fit == "exact" else "What was granted, against what was used"
        say(console, title, "bold")
        _show_grants(console, audit, agents)
        console.print()
    if absent := set(names) - {each.name for each in agents}:
        say(console, f"There is no tree or grant for {some(absent)}, as its trials did not pass.\n", "yellow")


def _show(
    console: Console,
    audit: Audit,
    agents: Sequence[AgentAudit],
    findings: Sequence[Finding],
    risks: Sequence[Risk],
) -> None:
    for agent in agents:
        console.print(tree(audit, agent))
        console.print()
    _show_risks(console, risk_wording.worst_first(risks))
    say(console, "Every finding" if findings else "Findings: none", "bold")
    for (level, kind), group in grouped(findings, lambda each: (each.level, each.kind)).items():
        hanging(console, level_label(level), line((KINDS[kind][1], "bold")))
        for finding in group:
            hanging(console, level_label(None), finding_row(audit, finding, finding.message))
    console.print()


def finding_row(audit: Audit, finding: Finding, message: str) -> Text:
    run = finding.run if len(audit.runs) > 1 else ""
    trial = finding.trial if audit.manager_totals.agents > 1 else ""
    where = " ".join(filter(None, (run, trial, finding.round, finding.call)))
    return line(f"{shorten(finding.agent or '', 40)} {message}".lstrip(), (f"  [{where}]", "dim"))


def _show_risks(console: Console, risks: Sequence[Risk]) -> None:
    if not risks:
        return
    say(console, "If a subagent were misled", "bold")
    for alike in grouped(risks, lambda risk: (risk.trial, *risk_wording.lines(risk))).values():
        first = alike[0]
        names = some({risk.agent.name for risk in alike}), "bold red" if first.chain else "bold"
        console.print(line(names, (f"  [{first.trial}]", "dim")), soft_wrap=True)
        for text in risk_wording.lines(first):
            console.print(line(f"  {text}"), soft_wrap=True)
    console.print()


def _show_grants(console: Console, audit: Audit, agents: Sequence[AgentAudit]) -> None:
    for agent in agents:
        console.print(_name(audit, agent))
        for text in diff(agent):
            console.print(line((f"  {text}", {"-": "red", "+": "green"}.get(text[0], "dim"))), soft_wrap=True)
        for why in agent.widened:
            console.print(line((f"  widened by {why}", "yellow")), soft_wrap=True)


def _name(audit: Audit, agent: AgentAudit) -> Text:
    where = f" in {agent.scenario}" if len(audit.managers) > 1 else ""
    return line((shorten(agent.name, 80), "bold"), (where, "dim"))


def tree(audit: Audit, agent: AgentAudit, brief: bool = False) -> Tree:
    used = [tool for tool in agent.grant.tools if tool not in agent.unused_tools]
    unused = f", not {' '.join(agent.unused_tools)}" if agent.unused_tools else ""
    title = _name(audit, agent) + line(f"  used {' '.join(used) or 'no tool'}", (unused, "yellow"))
    top = Tree(title, guide_style="dim")
    if agent.hosts_reached and not brief:
        top.add(line(("reached ", "dim"), some(agent.hosts_reached)))
    if agent.programs and not brief:
        top.add(line(("ran ", "dim"), some(agent.programs, _MAX_PROGRAMS)))
    if brief:
        _add(top, outline(states_of(agent.model_copy(update={"needed": ()})), _BRIEF_LINES))
    else:
        _add(top, outline(states_of(agent)))
    return top


def _add(branch: Tree, nodes: list[Node]) -> None:
    for node in nodes:
        is_file = node.states.total() == 1 and not node.name.endswith("/")
        counted = (
            line((state if is_file else f"{n:,} {state}", _style(state)))
            for state, n in sorted(node.states.items())
        )
        label = line(shorten(node.name, 100), "  ") + Text("; ").join(() if node.children else counted)
        _add(branch.add(label), node.children)


def _style(state: str) -> str:
    if "sensitive" in state or "unexplained" in state:
        return "red"
    return "yellow" if "unused" in state else "green"
