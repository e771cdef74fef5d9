"""Turns on Claude Code's sandbox, without which a script gets past deny rules and reaches any host."""

from collections.abc import Sequence
from typing import Any

from harness.analysis.export.policy.limits import AgentLimits
from harness.analysis.export.policy.result import Differences
from harness.base.text import some
from harness.spec.claude_settings import KEEPS_PROMPTS, STRICT_SANDBOX, ClaudeSettings
from harness.spec.policy import Policy
from sandbox import hostnames


def changes(
    policy: Policy,
    everyone: Sequence[AgentLimits],
    old: ClaudeSettings,
    local: ClaudeSettings,
    found: Differences,
) -> dict[str, Any]:
    """The settings to merge into the project's. None of them takes away a prompt."""
    shells = [agent for agent in everyone if agent.tools is None or "Bash" in agent.tools]
    _list_hosts(policy, everyone, shells, found)
    rules = policy.limits.values()
    has_limits = any((rule.read, rule.write, rule.hosts) != (None, None, None) for rule in rules)
    if not shells or not (has_limits or policy.deny or policy.deny_write or policy.hosts is not None):
        return {}
    sandbox: dict[str, Any] = dict(STRICT_SANDBOX)
    if not old.sandbox.get("enabled"):
        sandbox |= KEEPS_PROMPTS
        found.notes.append(
            "Commands now run in Claude Code's sandbox. On Linux, it needs bubblewrap and socat."
        )
    hosts, network = _hosts_of(shells), old.sandbox.get("network", {})
    if hosts is None:
        found.allows_less("", "The sandbox asks before a command reaches a new host.")
    elif not hosts:
        sandbox["network"] = {"deniedDomains": list(dict.fromkeys([*network.get("deniedDomains", ()), "*"]))}
    else:
        # With no port, Claude Code would allow every one.
        ours = [f"{name}:{port}" for name, ports in map(hostnames.split, hosts) for port in ports]
        allowed = {host for each in (old, local) for host in _allowed_hosts(each)}
        # We allow none: the user's own settings may have the sandbox on, and then that would end a prompt.
        if asked := set(ours) - allowed:
            reason = f"Claude Code asks first, unless `sandbox.network.allowedDomains` has {some(asked, 20)}."
            found.allows_less("hosts", reason)
        if others := allowed.difference(ours):
            found.allows_more("hosts", f"Your settings also allow {some(others)}.")
    _list_openings(old, local, found)
    return {"sandbox": sandbox}


def _hosts_of(agents: Sequence[AgentLimits]) -> list[str] | None:
    """All that any of them may reach. None if one has no limit."""
    if any(agent.hosts is None for agent in agents):
        return None
    return list(dict.fromkeys(host for agent in agents for host in agent.hosts or ()))


def _allowed_hosts(settings: ClaudeSettings) -> list[str]:
    prefix = "WebFetch(domain:"
    fetched = (rule[len(prefix) : -1] for rule in settings.permissions.allow if rule.startswith(prefix))
    return [*settings.sandbox.get("network", {}).get("allowedDomains", ()), *fetched]


def _list_hosts(
    policy: Policy, everyone: Sequence[AgentLimits], shells: Sequence[AgentLimits], found: Differences
) -> None:
    for agent in everyone:
        places = [*agent.places("hosts"), *([] if policy.hosts is None else ["hosts"])]
        for place in places:
            if agent in shells and _hosts_of(shells) != []:
                found.allows_more(
                    place, "Claude Code asks about any other host, and one answer serves all agents."
                )
            if agent.tools is None or {"WebFetch", "WebSearch"}.intersection(agent.tools):
                found.allows_more(place, "WebFetch and WebSearch are outside the sandbox.")


def _list_openings(old: ClaudeSettings, local: ClaudeSettings, found: Differences) -> None:
    """The user's own settings that weaken the sandbox. They are kept."""
    keys = {key for key, value in STRICT_SANDBOX.items() if local.sandbox.get(key, value) != value}
    for sandbox in (old.sandbox, local.sandbox):
        keys |= {"excludedCommands"} if sandbox.get("excludedCommands") else set()
        files = sandbox.get("filesystem", {})
        keys |= {f"filesystem.{key}" for key in ("disabled", "allowRead", "allowWrite") if files.get(key)}
    if keys:
        found.allows_more(
            "", f"Your settings let commands past these rules: {some(f'sandbox.{key}' for key in keys)}."
        )
