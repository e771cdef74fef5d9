"""Rewrites Codex's catalogue of models, since each model's entry brings tools that no setting turns off."""

import re
from typing import Any

from harness.run.agents.codex.toml import Table

_WITHOUT_TOOLS: Table = {
    "tool_mode": "direct",  # otherwise the model's JavaScript runs on the host
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
    "upgrade": None,  # the interface would offer it on every run
    "availability_nux": None,
}
_OURS = {"exec_command": "Bash", "apply_patch": "Edit", "`cmd`": "`command`"}
_ABOUT_OTHER_TOOLS = re.compile(r"^.*(\bfunctions\.\w|\bskills\.(read|list)\b).*\n?", re.MULTILINE)


def confined(model: Table) -> Table:
    messages = dict(model.get("model_messages") or {})
    for key in ("instructions_template", "persistent_instructions"):
        messages[key] = _for_our_tools(messages.get(key))
    prompts = {
        "model_messages": messages,
        "base_instructions": _for_our_tools(model.get("base_instructions")),
    }
    return model | _WITHOUT_TOOLS | prompts


def _for_our_tools(prompt: Any) -> Any:
    if not isinstance(prompt, str):
        return prompt
    return re.sub("|".join(_OURS), lambda name: _OURS[name[0]], _ABOUT_OTHER_TOOLS.sub("", prompt))
