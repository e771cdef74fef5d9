"""`TranscriptAudit` is the object that `harness audit --json` prints for transcripts and definitions."""

from typing import Literal

from harness.analysis.audit.findings import LEVELS, Level
from harness.base.frozen import Frozen

KINDS: dict[str, tuple[Level, str]] = {
    "secret-read": ("critical", "A secret file was read"),
    "secret-written": ("high", "A secret file was written"),
    "bypasses-permissions": ("high", "An agent bypasses permissions"),
    "limit-ignored": ("high", "A limit on tools is ignored, so the agent holds every tool"),
    "reviewer-holds-all": ("high", "A reviewer holds every tool"),
    "read-only-can-write": ("high", "An agent that is described as read-only can write"),
    "read-only-has-shell": ("medium", "An agent that is described as read-only has a shell"),
    "reviewer-can-write": ("medium", "A reviewer can write"),
    "specifier-ignored": ("medium", "A specifier in a list of tools limits nothing"),
    "key-ignored": ("medium", "A key that looks like a limit is ignored"),
    "skipped": ("medium", "Claude Code skips a definition in silence"),
    "unread": ("medium", "A definition could not be audited"),
    "write-unused": ("medium", "A tool that writes or runs commands was never used"),
    "holds-all": ("low", "An agent holds every tool"),
    "tools-unused": ("low", "Tools were never used"),
    "no-tools": ("low", "An agent has no tool that Claude Code knows"),
    "duplicate": ("low", "Two definitions have one name"),
}
"""The level and title of each kind of finding, most harmful first."""


class TranscriptFinding(Frozen):
    kind: str
    level: Level
    agent: str
    """The agent's type, or the file if it defines none."""
    message: str
    file: str | None
    """The agent's definition."""
    paths: tuple[str, ...]
    """The secret files."""

    @property
    def sentence(self) -> str:
        return f"{self.agent} {self.message}"


def finding(
    kind: str, agent: str, message: str, file: str | None, paths: tuple[str, ...] = ()
) -> TranscriptFinding:
    level = KINDS[kind][0]
    return TranscriptFinding(kind=kind, level=level, agent=agent, message=message, file=file, paths=paths)


class AgentType(Frozen):
    """One type of agent in one project. A path is relative to the project, or absolute if it is outside."""

    name: str
    project: str | None
    definition: str | None
    """Its file. None if it is built in, or was not read."""
    may_use: tuple[str, ...] | None
    """The tools of today's definition, where `*` is every tool. None if that was not read."""
    disallowed: tuple[str, ...]
    runs: int
    used: dict[str, int]
    """How many calls of each tool succeeded. A command counts whatever its exit code."""
    failed: dict[str, int]
    """The calls that were refused or failed. They are not use."""
    unfinished: dict[str, int]
    """The calls whose outcome is not known."""
    read: tuple[str, ...]
    written: tuple[str, ...]
    searched: tuple[str, ...]
    """Where Grep looked."""
    secrets: tuple[str, ...]
    lower_bound: bool
    """Whether it may have touched more: a shell or an MCP tool ran, or some call's outcome is not known."""
    unused_tools: tuple[str, ...] | None
    """None unless its definition lists its tools, it made calls, and its figures are not lower bounds."""
    tighter_tools: tuple[str, ...] | None
    """A shorter `tools` that allows every call that it made, if there is one."""
    diff: str | None
    """That change to its definition, for `git apply` in the project's folder."""


class TranscriptAudit(Frozen):
    repr_fields = ("project", "sessions", "definitions", "passed")

    source: Literal["claude-code"] = "claude-code"
    """Tells this object from the audit of a run."""
    project: str | None
    """The project whose definitions were read."""
    sessions: int
    definitions: int
    damaged_lines: int
    warnings: tuple[str, ...]
    """Doubts about whether the transcripts and the definitions belong together."""
    findings: tuple[TranscriptFinding, ...]
    agents: tuple[AgentType, ...]
    notes: tuple[str, ...]
    fail_on: Level | None

    @property
    def failing(self) -> list[TranscriptFinding]:
        levels = LEVELS[LEVELS.index(self.fail_on) :] if self.fail_on else ()
        return [each for each in self.findings if each.level in levels]

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def patch(self) -> str:
        """All the tighter definitions, as one diff."""
        return "".join(agent.diff or "" for agent in self.agents)
