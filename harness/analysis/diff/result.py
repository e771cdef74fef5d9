"""What `harness diff` finds."""

from typing import Literal, NamedTuple

from harness.base.frozen import Frozen

Kind = Literal[
    "tool", "path", "host", "role", "deny", "limit", "file", "agent", "server", "key", "setting", "unreadable"
]


class Change(NamedTuple):
    """A widening, before it is put down to a file."""

    where: str
    kind: Kind
    value: str
    message: str


class Widening(Frozen):
    """One thing that the new version grants, and the old one did not."""

    file: str
    where: str
    """The key in the file, such as `roles.editor.write`. Empty for the file as a whole."""
    kind: Kind
    """`limit` is a key or a rule that was removed, and `file` a policy that was."""
    value: str
    """The tool, path, pattern, host or name."""
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.where, self.message)))


class GrantDiff(Frozen):
    """The object that `harness diff --json` prints."""

    base: str
    head: str
    files: list[str]
    """The policies, definitions, configs and scenarios that were found in either version."""
    widenings: list[Widening]
    notes: list[str]
    passed: bool
    """Whether there is no widening."""
