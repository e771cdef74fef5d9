"""The faults that show in a definition alone. A message names keys and tools, and quotes nothing else."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness.analysis.transcripts.result import TranscriptFinding, finding
from harness.spec import agent_text
from harness.spec.agent_definition import AgentDefinition, tool_name
from harness.spec.agent_files import DefinitionFile, Definitions

_EDITORS = ("Write", "Edit")
_SHELLS = ("Bash", "PowerShell")
_REVIEWER = re.compile(
    r"(?:^|[\W_])(?:reviewer|review|auditor|audit|critic|inspector)(?:$|[\W_])", re.IGNORECASE
)
_MAKER = re.compile(r"fix|writer|implement|resolver|respon|apply|address|generator|builder", re.IGNORECASE)
_READ_ONLY = re.compile(
    r"\bread[- ]only\b(?! (?:replica|propert|field|attribute|root|file ?system))"
    r"|\b(?:never|not|n't|without) (?:modif|edit|chang|writ)\w*(?: (?:or|and) \w+)? (?:any |the |source )*"
    r"(?:files?|code|anything)\b",
    re.IGNORECASE,
)
_LIKE_A_LIMIT = re.compile(r"(?:(?:dis)?allowed|denied)?[-_ ]?tools?", re.IGNORECASE)


def findings(found: Definitions, project: Path | None) -> Iterator[TranscriptFinding]:
    for kind, verb, files in (
        ("skipped", "is skipped", found.skipped),
        ("unread", "was not read", found.unread),
    ):
        for path, reason in files.items():
            yield finding(kind, shown(path, project), f"{verb}, as {reason}", shown(path, project))
    for file in found.by_name.values():
        for kind, message in _faults(file):
            yield finding(kind, file.agent.name, message, shown(file.path, project))
    for file in found.hidden:
        if (other := found.by_name[file.agent.name]).scope == file.scope and other.agent != file.agent:
            paths = " and ".join(shown(each.path, project) for each in (file, other))
            message = f"is defined in both {paths}, and only one of them is loaded"
            yield finding("duplicate", file.agent.name, message, shown(file.path, project))
            for kind, message in _faults(file):  # which one loads depends on the file system
                yield finding(kind, file.agent.name, message, shown(file.path, project))


def shown(path: Path, project: Path | None) -> str:
    return str(path.relative_to(project) if project and path.is_relative_to(project) else path)


def _faults(file: DefinitionFile) -> Iterator[tuple[str, str]]:
    agent, fields = file.agent, agent_text.fields(file.content)
    if agent.permission_mode == "bypassPermissions":
        yield (
            "bypasses-permissions",
            "has `permissionMode: bypassPermissions`, so it never asks before it acts",
        )
    ignored = [
        f"has `{key}`, which Claude Code ignores in a definition. Write `{_meant(key)}`"
        for key in fields
        if _LIKE_A_LIMIT.fullmatch(key) and key != _meant(key) and _meant(key) not in fields
    ]
    if agent_text.is_cut_short(file.content):
        ignored.append("has '---' inside its front matter, so Claude Code ignores all the keys after it")
    holds_all = "*" in agent.granted
    yield from (("limit-ignored" if holds_all else "key-ignored", message) for message in ignored)
    faults = list(_beyond_its_role(agent))
    yield from faults
    if holds_all and not (faults or ignored or agent.disallowed_tools):
        yield "holds-all", "holds every tool, those of MCP servers included"
    for tool in _limited_in_vain(agent):
        yield "specifier-ignored", f"lists {tool}(...), which gives it all of {tool}"
    if agent.tools and not any(re.match(r"[A-Z*]|mcp__", tool) for tool in agent.tools):
        yield (
            "no-tools",
            "lists no tool that Claude Code knows, so it cannot start. Names are like Read and Grep",
        )


def _meant(key: str) -> str:
    return "disallowedTools" if key.lower().startswith("d") else "tools"


def _beyond_its_role(agent: AgentDefinition) -> Iterator[tuple[str, str]]:
    """Its role is judged by its name and its description, without the examples."""
    is_read_only = _READ_ONLY.search(f"{agent.name} {agent.description.partition('<example')[0]}")
    is_reviewer = _REVIEWER.search(agent.name) and not _MAKER.search(agent.name)
    editors, shells = agent.effective_tools(_EDITORS), agent.effective_tools(_SHELLS)
    held = ", ".join(editors)
    if agent.memory and not agent.model_copy(update={"memory": None}).effective_tools(_EDITORS):
        held += ", which `memory` turns on"
    if is_reviewer and "*" in agent.granted and editors == _EDITORS and shells == _SHELLS:
        yield "reviewer-holds-all", "holds every tool, Write and Bash included. Try `tools: Read, Grep, Glob`"
    elif is_read_only and editors:
        yield "read-only-can-write", f"is described as read-only, but holds {held}"
    elif is_read_only and shells and "PreToolUse" not in agent.hooks:
        yield "read-only-has-shell", f"is described as read-only, but holds {shells[0]}, which can write"
    elif is_reviewer and editors:
        yield "reviewer-can-write", f"holds {held}"


def _limited_in_vain(agent: AgentDefinition) -> list[str]:
    """The list in `Agent(a, b)` does bind a main agent."""
    limited = {tool_name(entry) for entry in agent.tools if "(" in entry and not entry.endswith("(*)")}
    return sorted(filter(agent.may_use, limited - {"Agent", "", *agent.tools}))
