"""Prints an audit. It opens with grants against use, the worst findings and the command to run next."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.analysis.audit.audit import AuditResult
from harness.analysis.audit.findings import KINDS, LEVELS, Finding, Level
from harness.analysis.audit.gates import VERIFIED
from harness.analysis.audit.held_out import HeldOut
from harness.analysis.audit.result import Audit
from harness.analysis.audit.risk import wording as risk_wording
from harness.analysis.audit.totals import Share, Totals
from harness.analysis.audit.wording import transfer, verdict
from harness.base.groups import grouped
from harness.base.text import count, percent, shorten, some
from harness.cli.views import audit_details, next_step
from harness.cli.views.console import hanging, line, note, say, say_gate, table_with
from harness.cli.views.findings import by_level, level_label
from harness.cli.views.next_step import AuditRequest
from harness.cli.views.shell import join, option, show_next

_MAX_KINDS, _MAX_EXAMPLES, _MAX_PATHS, _MAX_REASONS = 3, 4, 2, 3
_MAX_IN_A_GATE = 12
"""The most findings of a kind that fails a gate. It is higher, since a CI log cannot be asked for more."""


def show(console: Console, audit: AuditResult, request: AuditRequest) -> None:
    if request.agents:
        audit_details.show_agents(console, audit, request.agents)
    else:
        _show_totals(console, audit)
        _show_worst(console, audit, request.failing_level)
    _show_policy(console, audit, request)
    if suggestion := next_step.after(audit, request):
        show_next(console, suggestion)
    if request.full and not request.agents:
        audit_details.show_all(console, audit)
    elif not request.agents:
        _show_more(console, audit)
    for gate in (each for each in audit.gates if each.name != VERIFIED):
        say_gate(console, gate.holds, gate.message)


def _show_totals(console: Console, audit: Audit) -> None:
    subagents, managers = audit.subagent_totals, audit.manager_totals
    lead = subagents if subagents.agents else managers
    who = count(subagents.agents, "subagent") if subagents.agents else "With no subagents, the manager"
    shares = [
        f"{percent(share.used / share.granted)} of the {name}"
        for name, share in (("files", lead.files), ("tools", lead.tools))
        if share.granted
    ]
    did = f"used {' and '.join(shares)} granted" if shares else "held no file or tool"
    runs = f" in {len(audit.runs):,} runs" if len(audit.runs) > 1 else ""
    over = f", over {managers.agents:,} trials{runs}" if managers.agents > 1 else ""
    note(console, line((f"{who} {did}{over}.", "bold")))
    rows = {"subagents": subagents, "manager": managers}
    if held := {name: each for name, each in rows.items() if each.files.granted or each.tools.granted}:
        console.print(_table(held))
    console.print()


def _table(rows: dict[str, Totals]) -> Table:
    columns = {
        "Files touched": [each.files for each in rows.values()],
        "Changed": [each.writable for each in rows.values()],
        "Tools used": [each.tools for each in rows.values()],
        "Hosts reached": [each.hosts for each in rows.values()],
        "Sensitive read": [each.sensitive for each in rows.values()],
    }
    columns = {name: shares for name, shares in columns.items() if any(each.granted for each in shares)}
    table = table_with("", *columns)
    table.box = None
    for index, who in enumerate(rows):
        table.add_row(who, *(_cell(name, shares[index]) for name, shares in columns.items()))
    return table


def _cell(column: str, share: Share) -> Text:
    if not share.granted:
        return line("-")
    style = "red" if column == "Sensitive read" else "yellow" if share.used < share.granted else "green"
    return line((f"{share.used:,} of {share.granted:,}", style))


def _show_worst(console: Console, audit: Audit, failing_level: Level | None) -> None:
    say(console, f"Findings: {by_level(each.level for each in audit.findings)}", "bold")
    kinds = list(grouped(audit.findings, lambda each: (each.level, each.kind)).values())
    levels = LEVELS[LEVELS.index(failing_level) :] if failing_level else ()
    failing = [group for group in kinds if group[0].level in levels]
    shown = kinds[: max(_MAX_KINDS, len(failing))]
    spare = _MAX_EXAMPLES - len(shown)
    for place, group in enumerate(shown):
        examples = group[:_MAX_IN_A_GATE] if place < len(failing) else _examples(group)[: 1 + max(spare, 0)]
        spare -= len(examples) - 1
        part = f" ({len(examples):,} of {len(group):,} shown)" if len(examples) < len(group) else ""
        title = line((KINDS[group[0].kind][1], "bold"), (part, "dim"))
        hanging(console, level_label(group[0].level), title)
        for each in examples:
            hanging(console, level_label(None), audit_details.finding_row(audit, each, _brief(audit, each)))
    if rest := Counter(each.kind for group in kinds[len(shown) :] for each in group):
        others = ", ".join(f"{times:,} {kind}" for kind, times in rest.items())
        hanging(console, level_label(None), line((f"and {others}", "dim")))
    console.print()


def _examples(group: Sequence[Finding]) -> list[Finding]:
    """One finding for each distinct message, so that nine subagents with one fault take one line."""
    return [first for first, *_ in grouped(group, lambda each: each.message).values()]


def _brief(audit: Audit, finding: Finding) -> str:
    whose = finding.run, finding.trial, finding.agent
    for risk in audit.risks if finding.kind == "could-leak" else ():
        if risk.chain and (risk.run, risk.trial, risk.agent.name) == whose:
            return risk_wording.brief(risk.chain)
    if finding.paths and finding.message.startswith(f"{finding.what}: "):
        paths = ("the whole workspace" if path == "." else path for path in finding.paths)
        return f"{finding.what}: {some(paths, _MAX_PATHS)}"
    return shorten(finding.message, 300)


def _show_policy(console: Console, audit: AuditResult, request: AuditRequest) -> None:
    """What became of the policy, and all that casts doubt on it."""
    rows = list(_policy_rows(audit, request))
    for row in rows:
        note(console, row)
    if rows:
        console.print()


def _policy_rows(audit: AuditResult, request: AuditRequest) -> Iterator[Text]:
    most = None if request.full else _MAX_REASONS
    if audit.held_out and not request.agents:
        yield from _held_out_rows(audit.held_out, request.full)
    yield from (line((text, "yellow")) for text in audit.notes)
    yield from _first(audit.divergences, most, "yellow")
    if not (request.full or request.agents):  # which show these beside the grants
        yield from _first(
            [f"Widened for {why}" for each in audit.agents for why in each.widened], 1, "yellow"
        )
    if audit.verified is not None or request.policy:
        yield line((verdict(audit), {True: "green", False: "red", None: "dim"}[audit.verified]))
    if request.policy and audit.verified is False:
        yield line((f"{request.policy} was not written. Leave out --verify to write it all the same.", "red"))
    elif request.policy:
        roles = f", with {count(len(audit.roles), 'role')}: {some(audit.roles)}" if audit.roles else ""
        yield line(f"Policy: {request.policy}{roles}")


def _held_out_rows(tried: HeldOut, full: bool) -> Iterator[Text]:
    held, *cuts = transfer(tried)
    yield from map(line, [held, *cuts] if full else [held])
    yield from _first([f"  {miss.sentence}" for miss in tried.misses], None if full else 1, "dim")


def _first(texts: Sequence[str], most: int | None, style: str) -> Iterator[Text]:
    shown = texts[:most]
    for place, text in enumerate(shown, 1):
        more = f" (and {len(texts) - place:,} more)" if place == len(shown) < len(texts) else ""
        yield line((text, style), (more, "dim"))


def _show_more(console: Console, audit: Audit) -> None:
    """The tree of the agent behind the worst finding, if that is serious, and how to see the rest."""
    known = {(each.scenario, each.name): each for each in audit.agents}
    worst = next((each for each in audit.findings if (each.scenario, each.agent) in known), None)
    agent = known[worst.scenario, worst.agent or ""] if worst else None
    if worst and agent and LEVELS.index(worst.level) >= LEVELS.index("high"):
        console.print()
        console.print(audit_details.tree(audit, agent, brief=True))
    name = join(*option("--agent", agent.name)) if agent and len(agent.name) <= 40 else "--agent NAME"
    more = f"Audit with {name} for one agent's files and grant, or --full for all."
    hanging(console, line(("More: ", "dim")), line((more, "dim")))
