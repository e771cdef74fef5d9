"""Reads Claude Code's settings.json and .mcp.json. They bind every agent of a session."""

import json
from codecs import BOM_UTF8
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from harness.base.errors import InputError
from harness.base.frozen import Frozen

STRICT_SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
KEEPS_PROMPTS = {"autoAllowBashIfSandboxed": False}
"""Without this, turning the sandbox on runs commands with no prompt."""


class Permissions(Frozen):
    model_config = ConfigDict(extra="allow")

    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    folders: tuple[str, ...] = Field(default=(), alias="additionalDirectories")
    mode: str = Field(default="default", alias="defaultMode")


class _Network(Frozen):
    model_config = ConfigDict(extra="allow")

    allowed: list[str] = Field(default=[], alias="allowedDomains")
    denied: list[str] = Field(default=[], alias="deniedDomains")


class _Sandbox(Frozen):
    model_config = ConfigDict(extra="allow")

    network: _Network = _Network()
    filesystem: dict[str, Any] = {}


def _checked_sandbox(given: dict[str, Any]) -> dict[str, Any]:
    _Sandbox.model_validate(given)
    return given


class ClaudeSettings(Frozen):
    model_config = ConfigDict(extra="allow")

    permissions: Permissions = Permissions()
    hooks: dict[str, list[Any]] = {}
    servers: dict[str, Any] = Field(default={}, alias="mcpServers")
    sandbox: Annotated[dict[str, Any], AfterValidator(_checked_sandbox)] = {}
    agent: str | None = None
    """The definition that the main agent runs as."""


def parse_settings(path: str, content: bytes) -> ClaudeSettings:
    try:
        return ClaudeSettings.model_validate(json.loads(content.removeprefix(BOM_UTF8).strip() or b"{}"))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, error['loc']))}: {error['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
