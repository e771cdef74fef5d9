"""Gives each of Claude Code's agents the tools of its rule. A definition that exists is only narrowed."""

import re
from collections.abc import Sequence
from itertools import count

import yaml

from harness.analysis.export.policy import limits
from harness.analysis.export.policy.limits import AgentLimits
from harness.analysis.export.policy.project import Project
from harness.analysis.export.policy.result import Differences
from harness.base.errors import InputError
from harness.base.text import some
from harness.models.prompts import render
from harness.spec import agent_text
from harness.spec.agent_definition import BUILT_IN, MEMORY_TOOLS, AgentDefinition, tool_name
from harness.spec.agent_files import AGENTS_FOLDER, DefinitionFile, load_definitions
from harness.spec.policy import Policy

_MAIN = "harness-manager"
_GENERAL = "general-purpose"
_SHARED_TOOLS = ("Read", "Grep", "Glob", "Edit", "Write", "Bash", "WebSearch", "WebFetch")
"""Those of ours that Claude Code has too, under the same names."""
_MAIN_KEEPS = ("SendMessage", "TaskStop", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "TodoWrite")
"""Besides `Agent`, the main agent's tools for delegating and for talking to the user."""
_PLAIN_NAME = re.compile(r"(?!.*---)\w[\w .-]*")


