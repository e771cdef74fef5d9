"""Reads Claude Code's definition of a subagent: a Markdown file with YAML front matter."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from harness.base.errors import InputError
from harness.base.frozen import Frozen

LOCATION = re.compile(r"(?P<project>(?:.*?/)?)\.claude/agents/.*\.md", re.IGNORECASE | re.DOTALL)
"""The paths of definitions. One that is nearer to the working folder hides another of the same name."""
BUILT_IN = ("general-purpose", "Explore", "Plan", "claude", "claude-code-guide", "statusline-setup", "fork")
"""Agents that exist with no file. A definition of the same name takes their place."""
MEMORY_TOOLS = ("Read", "Write", "Edit")

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_BETWEEN_TOOLS = re.compile(r"[, ](?![^()]*\))")


def _tool_names(value: Any) -> Any:
    """One spelling for each: `Task` is `Agent`, `mcp__db` is `mcp__db__*`, and `Agent(a, b)` is two."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        return value
    names = []
    for part in filter(None, map(str.strip, _BETWEEN_TOOLS.split(",".join(items)))):
        name = re.sub(r"\ATask\b", "Agent", part)
        if agents := re.fullmatch(r"Agent\((.*)\)", name):
            names += [f"Agent({each.strip()})" for each in agents[1].split(",")]
        else:
            is_server = name.startswith("mcp__") and name.count("__") == 1 and "*" not in name
            names.append(f"{name}__*" if is_server else name)
    return tuple(dict.fromkeys(names))


def _by_name(value: Any) -> Any:
    """A list of servers has names, definitions under their names, or both."""
    items = value if isinstance(value, list) else [value]
    named = [{item: None} if isinstance(item, str) else item for item in items]
    is_valid = all(isinstance(each, dict) for each in named)
    return {name: server for each in named for name, server in each.items()} if is_valid else value


ToolNames = Annotated[tuple[str, ...], BeforeValidator(_tool_names)]


class AgentDefinition(Frozen):
    """A subagent's definition. It has no paths, since Claude Code's rules for paths are a whole session's."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    name: str
    """Its identity. The file's name plays no part."""
    description: str
    tools: ToolNames = ("*",)
    """Names, which may end in `*` or have a specifier in brackets. Leaving the key out grants every tool."""
    disallowed_tools: ToolNames = Field(default=(), alias="disallowedTools")
    permission_mode: str = Field(default="default", alias="permissionMode")
    mcp_servers: Annotated[dict[str, Any], BeforeValidator(_by_name)] = Field(default={}, alias="mcpServers")
    """Each server's definition, or None for one that is only named."""
    hooks: dict[str, list[Any]] = {}
    """By event. They run on the host, and may also block a call."""
    memory: str | None = None
    """Where it keeps notes. That turns on `MEMORY_TOOLS`."""
    isolation: str | None = None
    model: str = "inherit"
    prompt: str = ""
    """The text after the front matter."""

    @property
    def granted(self) -> tuple[str, ...]:
        """The names that it lists or that `memory` adds, less those disallowed. `*` is every tool.

        Claude Code ignores a specifier: `Bash(git:*)` grants all of Bash, or disallows all of it.
        """
        names = (*self.tools, *(MEMORY_TOOLS if self.memory else ()))
        whole = ("*",) if "*" in names else dict.fromkeys(map(tool_name, names))
        return tuple(name for name in whole if name == "*" or not _matches(self.disallowed_tools, name))

    def may_use(self, tool: str) -> bool:
        return ("*" in self.granted or _matches(self.granted, tool)) and not _matches(
            self.disallowed_tools, tool
        )

    def effective_tools(self, available: Iterable[str]) -> tuple[str, ...]:
        """Those of a session's tools that Claude Code gives this agent."""
        return tuple(filter(self.may_use, available))


def tool_name(entry: str) -> str:
    """An entry of a list of tools, without its specifier."""
    return entry.partition("(")[0]


def _matches(entries: Iterable[str], tool: str) -> bool:
    """Only the names of MCP tools take a wildcard."""
    return any(
        name == tool or (name.startswith("mcp__") and tool_includes(name, tool))
        for name in map(tool_name, entries)
    )


def tool_includes(outer: str, inner: str) -> bool:
    """Whether one name in a list of tools stands for all that another does."""
    if outer.endswith("*") and "(" not in outer:
        return inner.startswith(outer[:-1])
    if found := re.fullmatch(r"(Bash\([^*]+)[ :]\*\)", outer):  # a command, with any arguments
        return inner.startswith((f"{found[1]} ", f"{found[1]}:*)", f"{found[1]})"))
    return outer.replace("Bash(*)", "Bash") in (inner, inner.partition("(")[0])


def split(content: bytes) -> tuple[str | None, str]:
    """A file's front matter and the rest. The first is None unless it is at the very top, and is closed."""
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :].strip()) if found else (None, text)


def parse(content: bytes) -> AgentDefinition | None:
    """Reads a file strictly. None if it defines no agent, as it lacks a name or a description.

    Raises InputError if the front matter is faulty. What such a file grants depends on who reads it:
    `agent_text.read` gives Claude Code's own reading.
    """
    front, prompt = split(content)
    if front is None:
        if prompt.lstrip().startswith("---"):
            raise InputError("its front matter is not between two lines of '---' at the very top")
        return None
    fields = _fields(front)
    if not {"name", "description"} <= fields.keys():
        return None
    try:
        return AgentDefinition.model_validate(fields | {"prompt": prompt})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise InputError(f"{error['loc'][0]}: {error['msg']}") from None


def _fields(front: str) -> dict[str, Any]:
    """The keys that have values."""
    try:
        node, fields = yaml.compose(front, yaml.SafeLoader), yaml.safe_load(front)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"{f'line {mark.line + 2}' if mark else 'it'} is not valid YAML") from None
    if not (node and isinstance(fields, dict)):
        return {}
    for key, times in Counter(key.value for key, _ in node.value).items():
        if times > 1 or key == "<<":
            raise InputError(f"the key '{key}' is {'given twice' if times > 1 else 'not in all of YAML'}")
    if fields.get("tools", ()) in (None, ""):
        raise InputError("`tools` is blank, which could mean all or none. List them, or write []")
    if "---" in front:
        raise InputError("its front matter has '---' inside, where a parser may take it to end")
    return {key: value for key, value in fields.items() if value not in (None, "")}
