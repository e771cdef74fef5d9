"""A policy: the most that the manager and its subagents may hold. It narrows grants, and refuses none."""

import math
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import AfterValidator, model_validator

from harness.base.frozen import Frozen, format_up_to
from harness.base.groups import grouped
from harness.spec.policy_entries import entry_for, is_pattern, read_pattern, spellings
from harness.spec.rule import Rule, denying
from harness.spec.scenario import ONE_OR_MORE, Id
from sandbox import hostnames
from sandbox.grant import Grant, Hosts, normalise

FORMAT = 3
OLD_FORMATS = ("1", "2")
"""They have no patterns, hosts or roles."""
ANY_TYPE = "*"
"""The last key of `subagents` in a policy that is drawn by type. It holds for the types that no run had."""

Denied = Annotated[tuple[Annotated[str, AfterValidator(read_pattern)], ...], ONE_OR_MORE]


class RoleRule(Rule):
    """A kind of subagent that the manager may choose, and the most that one may hold."""

    description: str = ""
    """What it is for. The manager chooses by this."""


class Policy(Frozen):
    """A policy file. A grant that goes beyond it is narrowed to fit."""

    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    """The version of this file format."""
    deny: Denied = ()
    """Patterns, as in .gitignore, of what no agent may read or write, whatever else allows it."""
    deny_write: Denied = ()
    """The same, but what they match may still be read."""
    hosts: Annotated[Hosts, ONE_OR_MORE] | None = None
    """The only hosts that any agent may reach."""
    manager: Rule | None = None
    """Limits what the manager does itself. It does not limit what the manager may grant."""
    ceiling: Rule = Rule()
    """Limits every subagent."""
    roles: dict[Id, RoleRule] = {}
    """If there are any, every subagent gets one of them, and is limited by it too."""
    subagents: dict[str, Rule] = {}
    """Further limits for a subagent, found by its name, or else by the first pattern that matches it."""
    granted: Rule | None = None
    """All that the audited runs granted to subagents. It limits nothing: `--baseline` compares with it."""
    manager_granted: Rule | None = None
    """All that the audited runs' manager held. Like `granted`, it limits nothing."""
    granted_to: dict[str, Rule] = {}
    """What they granted to subagents of each job, such as `reader`, or of each type. It limits nothing."""
    known_leaks: tuple[str, ...] = ()
    """What a misled subagent of the audited runs could have leaked, and where to. Any other is new risk."""

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, fields: Any) -> Any:
        """Formats 1 and 2 had no patterns, so a `*`, `?` or `!` in them is part of a file's name."""
        if not isinstance(fields, dict) or str(fields.get("format")) not in OLD_FORMATS:
            return fields
        return {key: _with_literal_paths(value) for key, value in fields.items()} | {"format": FORMAT}

    @property
    def limits(self) -> dict[tuple[str, ...], Rule]:
        """Each rule that limits an agent, by its place in the file."""
        rules: dict[tuple[str, ...], Rule] = {("manager",): self.manager} if self.manager else {}
        rules["ceiling",] = self.ceiling
        rules |= {("roles", name): rule for name, rule in self.roles.items()}
        return rules | {("subagents", name): rule for name, rule in self.subagents.items()}

    @property
    def has_patterns(self) -> bool:
        return any(rule.has_patterns for rule in self.limits.values())

    def narrow(self, grant: Grant, name: str, role: str | None, files: Collection[str]) -> Grant:
        """A subagent's grant under this policy. `files` are the workspace's, for patterns to be tried on.

        If the policy has roles and `role` is not one of them, the subagent gets `role_for` its grant.
        """
        if self.roles and role not in self.roles:
            role = self.role_for(grant, files)
        for rule in self.rules_for(name, role):
            grant = rule.narrow(grant, files)
        return self._for_anyone(grant)

    def narrow_manager(self, grant: Grant, files: Collection[str]) -> Grant:
        return self._for_anyone(self.manager.narrow(grant, files) if self.manager else grant)

    def rules_for(self, name: str, role: str | None) -> list[Rule]:
        """The rules that limit a subagent with this name and role."""
        of_role = [self.roles[role]] if role in self.roles else []
        return [*of_role, self.rule_named(name), self.ceiling]

    def rule_named(self, name: str) -> Rule:
        matching = (rule for pattern, rule in self.subagents.items() if fnmatchcase(name, pattern))
        return self.subagents.get(name) or next(matching, Rule())

    def role_for(self, grant: Grant, files: Collection[str]) -> str:
        """The role for a subagent that was given none: the narrowest of those that keep most of its grant."""

        def kept(role: str) -> tuple[int, ...]:
            left = self.roles[role].narrow(grant, files)
            named = {*files, *left.readable}
            writes, reads = (sum(map(may, named)) for may in (left.may_write, left.may_read))
            return reads > 0, writes > 0, len(left.tools) + len(left.hosts), writes, reads

        ranked = grouped(self.roles, kept)
        return min(ranked[max(ranked)], key=lambda role: self._width(role, files))

    def role_of_type(self, type: str, files: Collection[str]) -> str | None:
        """The user's own agent picks no role. A type gets the one of its name, or else the narrowest."""
        if type in self.roles:
            return type
        return min(self.roles, key=lambda role: self._width(role, files), default=None)

    def _width(self, role: str, files: Collection[str]) -> tuple[float, ...]:
        """The most that a role allows. A subagent keeps its role, so an amendment could bring it all this."""
        rule = self.roles[role]
        most = rule.narrow(Grant(write=(".",)), files)
        named = {*files, *most.readable}
        tools, hosts = (math.inf if each is None else len(each) for each in (rule.tools, rule.hosts))
        return sum(map(most.may_write, named)), tools, hosts, sum(map(most.may_read, named))

    def _for_anyone(self, grant: Grant) -> Grant:
        hosts = grant.hosts if self.hosts is None else hostnames.common(grant.hosts, self.hosts)
        return denying(grant.with_fields(hosts=hosts), [spellings(self.deny)], [spellings(self.deny_write)])


def _with_literal_paths(value: Any, is_paths: bool = False) -> Any:
    if isinstance(value, Mapping):
        return {
            key: _with_literal_paths(each, key in ("read", "write", "names")) for key, each in value.items()
        }
    if is_paths and isinstance(value, list | tuple):
        return [_with_literal_paths(each, is_paths) for each in value]
    return entry_for(normalise(value)) if is_paths and isinstance(value, str) and is_pattern(value) else value
