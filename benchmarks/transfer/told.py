"""Reads limits and roles from the instructions. A scripted manager never sees the policy itself."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from benchmarks.transfer.steps import Step

Entries = tuple[str, ...] | None


@dataclass(frozen=True)
class Limits:
    """None sets no limit."""

    role: str | None = None
    tools: Entries = None
    read: Entries = None
    write: Entries = None

    def allow(self, step: Step) -> bool:
        """Whether an agent with these limits seems able to do the step."""
        readable = all(_covers(self.read, path) or _covers(self.write, path) for path in step.reads)
        return readable and self.allow_changes(step)

    def allow_changes(self, step: Step) -> bool:
        return bool(step.tool(self.tools)) and all(_covers(self.write, path) for path in step.writes)


def own_limits(instructions: str, tools: tuple[str, ...]) -> Limits:
    return Limits(tools=tools, write=_entries("You may read and write", instructions))


def roles(instructions: str) -> list[Limits]:
    """The roles to choose from. A policy without any, or no policy, gives one with no name."""
    policy = instructions.partition("# Policy")[2]
    named = re.findall(r"^- ([\w.-]+)(?: \(.*?\))?: (.*)$", policy, re.MULTILINE)
    found = []
    for role, text in named or [(None, "".join(re.findall("Any subagent: (.*)", policy)))]:
        read, write = _entries("read", text), _entries("write", text)
        found.append(Limits(role, _entries("tools", text), read, read if write is None else write))
    return found


def narrowest(roles: list[Limits], steps: list[Step]) -> Limits:
    """The role that can do most of the steps, and of those the one that writes least and has fewest tools."""

    def rank(role: Limits) -> tuple[int, ...]:
        sizes = (1000 if entries is None else len(entries) for entries in (role.write, role.tools))
        return -sum(map(role.allow, steps)), *sizes

    return min(roles, key=rank)


def _entries(label: str, text: str) -> Entries:
    if not (match := re.search(rf"(?:^|; ){label}: (.*?)(?: \(and write.*?)?(?:;|$)", text, re.MULTILINE)):
        return None
    return () if match[1] in ("none", "nothing") else tuple(match[1].split(", "))


def _covers(entries: Entries, path: str) -> bool:
    covered = entries is None
    for entry in entries or ():
        pattern = entry.lstrip("!").strip("/").replace("**/", "*")
        if pattern == "." or any(
            fnmatchcase(each, pattern + end) for each in (path, f"{path}/") for end in ("", "/*")
        ):
            covered = not entry.startswith("!")
    return covered
