"""What Claude Code's settings.json and .mcp.json grant beyond their old versions. They bind every agent."""

import re
from collections.abc import Iterator
from typing import Any

from harness.analysis.diff import agents
from harness.analysis.diff.result import Change
from harness.spec.agent_definition import tool_includes
from harness.spec.claude_settings import KEEPS_PROMPTS, STRICT_SANDBOX, ClaudeSettings

LOCATION = re.compile(r"(.*/)?(\.claude/settings(\.local)?|\.mcp)\.json", re.IGNORECASE | re.DOTALL)
_HARMLESS = (
    *("$schema", "model", "effortLevel", "alwaysThinkingEnabled", "language", "outputStyle", "theme"),
    *("attribution", "includeCoAuthoredBy", "cleanupPeriodDays", "companyAnnouncements"),
)


def widenings(old: ClaudeSettings, new: ClaudeSettings) -> Iterator[Change]:
    before, after = old.permissions, new.permissions
    for rule in _beyond(after.allow, before.allow):
        yield Change("permissions.allow", "tool", rule, f"adds {rule}")
    for rule in _beyond(before.deny, after.deny):
        yield Change("permissions.deny", "deny", rule, f"no longer has {rule}")
    for rule in _beyond(before.ask, after.ask + after.deny):
        yield Change("permissions.ask", "deny", rule, f"no longer has {rule}")
    for folder in (each for each in after.folders if each not in before.folders):
        yield Change("permissions.additionalDirectories", "path", folder, f"adds {folder}")
    yield from agents.of_mode("permissions.defaultMode", before.mode, after.mode)
    yield from agents.of_servers("mcpServers", old.servers, new.servers)
    yield from agents.of_hooks("hooks", old.hooks, new.hooks)
    yield from _others("permissions.", before.model_extra or {}, after.model_extra or {})
    yield from _others("", old.model_extra or {}, new.model_extra or {})
    yield from _others("", {"agent": old.agent}, {"agent": new.agent})
    if not _is_as_tight(old.sandbox, new.sandbox):
        yield from _others("", {"sandbox": old.sandbox}, {"sandbox": new.sandbox})
    yield from _exceptions("permissions.deny", before.deny, after.deny)
    yield from _exceptions("permissions.ask", before.ask, after.ask)


def _exceptions(where: str, old: tuple[str, ...], new: tuple[str, ...]) -> Iterator[Change]:
    """A `!` rule opens a hole in the rules before it."""
    for index, rule in enumerate(new):
        tool, is_exception, _ = rule.partition("(!")
        reached = {each for each in new[:index] if each.startswith(f"{tool}(") and each in old}
        had = old[: old.index(rule)] if rule in old else ()
        if is_exception and reached.difference(had):
            yield Change(where, "deny", rule, f"adds the exception {rule}")


def _is_as_tight(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Whether it is only turned on, made strict, or told to deny more hosts.

    A newly allowed host always counts, since another file of settings may have had the sandbox on.
    """
    tighter = {key: value for key, value in (STRICT_SANDBOX | KEEPS_PROMPTS).items() if new.get(key) is value}
    network, hosts = dict(old.get("network", {})), new.get("network", {})
    if set(hosts.get("deniedDomains", ())) > set(network.get("deniedDomains", ())):
        network["deniedDomains"] = hosts["deniedDomains"]
    if new.get("enabled") and not old.get("enabled") and not tighter.keys() >= KEEPS_PROMPTS.keys():
        return False
    return {**old, **tighter, "network": network} == {**new, "network": hosts}


def _beyond(rules: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    return [rule for rule in rules if not any(tool_includes(each, rule) for each in others)]


def _others(prefix: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    """Many keys run a command or lift a limit, so any change counts. A value may be a secret."""
    for key in old | new:
        is_turned_off = key.startswith("enable") and not new.get(key)
        if old.get(key) != new.get(key) and key not in _HARMLESS and not is_turned_off:
            yield Change(prefix + key, "setting", key, "is changed, which may grant more")
