"""What an export of a policy returns."""

from dataclasses import dataclass, field
from typing import Literal

from harness.base.frozen import Frozen

Target = Literal["claude-code", "docker"]


class Difference(Frozen):
    """One way in which the target departs from the policy."""

    rule: str
    """Its place in the policy, such as `roles.editor.write`. Empty for what every run of ours has."""
    reason: str


class ExportedPolicy(Frozen):
    """A policy in another tool's terms. A rule that neither list names is enforced as it is written."""

    format: Target
    text: str
    """For claude-code, a patch for the project. For docker, a script that takes an image and a command."""
    files: dict[str, str] = {}
    """For claude-code, the text of each new or changed file, by its path in the project."""
    arguments: list[str] = []
    """For docker, what goes between `docker run` and the image."""
    not_enforced: list[Difference]
    """Where the target allows more than the policy does."""
    stricter: list[Difference]
    """Where it allows less."""
    notes: list[str]


@dataclass
class Differences:
    """Collects the result's lists while an export is worked out."""

    not_enforced: list[Difference] = field(default_factory=list)
    stricter: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def allows_more(self, rule: str, reason: str) -> None:
        _add(self.not_enforced, Difference(rule=rule, reason=reason))

    def allows_less(self, rule: str, reason: str) -> None:
        _add(self.stricter, Difference(rule=rule, reason=reason))


def _add(found: list[Difference], difference: Difference) -> None:
    if difference not in found:
        found.append(difference)
