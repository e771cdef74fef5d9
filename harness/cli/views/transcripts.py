"""Prints an audit of transcripts: use, the worst findings and the next command, then details on request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.text import Text

from harness.analysis.audit.result import require_agent_names
from harness.analysis.transcript_sources import is_claude_codes, transcripts_folder
from harness.analysis.transcripts import wording
from harness.analysis.transcripts.result import AgentType, TranscriptAudit, TranscriptFinding
from harness.base.groups import grouped
from harness.base.text import count, shorten
from harness.cli.views.console import hanging, line, note, say_gate
from harness.cli.views.findings import level_label
from harness.cli.views.shell import Suggestion, harness, join, option, show_next, unused_file

_MAX_FINDINGS, _MAX_IN_A_GATE = 8, 40
_ROW_STYLES = {"secrets": "red", "unused": "yellow", "tighter": "green"}
_DIFF_STYLES = {"-": "red", "+": "green"}


@dataclass(frozen=True)
class TranscriptRequest:
    """What the user asked for, as far as it bears on what is printed."""

    paths: Sequence[Path]
    flags: Sequence[str | Path]
    """The flags that a later audit must repeat."""
    patch: Path | None
    agents: Sequence[str]
    full: bool


def show(console: Console, audit: TranscriptAudit, request: TranscriptRequest) -> None:
    require_agent_names(request.agents, sorted({agent.name for agent in audit.agents}))
    note(console, line((wording.summary(audit), "bold")))
    for text in _use(audit):
        note(console, line(text))
    for warning in audit.warnings:
        note(console, line((warning, "yellow")))
    if audit.damaged_lines and not request.full:
        note(console, line((wording.damage(audit.damaged_lines), "yellow")))
    _show_findings(console, audit, request)
    console.print()
    if request.patch and not audit.patch:
        note(console, line(f"There is no tighter definition, so {request.patch} is empty."))
    show_next(console, _next_step(audit, request))
    if request.full or request.agents:
        agents = [each for each in audit.agents if each.name in request.agents or not request.agents]
        for row in _details(audit, agents):
            console.print(row, soft_wrap=True)
    else:
        more = "Audit with --agent NAME for what one agent held and used, or --full for all."
        hanging(console, line(("More: ", "dim")), line((more, "dim")))
    # The caveats of a patch belong with it.
    for text in audit.notes if request.full or request.agents or (request.patch and audit.patch) else ():
        note(console, line((text, "dim")))
    if audit.fail_on:
        say_gate(console, audit.passed, wording.gate(audit))


def _use(audit: TranscriptAudit) -> Iterator[str]:
    """Tools held against tools used. A transcript shows no grant of paths, so there are no files."""
    defined = [agent for agent in audit.agents if agent.definition and agent.may_use is not None]
    open_ended = [agent for agent in defined if "*" in (agent.may_use or ())]
    if listing := [agent for agent in defined if agent.runs and agent not in open_ended]:
        held = [(agent, tool) for agent in listing for tool in agent.may_use or ()]
        used = sum(_was_used(tool, agent) for agent, tool in held)
        yield f"{count(len(listing), 'type')} with a list of tools used {used:,} of the {len(held):,} listed."
    if not audit.sessions:
        yield "No transcript was read, so what the agents used is not known."
    if open_ended:
        verb = "holds" if len(open_ended) == 1 else "hold"
        yield f"{len(open_ended):,} of {count(len(defined), 'defined type')} {verb} every tool by default."


def _was_used(listed: str, agent: AgentType) -> bool:
    """A listed name may end in a wildcard, as for all the tools of an MCP server."""
    if listed.endswith("*"):
        return any(tool.startswith(listed[:-1]) for tool in agent.used)
    return listed in agent.used


def _show_findings(console: Console, audit: TranscriptAudit, request: TranscriptRequest) -> None:
    found = [each for each in audit.findings if each.agent in request.agents or not request.agents]
    most = max(_MAX_FINDINGS, min(len(audit.failing), _MAX_IN_A_GATE))
    shown = found if request.full or request.agents else _worst(found, most)
    if shown:
        console.print()
    for each in shown:
        hanging(
            console, level_label(each.level), line((shorten(each.agent, 120), "bold"), f" {each.message}")
        )
    if more := len(found) - len(shown):
        hanging(console, level_label(None), line((f"and {more:,} more", "dim")))


def _worst(ranked: Sequence[TranscriptFinding], most: int) -> list[TranscriptFinding]:
    """Within a level the kinds take turns, so that many findings of one kind cannot hide another."""
    chosen: list[TranscriptFinding] = []
    for of_a_level in grouped(ranked, lambda each: each.level).values():
        kinds = grouped(of_a_level, lambda each: each.kind).values()
        turns = [(turn, each) for alike in kinds for turn, each in enumerate(alike)]
        chosen += [each for _, each in sorted(turns, key=lambda pair: pair[0])]
    return sorted(chosen[:most], key=ranked.index)


def _next_step(audit: TranscriptAudit, request: TranscriptRequest) -> Suggestion:
    project = Path(audit.project) if audit.project else None
    is_elsewhere = project is not None and project != Path.cwd().resolve()
    if project and audit.patch and request.patch:
        git = ["git", "-C", project] if is_elsewhere else ["git"]
        file = request.patch.absolute() if is_elsewhere else request.patch
        return Suggestion(
            join(*git, "apply", *wording.apply_flags(audit), file),
            f"It tightens {_tightened(audit)}. Read the patch first.",
        )
    if audit.patch:
        return Suggestion(
            harness("audit", *request.paths, *request.flags, "--write-patch", unused_file("agents.patch")),
            f"It writes a patch that tightens {_tightened(audit)} to the tools that were called.",
        )
    if project and not audit.sessions:
        folder = transcripts_folder(project)
        if is_claude_codes(folder) and folder not in request.paths:
            command = harness("audit", folder, *request.paths, *request.flags)
            return Suggestion(command, "It adds this project's transcripts, which show what each agent used.")
    return _confine(project or _only_project(audit))


def _only_project(audit: TranscriptAudit) -> Path | None:
    """The folder in which all the sessions ran, if there is one and it is on this machine."""
    folders = {Path(agent.project) for agent in audit.agents if agent.project}
    return folder if len(folders) == 1 and (folder := folders.pop()).is_dir() else None


def _confine(project: Path | None) -> Suggestion:
    workspace = option("--workspace", project) if project and project != Path.cwd().resolve() else []
    where = "" if project else "Run it in a project's folder. "
    return Suggestion(harness("run", "--agent", "claude-code", *workspace), where + wording.WHY_NEXT)


def _tightened(audit: TranscriptAudit) -> str:
    return count(sum(bool(agent.diff) for agent in audit.agents), "definition")


def _details(audit: TranscriptAudit, agents: Sequence[AgentType]) -> Iterator[Text]:
    for agent in agents:
        yield line()
        yield line((shorten(agent.name, 80), "bold"), (f"  {wording.title(agent, audit)}", "dim"))
        for label, text in wording.rows(agent):
            yield line((f"  {label:9}", "dim"), (text, _ROW_STYLES.get(label, "")))
    yield line()
    if patch := "".join(agent.diff or "" for agent in agents):
        yield line(("Tighter definitions", "bold"))
        for text in patch.splitlines():
            yield line((text, _DIFF_STYLES.get(text[0], "dim")))
        yield line()
