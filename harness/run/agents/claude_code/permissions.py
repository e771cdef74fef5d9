"""Carries the `deny` and `ask` rules of Claude Code's settings over to the tools that replace its own."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Self

from harness.base.errors import InputError
from harness.run.agents import shell_commands
from harness.run.agents.claude_code.user_settings import UserSettings
from harness.run.agents.host_patterns import in_workspace
from harness.spec.agent_files import user_folder
from harness.spec.policy import Policy
from harness.spec.policy_entries import read_pattern

_RULE = re.compile(r"\s*([^(\s]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_PATH_KEYS = {"Read": "deny", "Grep": "deny", "Glob": "deny", "Edit": "deny_write", "Write": "deny_write"}
_FAMILIES = {"Read": ("Read", "Grep", "Glob"), "Edit": ("Edit", "Write"), "Task": ("Agent",)}


@dataclass(frozen=True)
class CallRule:
    """A rule about a whole tool, a command or a type of subagent."""

    text: str
    tool: str
    specifier: str
    asks: bool

    def matches(self, tool: str, subject: str, arguments: Mapping[str, object]) -> bool:
        if not any(fnmatchcase(tool, name) for name in _FAMILIES.get(self.tool, [self.tool])):
            return tool.startswith(f"{self.tool}__")  # all of an MCP server's tools
        name, _, value = map(str.strip, self.specifier.partition(":"))
        if name in arguments and fnmatchcase(str(arguments[name]).lower(), value.lower()):
            return True  # as in Agent(model:opus)
        return not self.specifier or shell_commands.matches_any(self.specifier, subject)


@dataclass
class Restrictions:
    calls: list[CallRule] = field(default_factory=list)
    paths: dict[str, list[str]] = field(default_factory=lambda: {"deny": [], "deny_write": []})
    """Patterns for a policy, so that the sandbox enforces them. It cannot ask, so `ask` denies too."""

    @classmethod
    def of(cls, settings: UserSettings, project: Path | None) -> Self:
        found, top = cls(), project.resolve() if project else PurePosixPath("/workspace")
        sources = {user_folder() / "settings.json": settings.user, **settings.project, **settings.managed}
        for file, each in sources.items():
            base = user_folder() if each is settings.user else top
            for text in (*each.permissions.deny, *each.permissions.ask):
                try:
                    found._add(text, text not in each.permissions.deny, base, top)
                except ValueError as fault:
                    raise InputError(f"{file}: the rule {text} cannot be enforced: {fault}.") from None
        return found

    def _add(self, text: str, asks: bool, base: PurePosixPath | Path, top: PurePosixPath | Path) -> None:
        if not (rule := _RULE.fullmatch(text)):
            raise ValueError("expected TOOL or TOOL(SPECIFIER)")
        tool, specifier = rule[1], rule[2] or ""
        if tool in _PATH_KEYS and specifier:
            self.paths[_PATH_KEYS[tool]] += map(read_pattern, _patterns(specifier, str(base), str(top)))
        else:
            self.calls.append(CallRule(text, tool, specifier, asks))

    def rule_against(self, tool: str, subject: str, arguments: Mapping[str, object]) -> CallRule | None:
        """The rule that stops a call. `subject` is its command, or the type of subagent that it starts."""
        matching = (rule for rule in self.calls if rule.matches(tool, subject, arguments))
        return min(matching, key=lambda rule: rule.asks, default=None)

    def removes(self, tool: str) -> bool:
        """Whether the whole tool is denied."""
        return any(not (rule.specifier or rule.asks) and rule.matches(tool, "", {}) for rule in self.calls)

    def added_to(self, policy: Policy | None) -> Policy | None:
        """Ours go last, so that no `!` of the policy's takes one back."""
        if not any(self.paths.values()):
            return policy
        policy = policy or Policy()
        return policy.model_copy(
            update={key: (*getattr(policy, key), *new) for key, new in self.paths.items()}
        )

    def missing_from(self, policy: Policy | None) -> list[str]:
        held = policy or Policy()
        return [
            each for key, wanted in self.paths.items() for each in wanted if each not in getattr(held, key)
        ]


def _patterns(specifier: str, base: str, top: str) -> Iterator[str]:
    """A rule's path as patterns from the workspace's top. There are none if it lies outside the project."""
    if specifier.startswith("!"):  # an exception could lift a policy's own rule
        return
    starts = {"//": "", "~/": str(Path.home()), "/": base}
    if start := next((each for each in starts if specifier.startswith(each)), None):
        absolute = f"{starts[start]}/{specifier.removeprefix(start)}"
    elif specifier.startswith("../"):
        absolute = f"{top}/{specifier}"
    else:  # Claude Code applies these at any depth, unless they name several folders
        relative = specifier.removeprefix("./")
        yield f"**/{relative}" if re.fullmatch(r"[^/*]+/\*\*", relative) else relative or "*"
        return
    for spelling in dict.fromkeys([absolute, os.path.realpath(absolute)]):  # it may lead there by a link
        yield from in_workspace(spelling, top)
