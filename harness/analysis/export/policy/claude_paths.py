"""Finds the paths that no agent may read or write. Only those can be denied, since rules are shared."""

import re
from collections.abc import Collection, Sequence
from posixpath import basename

from harness.analysis.export.policy import claude_deny
from harness.analysis.export.policy.limits import AgentLimits
from harness.analysis.export.policy.project import Project
from harness.analysis.export.policy.result import Differences
from harness.base.text import some
from harness.spec.policy import Policy
from harness.spec.policy_entries import spellings
from sandbox import gitignore
from sandbox.grant import Grant, topmost
from sandbox.paths import ancestors, within
from sandbox.touches import CACHES

_CLAUDES_OWN = (".claude", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
"""A rule against reading these would stop Claude Code from loading them."""


class ClosedPaths:
    def __init__(self, policy: Policy, project: Project, everyone: Sequence[AgentLimits]) -> None:
        self._policy, self._project, self._everyone = policy, project, everyone
        instructions = {path for path in project.paths if basename(path) in _CLAUDES_OWN}
        self._needed = instructions | project.dependencies | project.history
        spared = self._needed.union(path for path in project.folders if basename(path) in CACHES)
        self._paths = {path for path in project.paths if not within(path, spared)}
        # A folder stays open if a rule names a path in it that is still to be made.
        points = self._paths.union(*(agent.grant.readable for agent in everyone))
        self._unread = self._outside([path for path in points if self._any_reads(path)])
        self._unwritten = self._outside([path for path in points if self._any_writes(path)])

    def rules(self) -> list[str]:
        """They name each match of `deny_write` too, since on Linux the sandbox ignores Edit's wildcards."""
        denied = {path for path in self._unread if gitignore.matches(spellings(self._policy.deny), path)}
        closed = ("Read", self._unread), ("Edit", self._unwritten)
        return [claude_deny.for_path(tool, path) for tool, paths in closed for path in sorted(paths - denied)]

    def list_differences(self, found: Differences) -> None:
        rules = {place: rule for agent in self._everyone for place, rule in agent.rules.items()}
        for place, rule in rules.items():
            self._list_rule(place, rule.narrow(Grant(write=(".",)), self._project.files), found)
            if rule.names:
                found.allows_less(
                    f"{place}.names", "A folder that no agent may read cannot be listed either."
                )
        needed = (path for path in topmost(self._needed) if not within(path, self._unread))
        if kept := [path for path in needed if not self._any_writes(path)]:
            found.allows_more(
                "", f"These get no rule, since Claude Code or commands need them: {some(kept)}."
            )
        if odd := [path for path in self._unwritten - self._unread if re.search(r"[\[*?\\]| \Z", path)]:
            found.allows_more(
                "", f"On Linux, a script can write these, which look like patterns: {some(odd)}."
            )
        if self._unread or self._policy.deny:
            found.allows_more("", "A denied file's name shows, and git's history or a worktree may hold it.")
            found.notes.append(
                "In the sandbox, git takes denied files for changed. Do not commit them there."
            )
        if secrets := [
            path for path in self._project.private & self._paths if not within(path, self._unread)
        ]:
            found.notes.append(
                f"These stay open, though a run withholds them. Add to `deny`: {some(secrets)}."
            )

    def _list_rule(self, place: str, own: Grant, found: Differences) -> None:
        """Says what the agents of one rule can reach beyond it. `own` is all that the rule allows."""
        agents = [agent for agent in self._everyone if place in agent.rules]
        for key, is_used, may, exceptions, closed in (
            ("read", any(each.has_file_tools for each in agents), own.may_read, own.deny, self._unread),
            ("write", any(each.can_write for each in agents), own.may_write, own.deny_write, self._unwritten),
        ):
            if is_used and (exceptions or not may(".")):
                extra = [
                    path for path in self._outside([*filter(may, self._paths)]) if not within(path, closed)
                ]
                shared = f"All agents share their paths, so it can also {key} {some(extra)}."
                found.allows_more(
                    f"{place}.{key}", shared if extra else "It holds only for paths that exist now."
                )

    def _any_reads(self, path: str) -> bool:
        return any(agent.grant.may_read(path) for agent in self._everyone)

    def _any_writes(self, path: str) -> bool:
        return any(agent.grant.may_write(path) for agent in self._everyone)

    def _outside(self, open_paths: Collection[str]) -> set[str]:
        """The outermost paths that neither are open, nor lead to one that is."""
        ways = {*open_paths, *(folder for path in open_paths for folder in ancestors(path))}
        return set(topmost(self._paths - ways))
