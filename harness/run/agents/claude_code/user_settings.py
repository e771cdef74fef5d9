"""Reads the user's set-up of Claude Code, and picks what a confined run keeps: the login and preferences."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.base.json_file import JsonFile
from harness.spec.agent_files import user_folder

OTHER_ROUTES = (
    *(
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CODE_USE_FOUNDRY",
        "CLAUDE_CODE_USE_MANTLE",
    ),
    *("CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "CLAUDE_CODE_USE_GATEWAY"),
    "ANTHROPIC_UNIX_SOCKET",
)
"""Each sends model calls somewhere other than ANTHROPIC_BASE_URL, and so past the gateway."""

MANAGED_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
_MODEL_KEYS = ("model", "effortLevel")
_PREFERENCES = (
    *("availableModels", "modelOverrides", "fallbackModel", "alwaysThinkingEnabled", "autoCompactEnabled"),
    *("language", "outputStyle", "attribution", "includeCoAuthoredBy", "theme", "editorMode", "tui"),
    *("apiKeyHelper", "forceLoginMethod", "forceLoginOrgUUID"),
)
_ACCOUNT_KEYS = (
    *("oauthAccount", "primaryApiKey", "customApiKeyResponses", "userID"),
    *("lastOnboardingVersion", "lastReleaseNotesSeen", "theme", "editorMode", "autoCompactEnabled"),
)
_KEPT_VARIABLE = re.compile(
    r"(?!CLAUDE).*|CLAUDE_AUTOCOMPACT_\w+|CLAUDE_CODE_(OAUTH_TOKEN|API_KEY_HELPER_TTL_MS|SUBAGENT_MODEL"
    r"|EFFORT_LEVEL|ATTRIBUTION_HEADER|EXTRA_BODY|AUTO_COMPACT_WINDOW|(MAX|DISABLE)_\w+)"
)
"""Its other variables can turn on plugins, remote control or a link to an editor."""


class Permissions(Frozen):
    model_config = ConfigDict(extra="ignore")

    deny: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()


class SettingsFile(Frozen):
    model_config = ConfigDict(extra="allow")

    env: dict[str, str | int | float | bool] = {}
    permissions: Permissions = Permissions()

    @property
    def variables(self) -> dict[str, str]:
        return {name: each if isinstance(each, str) else str(each).lower() for name, each in self.env.items()}

    def pick(self, *keys: str) -> dict[str, Any]:
        return {key: value for key, value in (self.model_extra or {}).items() if key in keys}


@dataclass(frozen=True)
class UserSettings:
    user: SettingsFile
    project: dict[Path, SettingsFile]
    """Only their model and their restrictions count, since a repository's author wrote them."""
    managed: dict[Path, SettingsFile]
    """An administrator's. They outrank ours."""

    @classmethod
    def read(cls, project: Path | None) -> Self:
        shared = [project / ".claude" / f"settings{kind}.json" for kind in ("", ".local")] if project else []
        managed = [
            file
            for folder in MANAGED_FOLDERS
            for file in (folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json")))
        ]
        managed.append(user_folder() / "remote-settings.json")  # the last that an organisation's server sent
        return cls(
            _read(user_folder() / "settings.json"),
            {file: _read(file) for file in shared},
            {file: _read(file) for file in managed},
        )

    @property
    def environment(self) -> dict[str, str]:
        variables = os.environ | self.user.variables
        return {name: value for name, value in variables.items() if _KEPT_VARIABLE.fullmatch(name)}

    @property
    def upstream(self) -> str:
        return self.environment.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"

    @property
    def preferences(self) -> dict[str, Any]:
        kept = self.user.pick(*_MODEL_KEYS, *_PREFERENCES)
        for settings in self.project.values():
            # With a value of the wrong type, Claude Code would skip the whole file, and so our hooks.
            kept |= {key: each for key, each in settings.pick(*_MODEL_KEYS).items() if isinstance(each, str)}
        return kept

    def require_confinable(self) -> None:
        """Refuses a set-up whose model calls would not pass through the gateway, or that has no hooks."""
        for name in other_routes(os.environ | self.user.variables):
            raise InputError(
                f"{name} is set, so Claude Code's model calls would bypass the harness, which guards and "
                "counts them. Unset it, and use a login, an API key or ANTHROPIC_BASE_URL."
            )
        for file, settings in self.managed.items():
            keys = [
                key for key, on in settings.pick("disableAllHooks", "allowManagedHooksOnly").items() if on
            ]
            keys += [*other_routes(settings.variables), *settings.env.keys() & {"ANTHROPIC_BASE_URL"}]
            if keys:
                raise InputError(f"{file} sets {keys[0]}, under which Claude Code cannot be confined.")


def other_routes(variables: Mapping[str, str]) -> list[str]:
    off = ("", "0", "false", "no", "off")
    return [name for name in OTHER_ROUTES if variables.get(name, "").strip().lower() not in off]


def account() -> dict[str, Any]:
    """Who is logged in, from .claude.json. Its MCP servers and trusted folders are left behind."""
    return _read(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json").pick(
        *_ACCOUNT_KEYS
    )


def _read(file: Path) -> SettingsFile:
    if not (file.is_file() and file.read_bytes().strip()):
        return SettingsFile()
    return JsonFile(file).parse(SettingsFile)