class Agents:
    def __init__(self, policy: Policy, project: Project, main: str | None, found: Differences) -> None:
        self._policy, self._project, self._found = policy, project, found
        self._existing = load_definitions(project.root)
        self.main = main
        """The definition that the main agent runs as."""
        self.texts: dict[str, str] = {}
        """Each new or changed definition, by its path in the project."""
        self.denied: list[str] = []
        """The types that would break their rule, and cannot be narrowed."""

    def write(self) -> None:
        policy, manager = self._policy, limits.of_manager(self._policy, self._project.files)
        if manager.tools is not None:
            self.main = self.main or _MAIN
        named = [*policy.roles, *(name for name in policy.subagents if not limits.is_name_pattern(name))]
        # A definition would replace a built-in type's prompt too, so one that is limited is denied instead.
        named = [name for name in named if name not in BUILT_IN or not self._is_limited(name)]
        types = list(dict.fromkeys([*self._existing.by_name, *named]))
        types = [name for name in types if name != self.main]
        others_are_limited = self._is_limited("")
        if others_are_limited and not types:
            types = [_GENERAL]
        for name in dict.fromkeys([*types, *BUILT_IN]):
            self._write_subagent(name, is_wanted=name in types)
        startable = [name for name in types if name not in self.denied]
        is_closed = self._write_main(manager, startable if others_are_limited else None)
        if not is_closed or any(self._limits(name).tools is None for name in startable):
            self._list_unseen()
        if lost := [name for name in self.denied if self._limits(name).tools != ()]:
            self._found.allows_less(
                "", f"These have no definition to narrow, and are denied: {some(lost, 10)}."
            )
        if is_closed and self._limits("").tools != ():
            self._found.allows_less(
                "", f"A new type can be started only once the `tools` of {self.main} name it."
            )
        # As a subagent, it would have the main agent's tools.
        if self.main and (self.main == _MAIN or self._is_limited(self.main)):
            self.denied.append(self.main)
        for path, why in self._existing.unread.items():
            self._found.allows_more("", f"{path.relative_to(self._project.root)} is not narrowed: {why}.")

    def _limits(self, name: str) -> AgentLimits:
        return limits.of_subagent(self._policy, name, self._project.files)

    def _is_limited(self, name: str) -> bool:
        return bool(self._policy.roles) or self._limits(name).tools is not None

    def _files_of(self, name: str | None) -> list[DefinitionFile]:
        files = *self._existing.by_name.values(), *self._existing.hidden
        return [file for file in files if file.agent.name == name]

    def _write_subagent(self, name: str, is_wanted: bool) -> None:
        agent = self._limits(name)
        if files := self._files_of(name):
            for file in files:
                self._narrow(file, agent, self._usable(agent, file.agent))
        elif name in BUILT_IN and not self._is_limited(name):
            return
        elif is_wanted and _PLAIN_NAME.fullmatch(name):
            tools = self._usable(agent)
            role = self._policy.roles.get(name)
            about = render("exported/description", name=name, given=role.description if role else "")
            self._create(name, about, tools, render("exported/subagent", description=about))
        elif self._is_limited(name):
            self.denied.append(name)

    def _write_main(self, manager: AgentLimits, startable: list[str] | None) -> bool:
        """Returns whether the main agent can start only the types in `startable`."""
        if manager.tools is None or not self.main:
            return False
        starts = ["Agent"] if not startable else [f"Agent({', '.join(startable)})"]
        if files := self._files_of(self.main):
            for file in files:
                self._narrow(
                    file, manager, [*(self._usable(manager, file.agent) or ()), *starts, *_MAIN_KEEPS]
                )
            listed = [tool for tool in files[0].agent.tools if tool.startswith("Agent(")]
            if barred := [name for name in startable or () if listed and f"Agent({name})" not in listed]:
                self._found.allows_less("", f"The `tools` of {self.main} do not let it start {some(barred)}.")
            return bool(startable) and (not listed or {tool[6:-1] for tool in listed} <= set(startable or ()))
        if self.main != _MAIN:
            self._found.allows_more(
                "manager.tools", f"The project does not define {self.main}, its main agent."
            )
            return False
        # With no prompt of its own, the main agent keeps Claude Code's.
        tools = [*(self._usable(manager) or ()), *starts, *_MAIN_KEEPS]
        self._create(_MAIN, render("exported/manager"), tools, prompt="")
        return bool(startable)

    def _usable(self, agent: AgentLimits, definition: AgentDefinition | None = None) -> list[str] | None:
        """Those of the rule's tools that Claude Code has. None if the rule sets no limit."""
        if agent.tools is None:
            return None
        known = {*_SHARED_TOOLS, *(map(tool_name, definition.tools) if definition else ())}
        usable = [tool for tool in agent.tools if tool in known or tool.startswith("mcp__")]
        if others := [tool for tool in agent.tools if tool not in usable]:
            reason = f"Left out, as Claude Code has no named commands or tools of ours: {some(others)}."
            self._found.allows_less(agent.places("tools")[0], reason)
        return usable

    def _narrow(self, file: DefinitionFile, agent: AgentLimits, allowed: Sequence[str] | None) -> None:
        if allowed is None:
            return
        old, path = file.agent, str(file.path.relative_to(self._project.root))
        names = {tool_name(tool): tool for tool in allowed}
        kept = [tool for tool in old.tools if tool_name(tool) in names]
        if "*" in old.tools or any(tool.startswith("mcp__") and "*" in tool for tool in old.tools):
            listed = set(map(tool_name, kept))
            kept += [tool for name, tool in names.items() if name not in listed and old.may_use(name)]
        kept = [names[tool] if tool == "Agent" else tool for tool in kept]
        if tuple(kept) != old.tools:
            try:
                self.texts[path] = agent_text.with_tools(file.content, kept).decode(errors="surrogateescape")
            except InputError as fault:
                raise InputError(f"{path}: {fault}.") from None
        if by_memory := [
            tool for tool in MEMORY_TOOLS if old.memory and old.may_use(tool) and tool not in names
        ]:
            reason = f"`memory` in {path} turns on {', '.join(by_memory)}. List them in `disallowedTools`."
            self._found.allows_more(agent.places("tools")[0], reason)

    def _create(self, name: str, description: str, tools: Sequence[str] | None, prompt: str) -> None:
        root, stem = self._project.root, f"{AGENTS_FOLDER}/{name.lower().replace(' ', '-')}"
        if why := self._existing.skipped.get(root / f"{stem}.md"):
            raise InputError(f"Claude Code skips {stem}.md, as {why}. Mend or remove it, and export again.")
        paths = (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in count(1))
        path = next(each for each in paths if each not in self.texts and not (root / each).exists())
        # A `---` anywhere would end the front matter, and the list of tools would be lost.
        fields = {"name": name, "description": re.sub("-{3,}", "--", " ".join(description.split()))}
        front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1 << 20)
        content = (f"---\n{front}---\n" + (f"\n{prompt}\n" if prompt else "")).encode()
        self.texts[path] = (content if tools is None else agent_text.with_tools(content, tools)).decode()
        if name != _MAIN:
            hides = (
                "the built-in agent and its prompt" if name in BUILT_IN else "any of your own of that name"
            )
            self._found.notes.append(f"{path} is new, with a short prompt. It replaces {hides}.")

    def _list_unseen(self) -> None:
        reason = "A type from a plugin, from your own ~/.claude or from a later file keeps its tools."
        for place, rule in self._policy.limits.items():
            is_general = place == ("ceiling",) or (
                place[0] == "subagents" and limits.is_name_pattern(place[1])
            )
            if is_general and rule.tools is not None:
                self._found.allows_more(".".join([*place, "tools"]), reason)
        if self._policy.roles:
            self._found.allows_more("roles", reason)
