"""Prints an audit of transcripts: the findings, each type of agent, and the tighter definitions."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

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
    verdict, details = list(_verdict(audit)), list(_details(audit, patch))
    has_scrolled = console.is_terminal and len(verdict + details) >= console.height
    for row in (*verdict, *details, *((line(), *verdict) if has_scrolled else ())):
        console.print(row, soft_wrap=True)
    if audit.fail_on:
        say_gate(console, audit.passed, wording.gate(audit))


def _verdict(audit: TranscriptAudit) -> Iterator[Text]:
    yield line((wording.summary(audit), "bold"))
    for warning in audit.warnings:
        yield line((warning, "yellow"))
    for alike in grouped(audit.findings, lambda finding: finding.kind).values():
        for finding in alike[:_MAX_FINDINGS_OF_A_KIND]:
            level = f"  {finding.level:9}", LEVEL_STYLES[finding.level]
            yield line(level, (shorten(finding.agent, 120), "bold"), f" {finding.message}")
        if (more := len(alike) - _MAX_FINDINGS_OF_A_KIND) > 0:
            yield line((f"{'':11}and {more:,} more like it; see --json", "dim"))
    yield line("Next: ", (wording.NEXT, "bold"))
    yield line((f"      {wording.WHY_NEXT}", "dim"))


def _details(audit: TranscriptAudit, patch: Path | None) -> Iterator[Text]:
    for agent in audit.agents[:_MAX_AGENTS]:
        yield line()
        yield line((shorten(agent.name, 80), "bold"), (f"  {wording.title(agent, audit)}", "dim"))
        for label, text in wording.rows(agent):
            yield line((f"  {label:9}", "dim"), (text, _ROW_STYLES.get(label, "")))
    if (more := len(audit.agents) - _MAX_AGENTS) > 0:
        yield line((f"and {more:,} more agents; see --json", "dim"))

    yield line()
    if audit.patch:
        how = wording.apply_command(audit, str(patch.absolute()) if patch else "FILE")
        yield line(
            ("Tighter definitions. ", "bold"),
            f"In the project: {how}" if patch else f"Use --write-patch FILE, then: {how}",
        )
        for text in audit.patch.splitlines():
            yield line((text, _DIFF_STYLES.get(text[0], "dim")))
        yield line()
    elif patch:
        yield line(f"There is no tighter definition, so {patch} is empty.")
    for note in audit.notes:
        yield line((note, "dim"))
