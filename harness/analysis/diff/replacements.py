"""Finds new definitions that grant nothing, as they take the place of an agent that held every tool."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from harness.base.errors import InputError
from harness.spec import agent_definition
from harness.spec.agent_definition import LOCATION, AgentDefinition
from harness.spec.claude_settings import ClaudeSettings, parse_settings

_GENERAL = "general-purpose"


def harmless(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> Iterator[tuple[str, str, str]]:
    """The file, kind and value of each change that would otherwise count as a widening."""
    for project in {found["project"] for path in new if (found := LOCATION.fullmatch(path))}:
        file = f"{project}.claude/settings.json"
        try:
            before, after = (parse_settings(file, files.get(file, b"")) for files in (old, new))
        except InputError:
            continue
        if before.agent:
            continue
        had, has = _definitions(old, project), _definitions(new, project)
        is_replaced = _has_general(before, had) and not _has_general(after, has)
        beyond_tools = {agent.name for agent in has.values() if not _sets_only_tools(agent)}
        for path, agent in has.items():
            if agent.name == after.agent and agent.name not in beyond_tools:
                yield from ((file, "setting", "agent"), (path, "agent", agent.name))
            elif is_replaced and agent.name not in beyond_tools:
                yield path, "agent", agent.name


def _definitions(files: Mapping[str, bytes], project: str) -> dict[str, AgentDefinition]:
    found = {}
    for path, content in files.items():
        if (place := LOCATION.fullmatch(path)) and place["project"] == project:
            with suppress(InputError):
                if agent := agent_definition.parse(content):
                    found[path] = agent
    return found


def _has_general(settings: ClaudeSettings, agents: Mapping[str, AgentDefinition]) -> bool:
    """Whether the built-in agent with every tool can be started."""
    denied = {f"{tool}{which}" for tool in ("Agent", "Task") for which in ("", f"({_GENERAL})")}
    return denied.isdisjoint(settings.permissions.deny) and all(
        each.name != _GENERAL for each in agents.values()
    )


def _sets_only_tools(agent: AgentDefinition) -> bool:
    return not (agent.hooks or agent.mcp_servers or agent.memory) and agent.permission_mode == "default"
