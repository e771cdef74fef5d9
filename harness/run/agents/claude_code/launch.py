"""Makes the private folder that Claude Code runs in, with its arguments and its environment.

The folder stands in for ~/.claude and for the project. So Claude Code finds nothing of either to run or read,
and leaves nothing in them. Only its login stays where it is, since it may have to renew it.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.models.wire import Json
from harness.run.agents import tool_server
from harness.run.agents.claude_code.roster import OWN_TOOLS
from harness.run.agents.claude_code.user_settings import UserSettings, account
from harness.run.agents.loopback import without_proxy
from harness.run.agents.process import trusted_path
from harness.spec.agent_files import user_folder

_TURNED_OFF = (
    *("FILE_MENTIONS", "CLAUDE_MDS", "AUTO_MEMORY", "GIT_INSTRUCTIONS"),  # they read the host's files
    "ENVIRONMENT_INFO",  # it names the host's folder, where the sandbox has /workspace
    *("ADVISOR_TOOL", "SUBAGENT_HANDBACK", "BUNDLED_SKILLS", "WORKFLOWS", "AGENT_VIEW"),  # they add tools
    *("NONESSENTIAL_TRAFFIC", "OFFICIAL_MARKETPLACE_AUTOINSTALL", "AGENT_PROGRESS_SUMMARIES"),
    *("MCP_TASK_BACKGROUND", "SUBAGENT_NAMES"),
)
CONFINING = {
    **{f"CLAUDE_CODE_DISABLE_{name}": "1" for name in _TURNED_OFF},
    "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH": "1",
    "ENABLE_TOOL_SEARCH": "false",
}
"""The variables that nothing may override."""
_NO_LIMITS = {
    "MCP_TOOL_TIMEOUT": str(24 * 3600 * 1000),
    "MAX_MCP_OUTPUT_TOKENS": str(10**6),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
    "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "0",
}
"""Our tools and the budget have their own."""
_SETTINGS = {
    "permissions": {
        "allow": [f"mcp__{tool_server.NAME}"],
        # The rule for Read stops `@file`, should a version ignore the variable that turns it off.
        "deny": ["Agent(statusline-setup)", "Agent(claude-code-guide)", "Cd", "Read(//**)"],
        "defaultMode": "default",
        "disableAutoMode": "disable",
    },
    "crossSessionInbound": "refuse",
    "disableDeepLinkRegistration": "disable",  # or it makes itself the desktop's handler for its links
    "promptSuggestionEnabled": False,
    "respondToBashCommands": False,
    "disableSkillShellExecution": True,
    "disableRemoteControl": True,
}
_NO_SHELL = "#!/bin/sh\necho 'Not run: ! would run it on the host. Ask Claude to run it.' >&2\nexit 1\n"
_LINKED = ("output-styles", "keybindings.json")


@dataclass(frozen=True)
class Launch:
    arguments: list[str | Path]
    env: dict[str, str]
    cwd: Path


def lay_out(
    folder: Path,
    project: Path,
    user: UserSettings,
    *,
    variables: Mapping[str, str],
    hooks: Json,
    tools_url: str,
    definitions: list[str],
    prompt: str,
) -> Launch:
    """`prompt` is added to the main agent's system prompt."""
    config, cwd = folder / "config", folder / "workspace"
    server = {"type": "http", "url": tools_url, "alwaysLoad": True}
    state = account() | {"projects": {str(cwd): {"hasTrustDialogAccepted": True}}}
    state["hasCompletedOnboarding"] = True  # its first-use screens call Anthropic directly, and are not kept
    files = {
        "settings.json": json.dumps(user.preferences | _SETTINGS | {"hooks": hooks}),
        "no-shell": _NO_SHELL,
        ".claude.json": json.dumps(state),
        "servers.json": json.dumps({"mcpServers": {tool_server.NAME: server}}),
        "prompt.md": prompt,
        **{f"agents/{number}.md": text for number, text in enumerate(definitions)},
    }
    (config / "agents").mkdir(parents=True)
    cwd.mkdir()
    for name, text in files.items():
        (config / name).write_text(text, "utf-8", "replace")
    (config / "no-shell").chmod(0o700)
    for name in (each for each in _LINKED if (user_folder() / each).exists()):
        (config / name).symlink_to(user_folder().absolute() / name)

    env = user.environment
    login = os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", os.environ.get("CLAUDE_CONFIG_DIR", ""))
    env |= _NO_LIMITS | dict(variables) | without_proxy(env)
    env |= {
        "CLAUDE_CONFIG_DIR": str(config),
        "CLAUDE_SECURESTORAGE_CONFIG_DIR": login and os.path.abspath(login),
    }
    env |= {"CLAUDE_CODE_TMPDIR": str(folder), "XDG_CACHE_HOME": str(folder / "cache"), "PWD": str(cwd)}
    env |= {"PATH": trusted_path(project), "GIT_CEILING_DIRECTORIES": str(folder)}
    env["CLAUDE_CODE_SHELL_PREFIX"] = str(config / "no-shell")
    arguments: list[str | Path] = [
        *("--setting-sources", "user", "--tools", ",".join(OWN_TOOLS), "--no-chrome"),
        *("--strict-mcp-config", "--mcp-config", config / "servers.json"),
        *("--append-system-prompt-file", config / "prompt.md"),
    ]
    return Launch(arguments, env, cwd)
