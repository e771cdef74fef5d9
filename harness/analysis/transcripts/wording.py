"""The sentences that the terminal and the reports share. They hold only names and counts."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from harness.analysis.audit.findings import LEVELS
from harness.analysis.transcript_sources import transcripts_folder
from harness.analysis.transcripts import tighten
from harness.analysis.transcripts.reader import MAIN, UNKNOWN
from harness.analysis.transcripts.result import AgentType, TranscriptAudit
from harness.base.groups import grouped
from harness.base.text import count, shorten, some

NEXT = "harness run --agent claude-code"
WHY_NEXT = "It gives each subagent a sandbox, sees what a shell touches, and can verify a policy."
_FEW_RUNS = 5
_DEPTHS = range(12, 0, -1)
_MAX_PATHS, _MAX_TOOLS = 8, 12


def summary(audit: TranscriptAudit) -> str:
    runs = sum(agent.runs for agent in audit.agents if agent.name != MAIN)
    read = [count(audit.sessions, "session"), f"{count(runs, 'run')} of subagents"] if audit.sessions else []
    levels = Counter(finding.level for finding in audit.findings)
    found = ", ".join(f"{levels[level]} {level}" for level in reversed(LEVELS) if levels[level])
    doubt = " Some figures are lower bounds." if any(agent.lower_bound for agent in audit.agents) else ""
    return (
        f"{', '.join([*read, count(audit.definitions, 'definition')])}. Findings: {found or 'none'}.{doubt}"
    )


def gate(audit: TranscriptAudit) -> str:
    return f"findings of level {audit.fail_on} or above: {len(audit.failing)}"


def title(agent: AgentType, audit: TranscriptAudit) -> str:
    """What follows the agent's name."""
    parts = [count(agent.runs, "run")] if audit.sessions else []
    parts += [f"in {agent.project}"] if agent.project and agent.project != audit.project else []
    is_built_in = agent.may_use is not None and agent.name != MAIN
    return ", ".join(filter(None, [*parts, agent.definition or ("built in" if is_built_in else "")]))


def rows(agent: AgentType) -> Iterator[tuple[str, str]]:
    """Each as a label and its text."""
    at_least = "at least " if agent.lower_bound else ""
    yield "may use", _may_use(agent)
    if not agent.runs:
        return
    yield "used", _counted(agent.used) or "no tool"
    optional = {
        "unused": some(agent.unused_tools or (), _MAX_TOOLS),
        "failed": _counted(agent.failed),
        "cut off": _counted(agent.unfinished),
    }
    yield from ((label, text) for label, text in optional.items() if text)
    for label, paths in (("read", agent.read), ("wrote", agent.written)):
        listed = f"{at_least}{count(len(paths), 'file')}: {_paths(paths)}"
        yield label, listed if paths else "not known" if agent.lower_bound else "nothing"
    optional = {
        "searched": _paths(agent.searched),
        "secrets": some(agent.secrets, _MAX_PATHS),
        "tighter": f"tools: {', '.join(agent.tighter_tools)}" if agent.tighter_tools else "",
    }
    yield from ((label, text) for label, text in optional.items() if text)


def apply_flags(audit: TranscriptAudit) -> list[str]:
    is_bare = any(tighten.lacks_context(agent.diff) for agent in audit.agents if agent.diff)
    return ["--unidiff-zero"] if is_bare else []


def where_transcripts_are(project: Path) -> str:
    command = shlex.join(["harness", "audit", str(transcripts_folder(project)), str(project)])
    return f"To see what its agents did, name its transcripts too: {command}"


def notes(agents: Sequence[AgentType], damaged_lines: int, project: Path | None) -> Iterator[str]:
    if not any(agent.runs for agent in agents):
        yield from [where_transcripts_are(project)] if project else []
        return
    if names := {agent.name for agent in agents if agent.lower_bound}:
        yield (
            f"The figures for {some(names)} are lower bounds: a transcript does not show what a shell, "
            "an MCP tool or a call that was cut off touched."
        )
    if any(agent.runs and agent.definition for agent in agents):
        yield "These are today's definitions, which may not be those that were in force then."
    tighter = [agent for agent in agents if agent.tighter_tools]
    if tighter:
        yield "A tighter definition allows the calls seen so far. It is not verified, and limits no path."
    if names := {agent.name for agent in tighter if agent.runs < _FEW_RUNS}:
        yield f"The evidence is thin for {some(names)}: fewer than {_FEW_RUNS} runs each."
    if names := {agent.name for agent in tighter if not agent.diff}:
        yield f"There is no diff for {some(names)}, whose file serves other projects too, or is unusual."
    if unknown := sum(agent.runs for agent in agents if agent.name == UNKNOWN):
        yield f"The type of {count(unknown, 'run')} is not recorded, so any agent may have done more."
    if damaged_lines:
        yield damage(damaged_lines)


def damage(lines: int) -> str:
    return f"{count(lines, 'line')} could not be read, so calls may be missing."


def _may_use(agent: AgentType) -> str:
    if agent.may_use is None:
        return "not known. If it is defined in ~/.claude/agents, name that folder too"
    tools = "every tool" if "*" in agent.may_use else shorten(", ".join(agent.may_use), 300) or "no tool"
    has_wildcard = any(tool.endswith("*") for tool in agent.may_use)
    return f"{tools}, except {some(agent.disallowed)}" if agent.disallowed and has_wildcard else tools


def _counted(calls: Mapping[str, int]) -> str:
    listed = ", ".join(f"{tool} {times:,}" for tool, times in list(calls.items())[:_MAX_TOOLS])
    return listed + (f" and {len(calls) - _MAX_TOOLS} more" if len(calls) > _MAX_TOOLS else "")


def _paths(paths: Collection[str]) -> str:
    outside = {path for path in paths if path.startswith(("/", "~/"))}
    inside = _folded([path for path in paths if path not in outside])
    return "; ".join(filter(None, [inside, f"outside the project: {_folded(outside)}" if outside else ""]))


def _folded(paths: Collection[str]) -> str:
    """Many paths are shown as folders with counts, at the greatest depth that gives few enough."""
    split = [PurePosixPath(path).parts for path in paths]
    fitting = (depth for depth in _DEPTHS if len({parts[:depth] for parts in split}) <= _MAX_PATHS)
    depth = next(fitting, 1)
    names = (
        f"{str(PurePosixPath(*top)).rstrip('/')}/ ({len(below):,})"
        if len(below) > 1
        else str(PurePosixPath(*below[0]))
        for top, below in grouped(split, lambda parts: parts[:depth]).items()
    )
    return some(names, _MAX_PATHS)
