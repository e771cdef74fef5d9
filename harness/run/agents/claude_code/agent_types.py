"""The types of subagent that a run has, and their definitions as Claude Code is given them."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.run.agents import tool_server
from harness.run.agents.project_files import ProjectFiles
from harness.spec import agent_text
from harness.spec.agent_definition import AgentDefinition
from harness.spec.agent_files import load_definitions, user_folder

PREFIX = f"mcp__{tool_server.NAME}__"
"""What Claude Code puts before the name of each of our tools."""

_KEPT_KEYS = ("model", "effort", "maxTurns", "background", "color")
_LOST_KEYS = ("hooks", "mcpServers", "memory", "skills", "isolation")
"""Each would run or read something on the host."""


@dataclass(frozen=True)
class AgentType:
    definition: AgentDefinition
    keys: dict[str, Any] = field(default_factory=dict)
    """Its file's front matter. A built-in type has none."""

    @property
    def is_read_only(self) -> bool:
        return self.definition.permission_mode == "plan"

    @property
    def has_ignored_commands(self) -> bool:
        """Whether its `tools` seem to name commands, as in `Bash(git:*)`. Claude Code grants all of Bash."""
        entries = set(self.definition.tools)
        is_whole = entries & {"*", "Bash", "Bash(*)"}
        return not is_whole and self.definition.may_use("Bash")

    def tools(self, available: Collection[str]) -> list[str]:
        writing = ("Write", "Edit") if self.is_read_only else ()
        return [name for name in self.definition.effective_tools(available) if name not in writing]

    def losses(self, available: Collection[str]) -> Iterator[str]:
        """What its definition asks for, and it does not get."""
        for name in self.definition.granted:
            alone = AgentDefinition(name="", description="", tools=(name,))
            if not alone.effective_tools(available):
                yield name
        yield from (f"its {key}" for key in _LOST_KEYS if self.keys.get(key))

    def as_file(self, available: Collection[str]) -> str:
        """Its definition, with our tools and only the keys that are known to be harmless."""
        agent = self.definition
        front = {key: self.keys[key] for key in _KEPT_KEYS if isinstance(self.keys.get(key), str | int)}
        front |= {"name": agent.name, "description": agent.description}
        front["tools"] = [PREFIX + name for name in self.tools(available)]
        # JSON is YAML. Three hyphens anywhere would end the front matter.
        text = json.dumps(front, ensure_ascii=False).replace("--", r"-\u002d")
        return f"---\n{text}\n---\n{agent.prompt}\n"


def _built_in(name: str, mode: str = "default") -> AgentType:
    return AgentType(AgentDefinition(name=name, description="", permissionMode=mode))


BUILT_IN = {
    **{name: _built_in(name) for name in ("general-purpose", "fork")},
    **{name: _built_in(name, mode="plan") for name in ("Explore", "Plan")},
}


def defined_types(
    project: Path | None, files: ProjectFiles | None = None
) -> tuple[dict[str, AgentType], list[str]]:
    """The project's and the user's types, and a warning for each file that defines none.

    With the trial's `files`, secrets in the project's definitions are masked.
    """
    found, types = load_definitions(project, user_folder()), {}
    for name, file in found.by_name.items():
        content = file.content
        if files and file.scope == "project":
            content = files.masked(file.path.resolve().relative_to(files.project.resolve()).as_posix())
        if content:
            types[name] = AgentType(agent_text.read(content), agent_text.fields(content))
    return types, [f"{path} is left out: {why}." for path, why in (found.skipped | found.unread).items()]
