"""What Claude Code's settings.json and .mcp.json grant beyond their old versions. They bind every agent."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from harness.analysis.diff import agents
from harness.analysis.diff.result import Change
from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.spec.agent_definition import tool_includes

LOCATION = re.compile(r"(.*/)?(\.claude/settings(\.local)?|\.mcp)\.json", re.IGNORECASE | re.DOTALL)
_HARMLESS = (
    *("$schema", "model", "effortLevel", "alwaysThinkingEnabled", "language", "outputStyle", "theme"),
    *("attribution", "includeCoAuthoredBy", "cleanupPeriodDays", "companyAnnouncements"),
)


class Permissions(Frozen):
    model_config = ConfigDict(extra="allow")

    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    folders: tuple[str, ...] = Field(default=(), alias="additionalDirectories")
    mode: str = Field(default="default", alias="defaultMode")


class ClaudeSettings(Frozen):
    model_config = ConfigDict(extra="allow")

    permissions: Permissions = Permissions()
    hooks: dict[str, list[Any]] = {}
    servers: dict[str, Any] = Field(default={}, alias="mcpServers")


def parse(path: str, content: bytes) -> ClaudeSettings:
    try:
        return ClaudeSettings.model_validate(json.loads(content.strip() or b"{}"))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, error['loc']))}: {error['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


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


def _beyond(rules: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    return [rule for rule in rules if not any(tool_includes(each, rule) for each in others)]


def _others(prefix: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    """Many keys run a command or lift a limit, so any change counts. A value may be a secret."""
    for key in old | new:
        is_turned_off = key.startswith("enable") and not new.get(key)
        if old.get(key) != new.get(key) and key not in _HARMLESS and not is_turned_off:
            yield Change(prefix + key, "setting", key, "is changed, which may grant more")
