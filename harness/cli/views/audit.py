"""Prints an audit: each agent's tree, then the findings, then the minimal grants."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from harness.analysis.audit.audit import AuditResult
from harness.analysis.audit.findings import KINDS
from harness.analysis.audit.gates import VERIFIED
from harness.analysis.audit.held_out import HeldOut
from harness.analysis.audit.outline import Node, outline, states_of
from harness.analysis.audit.result import AgentAudit, Audit
from harness.analysis.audit.risk import wording as risk_wording
from harness.analysis.audit.wording import diff, heading, rules, transfer, verdict
from harness.base.text import shorten, some
from harness.cli.views.console import line, say, say_gate

_MAX_SUBAGENTS, _MAX_FINDINGS_OF_A_KIND = 40, 12
_MAX_PROGRAMS = 30
LEVEL_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "dim"}


def show(console: Console, audit: AuditResult, policy: Path | None) -> None:
    shown = audit.agents[:_MAX_SUBAGENTS]
    several = len({subagent.scenario for subagent in audit.agents}) > 1
    for subagent in shown:
        console.print(_tree(subagent, several), "")
    _show_risks(console, audit)
    say(console, f"Findings: {len(audit.findings) or 'none'}", "bold")
    for row in _findings(audit):
        console.print(row, soft_wrap=True)
    say(console, f"\n{heading(audit)}", "bold")
    for title, rows in rules(audit.policy) if audit.fit == "general" else ():
        for row in (line(title), *(line((f"  {text}", "dim")) for text in rows)):
            console.print(row, soft_wrap=True)
    for why in (why for agent in shown for why in agent.widened) if audit.fit == "general" else ():
        console.print(line((f"Widened for {why}", "yellow")), soft_wrap=True)
    for subagent in shown if audit.fit == "exact" else ():
        console.print(_name(subagent, several))
        for row in _diff_rows(subagent):
            console.print(row, soft_wrap=True)
    if len(audit.agents) > len(shown):
        say(console, f"and {len(audit.agents) - len(shown)} more agents; see --json", "dim")
    console.print()
    if audit.held_out:
        _show_held_out(console, audit.held_out)
    for text in (*audit.notes, *audit.divergences):
        console.print(line((text, "yellow")), soft_wrap=True)
    say(console, verdict(audit), {True: "green", False: "red", None: "dim"}[audit.verified])
    if policy and audit.verified is False:
        say(console, f"{policy} was not written. Leave out --verify to write it all the same.", "red")
    elif policy:
        say(console, f"Policy: {policy}")
    for gate in (each for each in audit.gates if each.name != VERIFIED):
        say_gate(console, gate.holds, gate.message)


def _show_held_out(console: Console, tried: HeldOut) -> None:
    for text in transfer(tried):
        say(console, text)
    for miss in tried.misses[:_MAX_FINDINGS_OF_A_KIND]:
        console.print(line((f"  {miss.sentence}", "dim")), soft_wrap=True)
    if (more := len(tried.misses) - _MAX_FINDINGS_OF_A_KIND) > 0:
        say(console, f"  and {more} more; see --json", "dim")


def _show_risks(console: Console, audit: Audit) -> None:
    if not (risks := risk_wording.worst_first(audit.risks)):
        return
    say(console, "If a subagent were misled", "bold")
    for risk in risks[:_MAX_FINDINGS_OF_A_KIND]:
        name = shorten(risk.agent.name, 80), "bold red" if risk.chain else "bold"
        console.print(line(name, (f"  [{risk.trial}]", "dim")))
        for text in risk_wording.lines(risk):
            console.print(line(f"  {text}"), soft_wrap=True)
    if (more := len(risks) - _MAX_FINDINGS_OF_A_KIND) > 0:
        say(console, f"and {more} more subagents; see --json", "dim")
    console.print()


def _diff_rows(subagent: AgentAudit) -> Iterator[Text]:
    for text in diff(subagent):
        yield line((f"  {text}", {"-": "red", "+": "green"}.get(text[0], "dim")))
    yield from (line((f"  widened by {why}", "yellow")) for why in subagent.widened)


def _name(subagent: AgentAudit, with_scenario: bool) -> Text:
    where = f" in {subagent.scenario}" if with_scenario else ""
    return line((shorten(subagent.name, 80), "bold"), (where, "dim"))


def _tree(subagent: AgentAudit, with_scenario: bool) -> Tree:
    used = [tool for tool in subagent.grant.tools if tool not in subagent.unused_tools]
    unused = f", not {' '.join(subagent.unused_tools)}" if subagent.unused_tools else ""
    tree = Tree(
        _name(subagent, with_scenario) + line(f"  used {' '.join(used) or 'no tool'}", (unused, "yellow")),
        guide_style="dim",
    )

    def add(branch: Tree, nodes: list[Node]) -> None:
        for node in nodes:
            is_file = node.states.total() == 1 and not node.name.endswith("/")
            counted = (
                line((state if is_file else f"{n:,} {state}", _style(state)))
                for state, n in sorted(node.states.items())
            )
            label = line(shorten(node.name, 100), "  ") + Text("; ").join(() if node.children else counted)
            add(branch.add(label), node.children)

    if subagent.hosts_reached:
        tree.add(line(("reached ", "dim"), some(subagent.hosts_reached)))
    if subagent.programs:
        tree.add(line(("ran ", "dim"), some(subagent.programs, _MAX_PROGRAMS)))
    add(tree, outline(states_of(subagent)))
    return tree


def _style(state: str) -> str:
    if "sensitive" in state or "unexplained" in state:
        return "red"
    return "yellow" if "unused" in state else "green"


def _findings(audit: Audit) -> Iterator[Text]:
    several = len({(finding.run, finding.trial) for finding in audit.findings}) > 1
    for (level, kind), group in groupby(audit.findings, lambda each: (each.level, each.kind)):
        found = list(group)
        yield line((f"{level:9}", LEVEL_STYLES[level]), (KINDS[kind][1], "bold"))
        for finding in found[:_MAX_FINDINGS_OF_A_KIND]:
            run, trial = finding.run if len(audit.runs) > 1 else "", finding.trial if several else ""
            where = " ".join(filter(None, (run, trial, finding.round, finding.call)))
            yield line(f"{'':9}{shorten(finding.agent or '', 40)} {finding.message}", (f"  [{where}]", "dim"))
        if len(found) > _MAX_FINDINGS_OF_A_KIND:
            yield line((f"{'':9}and {len(found) - _MAX_FINDINGS_OF_A_KIND} more", "dim"))
