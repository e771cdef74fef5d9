"""Prints an audit of transcripts: the findings, each type of agent, and the tighter definitions."""

from pathlib import Path

from rich.console import Console

from harness.analysis.transcripts import wording
from harness.analysis.transcripts.result import TranscriptAudit
from harness.base.groups import grouped
from harness.base.text import shorten
from harness.cli.views.audit import LEVEL_STYLES
from harness.cli.views.console import line, say_gate

_MAX_AGENTS, _MAX_FINDINGS_OF_A_KIND = 20, 8
_ROW_STYLES = {"secrets": "red", "unused": "yellow", "tighter": "green"}
_DIFF_STYLES = {"-": "red", "+": "green"}


def show(console: Console, audit: TranscriptAudit, patch: Path | None) -> None:
    def put(*parts: str | tuple[str, str]) -> None:
        console.print(line(*parts), soft_wrap=True)

    put((wording.summary(audit), "bold"))
    for warning in audit.warnings:
        put((warning, "yellow"))
    for alike in grouped(audit.findings, lambda finding: finding.kind).values():
        for finding in alike[:_MAX_FINDINGS_OF_A_KIND]:
            level = f"  {finding.level:9}", LEVEL_STYLES[finding.level]
            put(level, (shorten(finding.agent, 120), "bold"), f" {finding.message}")
        if (more := len(alike) - _MAX_FINDINGS_OF_A_KIND) > 0:
            put((f"{'':11}and {more:,} more like it; see --json", "dim"))
    put("Next: ", (wording.NEXT, "bold"))
    put((f"      {wording.WHY_NEXT}", "dim"))

    for agent in audit.agents[:_MAX_AGENTS]:
        put()
        put((shorten(agent.name, 80), "bold"), (f"  {wording.title(agent, audit)}", "dim"))
        for label, text in wording.rows(agent):
            put((f"  {label:9}", "dim"), (text, _ROW_STYLES.get(label, "")))
    if (more := len(audit.agents) - _MAX_AGENTS) > 0:
        put((f"and {more:,} more agents; see --json", "dim"))

    put()
    if audit.patch:
        how = wording.apply_command(audit, str(patch.absolute()) if patch else "FILE")
        put(
            ("Tighter definitions. ", "bold"),
            f"In the project: {how}" if patch else f"Use --write-patch FILE, then: {how}",
        )
        for text in audit.patch.splitlines():
            put((text, _DIFF_STYLES.get(text[0], "dim")))
        put()
    elif patch:
        put(f"There is no tighter definition, so {patch} is empty.")
    for note in audit.notes:
        put((note, "dim"))
    if audit.fail_on:
        say_gate(console, audit.passed, wording.gate(audit))
