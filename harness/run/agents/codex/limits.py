"""Reads what Codex's own sandbox would have kept from an agent, so that ours keeps it too."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.base.errors import InputError
from harness.run.agents.codex.toml import Table, table
from harness.run.agents.host_patterns import in_workspace
from harness.spec.policy import Policy
from harness.spec.policy_entries import read_pattern
from sandbox.paths import WORKSPACE

EVERYTHING = "*"
_BUILT_IN = {":read-only": "read", ":workspace": "write", ":danger-full-access": "write"}
_MODES = {"read-only": "read", "workspace-write": "write", "danger-full-access": "write"}
_WORKSPACE_KEYS = (":workspace_roots", ":project_roots")
_ALLOWING = ("read", "write")
_TOP = "/"


@dataclass(frozen=True)
class Limits:
    """Patterns, as in a policy."""

    deny: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Table, project: Path | None, profiles: Table | None = None) -> Self:
        """`settings` is one file's. It may name one of the `profiles` of another."""
        profiles = (profiles or {}) | table(settings, "permissions")
        top = str(project.resolve()) if project else WORKSPACE
        name = str(settings.get("default_permissions", ":workspace"))
        # The more specific rule wins, and in a policy the later one does.
        rules = sorted(_rules(name, profiles, top), key=_specificity)
        levels = {_TOP: "deny"} | {each: access for path, access in rules for each in in_workspace(path, top)}
        deny = _patterns({path: access == "deny" for path, access in levels.items()})
        deny_write = _patterns(
            {path: access == "read" for path, access in levels.items() if access != "deny"}
        )
        if (mode := str(settings.get("sandbox_mode", "workspace-write"))) not in _MODES:
            raise InputError(
                f"In Codex's settings, sandbox_mode is '{mode}'. Choose from: {', '.join(_MODES)}."
            )
        return cls(deny, (EVERYTHING,) if _MODES[mode] == "read" else deny_write)

    @classmethod
    def required(cls, requirements: Table, file: Table, project: Path | None) -> Self:
        """An administrator's, from what Codex reports and from their `file`."""
        top = str(project.resolve()) if project else WORKSPACE
        paths = table(table(file, "permissions"), "filesystem").get("deny_read", [])
        denied = [each for path in paths for each in in_workspace(os.path.join(top, _real(path)), top)]
        is_read_only = requirements.get("allowedSandboxModes") == ["read-only"]
        return cls(_patterns(dict.fromkeys(denied, True)), (EVERYTHING,) if is_read_only else ())

    @property
    def is_read_only(self) -> bool:
        return self.deny_write == (EVERYTHING,)

    def added_to(self, policy: Policy | None) -> Policy | None:
        if not (self.deny or self.deny_write):
            return policy
        policy = policy or Policy()
        return policy.model_copy(
            update={
                "deny": _joined(policy.deny, self.deny),
                "deny_write": _joined(policy.deny_write, self.deny_write),
            }
        )


def _rules(name: str, profiles: Table, top: str, seen: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """A profile's access to paths on the host, where the project is at `top`. What it inherits is first."""
    if name in _BUILT_IN:
        yield top, _BUILT_IN[name]
        return
    if name in seen or name not in profiles:
        raise InputError(f"Codex's permission profile '{name}' is not defined, or extends itself.")
    profile = table(profiles, name)
    if "extends" in profile:
        yield from _rules(str(profile["extends"]), profiles, top, (*seen, name))
    for key, value in table(profile, "filesystem").items():
        folder = top if key in _WORKSPACE_KEYS else _real(key.replace(":root", "/"))
        if folder.startswith("/"):  # the other names, such as :tmpdir, are of places that no agent has
            for path, access in (value if isinstance(value, dict) else {".": value}).items():
                yield os.path.normpath(os.path.join(folder, path)), access if access in _ALLOWING else "deny"


def _real(path: str) -> str:
    """With links followed, as they are in the project's own path."""
    return os.path.realpath(os.path.expanduser(path)) if path.startswith(("/", "~")) else path


def _specificity(rule: tuple[str, str]) -> tuple[bool, int]:
    path, _ = rule
    return bool(set(path) & set("*?[")), path.rstrip("/").count("/")


def _patterns(is_denied: dict[str, bool]) -> tuple[str, ...]:
    patterns: list[str] = []
    for path, denied in is_denied.items():
        if denied:
            patterns.append(EVERYTHING if path == _TOP else read_pattern(path))
        elif patterns:
            patterns += [read_pattern(f"!{path}"), read_pattern(f"!{path}/**")]
    return tuple(patterns)


def _joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """A `!` takes back what came before it, so a list that has one must go first."""
    if first and any(each.startswith("!") for each in second):
        first, second = second, first
        if any(each.startswith("!") for each in second):
            raise InputError(
                "Codex's permission profile and the policy both deny paths with exceptions, and the two "
                "cannot be combined. Take the `!` patterns out of one of them."
            )
    return (*first, *second)
