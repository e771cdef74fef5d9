"""The minimal grants, as a policy that a person can read."""

import glob
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import yaml

from harness.analysis.audit.minimal import union
from harness.analysis.audit.result import Role
from harness.base.groups import grouped
from harness.spec.policy import FORMAT, Policy
from harness.spec.rule import Rule
from sandbox.grant import Grant

_MAX_NAMED = 5
_COMMENTS = {
    "manager": "What the manager may do itself. This does not limit what it may grant.",
    "ceiling": "No subagent holds more than this, whatever it is called.",
    "subagents": "Tighter limits, by name or by the first pattern that matches.",
    "granted": "What the runs granted. It limits nothing: `harness audit --baseline` tells new access by it.",
    "manager_granted": "Likewise, what their manager held.",
}


def policy_of(roles: Sequence[Role]) -> Policy:
    managers = [role for role in roles if role.is_manager]
    subagents = [role for role in roles if not role.is_manager]
    return Policy(
        manager=Rule.of(union(role.minimal for role in managers)),
        ceiling=Rule.of(union(role.minimal for role in subagents)),
        subagents={pattern: Rule.of(grant) for pattern, grant in _by_pattern(subagents).items()},
        granted=Rule.of(union(role.held for role in subagents)),
        manager_granted=Rule.of(union(role.held for role in managers)),
    )


def text(roles: Sequence[Role], verified: bool | None) -> str:
    sections = policy_of(roles).model_dump(mode="json", exclude_defaults=True)
    state = "Verified by replay." if verified else "Not verified: see `harness audit --verify`."
    parts = [f"# A policy for `harness run --policy`. {state}\nformat: {FORMAT}\n"]
    dump = partial(yaml.dump, Dumper=_Dumper, sort_keys=False, width=100, allow_unicode=True)
    parts += [f"# {_COMMENTS[key]}\n{dump({key: value})}" for key, value in sections.items()]
    return "\n".join(parts)


def _by_pattern(roles: Sequence[Role]) -> dict[str, Grant]:
    """The grants by name. Many subagents whose names differ only in their numbers share one pattern."""
    families = grouped(roles, lambda role: re.sub(r"\d+", "*", glob.escape(role.name)))
    grants: defaultdict[str, list[Grant]] = defaultdict(list)
    for pattern, family in families.items():
        is_many = len({role.name for role in family}) > _MAX_NAMED
        for role in family:
            grants[pattern if is_many else glob.escape(role.name)].append(role.minimal)
    return {pattern: union(each) for pattern, each in grants.items()}


class _Dumper(yaml.SafeDumper):
    """Writes a short list on one line, and a long one with an item on each, which reads better in a diff."""

    # Other control characters are written in hex, since the loader refuses an escape such as \b as a typo.
    ESCAPE_REPLACEMENTS = {"\n": "n", '"': '"', "\\": "\\"}  # type: ignore[misc]

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=len(", ".join(data)) <= 70)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(list, _Dumper.represent_list)
