"""Turns a policy into changes to a project's `.claude` folder: tools for each agent, and paths for all."""

import json
import os
import re
from typing import Any

from harness.analysis.export.policy import claude_agents, claude_deny, claude_paths, claude_sandbox, limits
from harness.analysis.export.policy.project import Project
from harness.analysis.export.policy.result import Differences, ExportedPolicy
from harness.base.errors import InputError
from harness.base.patch import patch
from harness.spec.claude_settings import ClaudeSettings, parse_settings
from harness.spec.policy import Policy

_SETTINGS, _LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"


def export(policy: Policy, project: Project) -> ExportedPolicy:
    found = Differences()
    old_text = _text(project, _SETTINGS)
    old, local = _settings(project, _SETTINGS), _settings(project, _LOCAL_SETTINGS)
    subagents = [*policy.roles, *policy.subagents, ""]
    everyone = [
        limits.of_manager(policy, project.files),
        *(limits.of_subagent(policy, name, project.files) for name in subagents),
    ]
    agents = claude_agents.Agents(policy, project, old.agent, found)
    agents.write()
    if local.agent and agents.main not in (None, local.agent):
        found.allows_more("manager.tools", f"{_LOCAL_SETTINGS} names another main agent.")
    deny = claude_deny.with_patterns(policy, old.permissions.deny, found)
    closed = claude_paths.ClosedPaths(policy, project, everyone)
    closed.list_differences(found)
    more = *closed.rules(), *(f"Agent({name})" for name in agents.denied)
    deny += [rule for rule in dict.fromkeys(more) if rule not in deny]

    changes: dict[str, Any] = {"permissions": {"deny": deny}} if deny else {}
    changes |= {"agent": agents.main} if agents.main else {}
    changes |= claude_sandbox.changes(policy, everyone, old, local, found)
    found.allows_more("", "The settings load only if Claude Code is started at the top of the project.")
    found.allows_more("", "Hooks and MCP servers run on the host, and commands can read outside the project.")
    found.allows_more("", "There is no monitor or record.")

    texts, data = agents.texts, json.loads((old_text or "").lstrip("\ufeff").strip() or "{}")
    if (merged := _merged(data, changes)) != data:
        texts[_SETTINGS] = _as_json(merged, old_text or "")
    files = {_real_path(project, path): text for path, text in sorted(texts.items())}
    text = "".join(patch(path, _text(project, path), new) for path, new in files.items())
    return ExportedPolicy(format="claude-code", text=text, files=files, **vars(found))


def _real_path(project: Project, path: str) -> str:
    """A patch cannot change a file through a link."""
    real = os.path.relpath(os.path.realpath(project.root / path), project.root)
    if real.split("/")[0] == "..":
        raise InputError(f"{path} leads out of the project through a link, so it cannot be changed.")
    return real


def _text(project: Project, path: str) -> str | None:
    file = project.root / _real_path(project, path)
    return file.read_bytes().decode(errors="surrogateescape") if file.is_file() else None


def _settings(project: Project, path: str) -> ClaudeSettings:
    file = project.root / path
    content = file.read_bytes() if file.is_file() else b""
    if b"\0" in content:
        raise InputError(f"{path} is not in UTF-8. Save it so, and export again.")
    return parse_settings(path, content)


def _merged(old: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return old | {
        key: _merged(old.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }


def _as_json(data: dict[str, Any], old_text: str) -> str:
    """With the old file's indent and line ends, so that the patch is small."""
    indent = re.search(r'\n([ \t]+)"', old_text)
    text = json.dumps(data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in old_text else text
