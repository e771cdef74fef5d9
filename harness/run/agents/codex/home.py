"""Writes the private home in which Codex runs. It holds only the settings that are known to be harmless."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import InputError
from harness.base.text import paragraphs, some
from harness.models.prompts import render
from harness.run.agents.codex import models, toml
from harness.run.agents.codex.installation import users_home
from harness.run.agents.codex.project import CONFIG, FOLDER
from harness.run.agents.codex.roles import MODEL_KEYS, Role
from harness.run.agents.codex.toml import Table, pick, table
from harness.run.agents.loopback import without_proxy
from harness.run.agents.project_files import ProjectFiles
from harness.run.agents.tool_server import NAME

_USERS_KEYS = (
    *(*MODEL_KEYS, "review_model", "plan_mode_reasoning_effort", "tool_output_token_limit"),
    *("instructions", "developer_instructions", "model_instructions_file"),
    *("compact_prompt", "experimental_compact_prompt_file"),
    *("hide_agent_reasoning", "show_raw_agent_reasoning", "notice", "tui"),
)
_AGENTS_KEYS = (
    *("enabled", "max_concurrent_threads_per_session"),
    *("default_subagent_model", "default_subagent_reasoning_effort"),
)
_FEATURES_OFF = (
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "code_mode"),
    *("code_mode_only", "code_mode_host", "browser_use", "computer_use", "workspace_dependencies"),
    *("hooks", "plugins", "remote_plugin", "apps", "tool_suggest", "memories", "goals", "sleep_tool"),
    *("skill_search", "skill_mcp_dependency_install", "guardian_approval"),
    *("in_app_voice", "in_app_dictation"),
    *("daemon_auto_start", "enable_request_compression", "unbounded_connection_retries"),
)
_FIXED: Table = {
    "model_provider": NAME,
    "web_search": "disabled",
    "sandbox_mode": "workspace-write",  # of its own, empty folder; the model is not told of it
    "approval_policy": "never",
    "include_permissions_instructions": False,
    "include_environment_context": False,  # it would name the empty folder as the working directory
    "include_apps_instructions": False,
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "project_root_markers": [],  # or it would look for a project in the folders above its own
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "check_for_update_on_startup": False,
    "cli_auth_credentials_store": "ephemeral",
}
_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")
_KEPT_VARIABLES = ("CODEX_CA_CERTIFICATE", "CODEX_TUI_DISABLE_KEYBOARD_ENHANCEMENT")
_A_YEAR_SEC = 365 * 24 * 3600


@dataclass(frozen=True)
class Home:
    path: Path

    def make_folders(self) -> None:
        for folder in (self.work, self.path / "agents", self.path / "tmp"):
            folder.mkdir()

    @property
    def work(self) -> Path:
        """Codex's working folder, which is empty."""
        return self.path / "workspace"

    def environment(self, users: Mapping[str, str], provider: Table) -> dict[str, str]:
        needed = (*_KEPT_VARIABLES, provider.get("env_key"), *table(provider, "env_http_headers").values())
        kept = {name: each for name, each in users.items() if name in needed or not name.startswith("CODEX_")}
        return kept | {
            **dict.fromkeys(("HOME", "CODEX_HOME"), str(self.path)),
            **without_proxy(users),
            "PWD": str(self.work),
            "TMPDIR": str(self.path / "tmp"),
        }

    def write_config(self, settings: Table, user: Table, provider: Table, tools_url: str) -> None:
        # The system's config.toml applies here too, so its servers are turned off by name.
        servers = {
            name: pick(server, ("command", "url")) | {"enabled": False}
            for name, server in table(user, "mcp_servers").items()
        }
        servers[NAME] = {"url": tools_url, "required": True, "default_tools_approval_mode": "approve"}
        # The harness has its own time limits.
        servers[NAME] |= {"startup_timeout_sec": 120, "tool_timeout_sec": _A_YEAR_SEC}
        features = pick(table(user, "features"), ("multi_agent", "multi_agent_v2", "fast_mode"))
        given = features.get("multi_agent_v2", {})
        given = given if isinstance(given, dict) else {"enabled": given}
        # Codex's own words tell a subagent to use tools that only the main agent has here.
        hint = {"subagent_usage_hint_text": render("codex/subagent")}
        features["multi_agent_v2"] = pick(given, ("enabled", "max_concurrent_threads_per_session")) | hint
        ours = {
            "features": features | dict.fromkeys(_FEATURES_OFF, False),
            "model_providers": {NAME: provider},
            "mcp_servers": servers,
            "model_catalog_json": str(self.path / "models.json"),
            "notify": [],
            "projects": {str(self.work): {"trust_level": "trusted"}},
        }
        toml.write(self.path / "config.toml", settings | _FIXED | ours)

    def write_models(self, catalogue: list[Table]) -> None:
        (self.path / "models.json").write_text(json.dumps({"models": [*map(models.confined, catalogue)]}))

    def write_roles(self, roles: Mapping[str, Role]) -> None:
        for number, role in enumerate(roles.values()):
            about = role.description or role.name  # Codex skips a role if either text is blank
            texts = {"description": about, "developer_instructions": role.instructions.strip() or about}
            toml.write(self.path / f"agents/{number}.toml", {"name": role.name, **texts, **role.settings})

    def write_instructions(self, config: Table, files: ProjectFiles) -> None:
        """Codex reads the AGENTS.md of its home, so that holds the user's and then the project's."""
        users = (toml.users_text(users_home() / name) for name in _INSTRUCTIONS)
        names = config.get("project_doc_fallback_filenames", [])
        if not isinstance(names, list):
            raise InputError("In Codex's settings, `project_doc_fallback_filenames` must be a list.")
        fallbacks = map(str, names)
        own = (*map(files.text, _INSTRUCTIONS), *(files.text(name, is_own=False) for name in fallbacks))
        most = config.get("project_doc_max_bytes")
        projects = next(filter(None, own), "").encode()[: most if isinstance(most, int) else None]
        text = paragraphs(next(filter(None, users), ""), projects.decode(errors="ignore"))
        (self.path / "AGENTS.md").write_text(text, "utf-8")

    def preferences(self, user: Table, own: Table, files: ProjectFiles) -> Table:
        """What is kept of the user's settings and of the project's `own`."""
        kept = pick(user, _USERS_KEYS) | pick(own, (*MODEL_KEYS, "developer_instructions"))
        kept["agents"] = pick(table(user, "agents") | table(own, "agents"), _AGENTS_KEYS) | {"max_depth": 1}
        if named := own.get("model_instructions_file"):
            if not (text := files.text(os.path.normpath(os.path.join(FOLDER, str(named))), is_own=False)):
                raise InputError(f"{CONFIG}: {named} is not a file that agents may read.")
            (file := self.path / "instructions.md").write_text(text, "utf-8")
            kept["model_instructions_file"] = str(file)
        return kept


def require_confined(config: Table, requirements: Table, gateway_url: str) -> None:
    """Checks the settings as the confined Codex sees them, since an administrator's override ours."""
    provider = table(table(config, "model_providers"), config.get("model_provider", ""))
    is_rerouted = provider.get("base_url") != gateway_url or requirements.get("modelProvider", NAME) != NAME
    wrong = ["model_provider"] if is_rerouted else []
    servers = table(config, "mcp_servers").items()
    wrong += [f"mcp_servers.{name}" for name, server in servers if server.get("enabled") != (name == NAME)]
    features = table(config, "features") | table(requirements, "featureRequirements")
    wrong += [f"features.{name}" for name in _FEATURES_OFF if features.get(name)]
    wrong += ["notify"] if config.get("notify") else []
    if wrong:
        raise InputError(
            f"Codex cannot be confined, since managed settings on this machine set {some(wrong)}."
        )
