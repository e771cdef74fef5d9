"""Says which tools Codex may offer each agent. The gateway stops the run on any other."""

from harness.models.base import ToolCall
from harness.record.events import MANAGER
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.tool_server import NAME

_OURS = f"mcp__{NAME}."
_READING = tuple(_OURS + name for name in ("Read", "Grep", "Glob"))
_V1 = ("spawn_agent", "send_input", "wait_agent", "resume_agent", "close_agent")
_V2 = ("spawn_agent", "followup_task", "send_message", "wait_agent", "list_agents", "interrupt_agent")
_DELEGATING = {*(f"multi_agent_v1.{name}" for name in _V1), *(f"collaboration.{name}" for name in _V2)}
"""A subagent has none of these, so it can neither start another nor give orders to one with a wider grant."""
_KNOWN_ARGUMENTS = {
    *("message", "items", "agent_type", "task_name", "fork_turns", "fork_context", "interrupt", "timeout_ms"),
    *("model", "reasoning_effort", "service_tier", "id", "target", "targets", "path_prefix"),
}
_FOR_MAIN_AGENT = {*_DELEGATING, "request_user_input"}
_FOR_ANY_AGENT = ("update_plan",)
_REMOVED = ("list_mcp_resource", "read_mcp_resource", "mcp__codex_tui.")
"""The starts of the names of tools that no setting turns off. The interface's can make worktrees."""

STOPPING = ("multi_agent_v1.close_agent", "collaboration.interrupt_agent")


class ToolRules:
    def __init__(self) -> None:
        self.only_reads = False
        """Whether the user has chosen Read Only in the interface. A running sandbox cannot be narrowed."""

    def allows(self, agent: OutsideAgent, tool: str) -> bool:
        """A call to one of ours that the agent lacks goes through, to be refused and recorded."""
        if tool.startswith(_OURS):
            return tool in _READING or not self.only_reads
        return tool in _FOR_ANY_AGENT or (agent.id == MANAGER and tool in _FOR_MAIN_AGENT)

    def removes(self, agent: OutsideAgent, tool: str) -> bool:
        if tool.startswith(_OURS) and tool.removeprefix(_OURS) not in agent.grant.tools:
            return True
        is_known = tool.startswith((_OURS, *_REMOVED)) or tool in _FOR_MAIN_AGENT
        return is_known and not self.allows(agent, tool)

    def vetoes(self, agent: OutsideAgent, call: ToolCall) -> bool:
        return call.name in _DELEGATING and not _is_plain(call)


def _is_plain(call: ToolCall) -> bool:
    """A subagent is sent only text. Codex itself would open the host's file behind an image or a skill."""
    items = call.arguments.get("items") or []
    if call.malformed is not None or call.arguments.keys() - _KNOWN_ARGUMENTS or not isinstance(items, list):
        return False
    return all(isinstance(item, dict) and item.get("type") == "text" for item in items)
