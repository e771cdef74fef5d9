"""Runs the user's Claude Code, with our tools in place of its own and a sandbox for each subagent."""

from collections.abc import Callable, Collection
from pathlib import Path

from harness.base.text import some
from harness.run.agents.claude_code.agent_types import defined_types
from harness.run.agents.claude_code.permissions import Restrictions
from harness.run.agents.claude_code.session import find, open_session
from harness.run.agents.claude_code.user_settings import SettingsFile, UserSettings
from harness.run.agents.program import Adapter
from harness.spec.policy import Policy


def _prepare(
    policy: Policy | None, project: Path | None, tools: Collection[str], say: Callable[[str], None]
) -> Policy | None:
    user = UserSettings.read(project)
    user.require_confinable()
    types, warnings = defined_types(project)
    for name, kind in types.items():
        if lost := list(kind.losses(tools)):
            warnings.append(f"The subagent {name} runs without {some(lost)}.")
        if kind.has_ignored_commands:
            warnings.append(f"The subagent {name} may run any command: Bash(...) in `tools` is all of Bash.")
    if any(each.pick("hooks").get("hooks") for each in (user.user, *user.project.values())):
        warnings.append("The hooks in Claude Code's settings are off, since they would run on the host.")
    for text in warnings:
        say(text)
    return Restrictions.of(user, project).added_to(policy)


def _with_rules_of(workspace: Path, policy: Policy | None) -> Policy | None:
    own = UserSettings(SettingsFile(), UserSettings.read(workspace).project, {})
    return Restrictions.of(own, None).added_to(policy)


ADAPTER = Adapter(open_session, lambda: find().version, _prepare, _with_rules_of)
