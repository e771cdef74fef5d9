"""An audit in the terminal: each agent's tree, then the findings, then the minimal grants."""

from collections.abc import Iterator
from itertools import groupby

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from harness.analysis.audit.findings import KINDS
from harness.analysis.audit.outline import Node, outline, states_of
from harness.analysis.audit.result import AgentAudit, Audit, GrantArguments
from harness.base.text import count, shorten
from harness.cli.views.console import line, say

_MAX_SUBAGENTS, _MAX_FINDINGS_OF_A_KIND, _MAX_ADDED = 40, 12, 20
_LEVEL_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "dim"}


def show(console: Console, audit: Audit) -> None:
    shown = audit.agents[:_MAX_SUBAGENTS]
    several = len({subagent.scenario for subagent in audit.agents}) > 1
    for subagent in shown:
        console.print(_tree(subagent, several), "")
    say(console, f"Findings: {len(audit.findings) or 'none'}", "bold")
    for row in _findings(audit):
        console.print(row, soft_wrap=True)
    say(console, f"\nMinimal grants, from {count(audit.trials_used, 'trial')}", "bold")
    for subagent in shown:
        console.print(_name(subagent, several))
        for row in _diff_rows(subagent):
            console.print(row, soft_wrap=True)
    if len(audit.agents) > len(shown):
        say(console, f"and {len(audit.agents) - len(shown)} more agents; see --json", "dim")
    console.print()
    for text in (*audit.notes, *audit.divergences):
        console.print(line((text, "yellow")), soft_wrap=True)
    say(console, verdict(audit), {True: "green", False: "red", None: "dim"}[audit.verified])


def verdict(audit: Audit) -> str:
    if audit.verified is None:
        return "These grants are not verified. --verify replays the work under them."
    return "Verified: the work replays the same under these grants." if audit.verified else "NOT VERIFIED."


def diff(subagent: AgentAudit) -> list[str]:
    """Each list is cut by itself, so that many reads do not hide the writes."""

    def entries(grant: GrantArguments) -> dict[str, tuple[str, ...]]:
        writable = set(grant.writable_paths)
        read = tuple(path for path in grant.accessible_paths if path not in writable)
        return {
            "tools": grant.tools,
            "read": read,
            "write": grant.writable_paths,
            "names": grant.listable_paths,
        }

    lines = []
    for (label, old), new in zip(
        entries(subagent.grant).items(), entries(subagent.minimal_grant).values(), strict=True
    ):
        both = set(old) & set(new)
        if gone := [entry for entry in old if entry not in both]:
            lines.append(f"- {label:6}{shorten(', '.join(gone), 300)}")
        if kept := [entry for entry in old if entry in both]:
            lines.append(f"  {label:6}{shorten(', '.join(kept), 300)}")
        added = [entry for entry in new if entry not in both]
        if label == "names" and added:
            added = [shorten(", ".join(added), 300)]
        if len(added) > _MAX_ADDED:
            added[_MAX_ADDED:] = [f"and {len(added) - _MAX_ADDED} more; see --json"]
        lines += [f"+ {label:6}{entry}" for entry in added]
    return lines or ["  nothing"]


def _diff_rows(subagent: AgentAudit) -> Iterator[Text]:
    for text in diff(subagent):
        yield line((f"  {text}", {"-": "red", "+": "green"}.get(text[0], "dim")))
    yield from (line((f"  widened by {why}", "yellow")) for why in subagent.widened)


def _name(subagent: AgentAudit, with_scenario: bool) -> Text:
    return line((shorten(subagent.name, 80), "bold"), (f" in {subagent.scenario}" * with_scenario, "dim"))


def _tree(subagent: AgentAudit, with_scenario: bool) -> Tree:
    used = [tool for tool in subagent.grant.tools if tool not in subagent.unused_tools]
    unused = f", not {' '.join(subagent.unused_tools)}" * bool(subagent.unused_tools)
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
        yield line((f"{level:9}", _LEVEL_STYLES[level]), (KINDS[kind][1], "bold"))
        for finding in found[:_MAX_FINDINGS_OF_A_KIND]:
            places = finding.run * (len(audit.runs) > 1), finding.trial * several, finding.round, finding.call
            where = " ".join(filter(None, places))
            yield line(f"{'':9}{shorten(finding.agent or '', 40)} {finding.message}", (f"  [{where}]", "dim"))
        if len(found) > _MAX_FINDINGS_OF_A_KIND:
            yield line((f"{'':9}and {len(found) - _MAX_FINDINGS_OF_A_KIND} more", "dim"))
