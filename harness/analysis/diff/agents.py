"""What Claude Code's definitions of subagents grant beyond their old versions."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from harness.analysis.diff.result import Change
from harness.base.errors import InputError
from harness.spec import agent_definition, agent_text
from harness.spec.agent_definition import BUILT_IN, LOCATION, MEMORY_TOOLS, AgentDefinition, tool_includes

_MODES = {
    "plan": 0,
    "dontAsk": 1,
    "default": 2,
    "manual": 2,
    "acceptEdits": 3,
    "auto": 4,
    "bypassPermissions": 5,
}
"""How much each lets an agent do. To take up an unknown one always counts as more."""


class _Definitions:
    """One version's definitions, by their project's folder and their name."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.by_name = defaultdict[tuple[str, str], dict[str, AgentDefinition]](dict)
        self.faulty: dict[tuple[str, str], tuple[str, str]] = {}
        """Each unreadable file and its fault, by its project's folder and its front matter."""
        for path, content in files.items():
            project = found["project"] if (found := LOCATION.fullmatch(path)) else ""
            try:
                if agent := agent_definition.parse(content):
                    self.by_name[project, agent.name][path] = agent
            except InputError as fault:
                front, rest = agent_definition.split(content)
                self.faulty[project, front or rest] = path, str(fault)

    def in_force(self, project: str, name: str) -> dict[str, AgentDefinition]:
        """The nearest with this name. If one folder has several, any of them may be the one that loads."""
        above = (each for each, other in self.by_name if other == name and project.startswith(each))
        return self.by_name.get((max(above, key=len, default=project), name), {})


def widenings(old_files: Mapping[str, bytes], new_files: Mapping[str, bytes]) -> Iterator[tuple[str, Change]]:
    old, new = _Definitions(old_files), _Definitions(new_files)
    for key, (path, fault) in new.faulty.items():
        if key not in old.faulty and not _only_loses_tools(old_files.get(path), new_files[path]):
            yield path, Change("", "unreadable", path, f"what it grants is not known, as {fault}")
    for project, name in sorted({*old.by_name, *new.by_name}):
        before, after = old.in_force(project, name), new.in_force(project, name)
        if not after and name.lower() in map(str.lower, BUILT_IN):
            message = f"{name} is removed, so the built-in agent of that name is back"
            yield next(iter(before)), Change("", "agent", name, message)
        for path, agent in after.items():
            if not before:
                yield path, Change("", "agent", name, f"adds the agent {name}, with {_summary(agent)}")
            # Among namesakes that were all there before, each is compared only with itself.
            for earlier in [before[path]] if before.keys() == after.keys() else before.values():
                yield from ((path, change) for change in _of_agent(earlier, agent))


def _only_loses_tools(old: bytes | None, new: bytes) -> bool:
    """For faulty front matter that Claude Code still loads: whether all else is the same, byte for byte."""
    try:
        before, after = agent_text.read(old or b""), agent_text.read(new)
        return agent_text.with_tools(old or b"", after.tools) == new and not any(_tools(before, after))
    except InputError:
        return False


def _summary(agent: AgentDefinition) -> str:
    tools = "every tool" if "*" in agent.tools else ", ".join(agent.tools) or "no tools"
    plain = AgentDefinition(name="", description="", tools=agent.tools)
    others = dict.fromkeys(change.where.rpartition(".")[2] for change in _of_agent(plain, agent))
    return tools + (f", and {', '.join(others)}" if others else "")


def _of_agent(old: AgentDefinition, new: AgentDefinition) -> Iterator[Change]:
    yield from _tools(old, new)
    name = new.name
    yield from of_mode(f"{name}.permissionMode", old.permission_mode, new.permission_mode)
    yield from of_servers(f"{name}.mcpServers", old.mcp_servers, new.mcp_servers)
    yield from of_hooks(f"{name}.hooks", old.hooks, new.hooks)
    if new.memory not in (None, old.memory):
        message = f"is {new.memory}, which turns on {', '.join(MEMORY_TOOLS)}"
        yield Change(f"{name}.memory", "setting", str(new.memory), message)
    if old.isolation not in (None, new.isolation):
        yield Change(f"{name}.isolation", "limit", "isolation", f"is no longer {old.isolation}")


def of_mode(where: str, old: str, new: str) -> Iterator[Change]:
    if new != old and _MODES.get(new, 6) > _MODES.get(old, 0):
        yield Change(where, "setting", new, f"is {new}, was {old}")


def of_servers(where: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Change]:
    for server, definition in new.items():
        if (server, definition) not in old.items():
            yield Change(
                where, "server", server, f"{'changes' if server in old else 'adds'} the server {server}"
            )


def of_hooks(where: str, old: dict[str, list[Any]], new: dict[str, list[Any]]) -> Iterator[Change]:
    for event in old | new:
        before, after = (_as_set(each.get(event, ())) for each in (old, new))
        if before != after:
            does = "runs another command" if after - before else "loses a hook, which may have blocked calls"
            yield Change(where, "setting", event, f"{event} {does}")


def _tools(old: AgentDefinition, new: AgentDefinition) -> Iterator[Change]:
    def has(names: Iterable[str], tool: str) -> bool:
        return any(tool_includes(each, tool) for each in names)

    held = (*old.tools, *(MEMORY_TOOLS if old.memory else ()))
    for tool in (each for each in new.tools if not has(new.disallowed_tools, each)):
        if not has(held, tool):
            message = "sets no limit now, so it grants every tool" if tool == "*" else f"adds {tool}"
            yield Change(f"{new.name}.tools", "limit" if tool == "*" else "tool", tool, message)
        for barred in (each for each in old.disallowed_tools if not has(new.disallowed_tools, each)):
            if tool_includes(tool, barred) or tool_includes(barred, tool):
                yield Change(f"{new.name}.disallowedTools", "deny", barred, f"no longer has {barred}")


def _as_set(hooks: Iterable[Any]) -> set[str]:
    """So that neither the order of hooks nor that of their keys counts."""
    return {json.dumps(json.loads(json.dumps(each, default=str)), sort_keys=True) for each in hooks}
