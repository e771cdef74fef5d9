"""Draws a tighter `tools` from an agent's calls, and writes the change as a diff that quotes no secret."""

import operator
import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from pathlib import Path

from harness.analysis.transcripts.use import READERS, SHELLS, WRITERS
from harness.base.errors import InputError
from harness.base.patch import quoted
from harness.spec import agent_text
from harness.spec.agent_definition import MEMORY_TOOLS, AgentDefinition, tool_includes, tool_name
from harness.spec.agent_files import DefinitionFile

# A definition may hold a prompt, a hook's command or a server's token. Only lines like these are quoted.
_HARMLESS_KEYS = "name|model|color|effort|memory|isolation|background|permissionMode|maxTurns"
_CONTEXT = re.compile(rf"(?:---|[\w-]+:|(?:{_HARMLESS_KEYS}): *[\w.-]+)?\s*")
_TOOLS = re.compile(r"""(?:[\w\s,:*."'\[\]-]|\([a-z, ]+(?:-[a-z, ]+)*:?\*?\)|\(\*\))*""")


def tighter_tools(agent: AgentDefinition, called: Collection[str]) -> tuple[str, ...] | None:
    """The entries that its calls need. None if that takes nothing away, or there were no calls."""
    if not (needed := set(agent.effective_tools(called))):
        return None
    companions = _hidden(agent) if "Read" in needed else set()
    if needed.intersection(SHELLS):  # it may have done their work, and can whether or not they are listed
        companions |= {*READERS, *WRITERS, "Grep", "Glob"}
    kept = [entry for entry in agent.tools if tool_name(entry) in needed | companions]
    tools = (*kept, *sorted(needed - set(map(tool_name, kept))))
    tighter = agent.model_copy(update={"tools": tools})
    return tools if set(tighter.granted) != set(agent.granted) else None


def unused_tools(agent: AgentDefinition, called: Collection[str]) -> tuple[str, ...]:
    """The tools that it was offered and never used. Those that come with `memory` are left out."""
    excused = {*called, *_hidden(agent), *(MEMORY_TOOLS if agent.memory else ())}
    return tuple(name for name in agent.granted if not any(tool_includes(name, tool) for tool in excused))


def _hidden(agent: AgentDefinition) -> set[str]:
    """Claude Code does not offer these to an agent that holds Bash, so it could not have called them."""
    return {"Grep", "Glob"} if agent.may_use("Bash") else set()


def diff(file: DefinitionFile, tools: Sequence[str], project: Path) -> str | None:
    """None if `tools` cannot be changed alone, or its lines hold more than the names of tools."""
    try:
        changed = agent_text.with_tools(file.content, tools)
    except InputError:
        return None
    old, new = (re.findall(r".*\n|.+", each.decode(errors="replace")) for each in (file.content, changed))
    start = _alike_at_start(old, new)
    tail = _alike_at_start(old[start:][::-1], new[start:][::-1])
    removed, added = old[start:-tail], new[start:-tail]
    if not _TOOLS.fullmatch("".join(removed + added)):
        return None
    context = [old[-tail]] if _CONTEXT.fullmatch(old[-tail]) else []
    path = file.path.resolve().relative_to(project)
    ranges = (f"{start + bool(size)},{size}" for size in (len(removed + context), len(added + context)))
    lines = [
        f"--- {quoted(f'a/{path}')}\n",
        f"+++ {quoted(f'b/{path}')}\n",
        "@@ -{} +{} @@\n".format(*ranges),
    ]
    for sign, part in (("-", removed), ("+", added), (" ", context)):
        lines += [sign + line for line in part]
    text = "".join(lines)
    return text if text.endswith("\n") else f"{text}\n\\ No newline at end of file\n"


def lacks_context(diff: str) -> bool:
    """Whether `git apply` needs --unidiff-zero for it."""
    return "\n " not in diff


def _alike_at_start(old: Sequence[str], new: Sequence[str]) -> int:
    return len(list(takewhile(bool, map(operator.eq, old, new))))
