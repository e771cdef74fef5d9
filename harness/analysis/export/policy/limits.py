"""The most that one agent may hold, by all of a policy's rules for it together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

from harness.spec.policy import Policy
from harness.spec.policy_entries import spellings
from harness.spec.rule import Rule, denying
from sandbox import hostnames
from sandbox.grant import Grant

_READING = ("Read", "Grep", "Glob")
_WITHOUT_FILES = ("WebSearch", "WebFetch", "RequestAccess")
_WITHOUT_COMMANDS = (*_READING, *_WITHOUT_FILES, "Write", "Edit")


@dataclass
class AgentLimits:
    policy: Policy
    rules: dict[str, Rule]
    """Those that apply, by their places in the policy, such as `roles.editor`."""
    files: Collection[str]

    @cached_property
    def tools(self) -> tuple[str, ...] | None:
        """None if no rule limits them."""
        lists = [rule.tools for rule in self.rules.values() if rule.tools is not None]
        return tuple(tool for tool in lists[0] if all(tool in each for each in lists)) if lists else None

    @cached_property
    def hosts(self) -> tuple[str, ...] | None:
        """None if no rule limits them."""
        given = *(rule.hosts for rule in self.rules.values()), self.policy.hosts
        lists = [hosts for hosts in given if hosts is not None]
        return reduce(hostnames.common, lists) if lists else None

    @property
    def has_file_tools(self) -> bool:
        return self._has_tool_besides(_WITHOUT_FILES)

    @property
    def can_write(self) -> bool:
        return self._has_tool_besides((*_READING, *_WITHOUT_FILES))

    @property
    def runs_commands(self) -> bool:
        return self._has_tool_besides(_WITHOUT_COMMANDS)

    @cached_property
    def grant(self) -> Grant:
        """The paths that the rules allow and that its tools can use."""
        readable = (".",) if self.has_file_tools else ()
        grant = Grant(write=readable) if self.can_write else Grant(read=readable)
        for rule in self.rules.values():
            grant = rule.narrow(grant, self.files)
        return denying(grant, [spellings(self.policy.deny)], [spellings(self.policy.deny_write)])

    def places(self, key: str) -> list[str]:
        """Where its rules set this key, such as `ceiling.tools`."""
        return [f"{place}.{key}" for place, rule in self.rules.items() if key in rule.model_fields_set]

    def _has_tool_besides(self, names: Iterable[str]) -> bool:
        return self.tools is None or not set(self.tools).issubset(names)


def of_manager(policy: Policy, files: Collection[str]) -> AgentLimits:
    return AgentLimits(policy, {"manager": policy.manager or Rule()}, files)


def of_subagent(policy: Policy, name: str, files: Collection[str]) -> AgentLimits:
    """`name` is a role, or a subagent's name or type. "" stands for one that the policy does not name."""
    places = {id(rule): ".".join(place) for place, rule in policy.limits.items()}
    rules = policy.rules_for(name, policy.role_of_type(name, files))
    return AgentLimits(policy, {places[id(rule)]: rule for rule in rules if id(rule) in places}, files)


def is_name_pattern(key: str) -> bool:
    """Whether a key of `subagents` stands for many names."""
    return any(sign in key for sign in "*?[")
