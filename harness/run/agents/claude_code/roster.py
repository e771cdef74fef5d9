"""Knows which agent made each model call and each tool call, and gives every subagent its sandbox."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from harness.base.errors import AgentError
from harness.models.base import Reply, ToolCall
from harness.run.agents.claude_code.agent_types import PREFIX, AgentType
from harness.run.agents.claude_code.instructions import Instructions
from harness.run.agents.claude_code.permissions import Restrictions
from harness.run.agents.gateway import ModelRequest
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.outside_team import OutsideTeam
from harness.team.agent import FinalReply
from harness.team.ceiling import Refused

OWN_TOOLS = (
    *("Agent", "SendMessage", "TaskStop", "AskUserQuestion"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite"),
)
"""The tools of Claude Code's that the main agent keeps. They delegate, ask the user and keep a to-do list."""


class Roster:
    """Subagents go by Claude Code's ids for them. The main agent has none."""

    def __init__(
        self,
        team: OutsideTeam,
        types: Mapping[str, AgentType],
        restrictions: Restrictions,
        instructions: Instructions,
    ) -> None:
        self.team, self.types, self.restrictions = team, types, restrictions
        self.has_hooks = False
        """Whether the running process has shown that it calls our hooks."""
        self.announced: dict[str, str] = {}
        """Each subagent's type."""
        self._instructions = instructions
        self._ours = {tool.name for tool in team.tools}
        self._subagents: dict[str, OutsideAgent] = {}
        self._starting: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._callers: dict[str, list[OutsideAgent]] = defaultdict(list)
        self._asked: dict[str, dict[OutsideAgent, ToolCall]] = defaultdict(dict)
        """The calls in models' replies, by their id and their agent."""

    def agent(self, id: str | None) -> OutsideAgent | None:
        return self.team.manager if id is None else self._subagents.get(id)

    async def note_reply(self, agent: OutsideAgent, reply: Reply) -> None:
        for call in reply.calls:
            self._asked[call.id][agent] = call

    def as_asked(self, agent: OutsideAgent | None, id: str) -> ToolCall | None:
        """A call as the agent's model wrote it. A hook and the gateway must agree on whose it is."""
        asked = self._asked.get(id, {})
        if asked and agent not in asked:
            raise AgentError("Claude Code's hooks and model calls disagree on which agent made a call.")
        return asked.pop(agent, None) if agent else None

    def expect_call(self, agent: OutsideAgent, call: str) -> None:
        self._callers[call].append(agent)

    async def tool_caller(self, meta: Mapping[str, Any]) -> tuple[OutsideAgent, str] | None:
        """Only a call that a hook has let through is known, and only once."""
        callers = self._callers.pop(call := str(meta.get("claudecode/toolUseId")), [])
        return (callers[0], call) if len(callers) == 1 else None

    async def model_caller(self, request: ModelRequest) -> OutsideAgent | None:
        """A subagent starts, or starts again, at a model call. That is the first to show its prompt."""
        offered = [tool.name for tool in request.tools]
        if offered and not self.has_hooks:
            raise AgentError("Claude Code did not call the harness's hooks, so it cannot be confined.")
        if (id := request.headers.get("x-claude-code-agent-id")) is None:
            if offered and (missing := self._ours - {name.removeprefix(PREFIX) for name in offered}):
                raise AgentError(f"Claude Code did not load the harness's tools, such as {min(missing)}.")
            return self.team.manager
        if self.announced.get(id) not in self.types:
            return None
        try:
            async with self._starting[id]:
                await self._ready(id, request.prompts[-1] if request.prompts else "")
        except Refused:
            return None
        agent = self._subagents[id]
        if agent.name != "fork":  # a fork has the main agent's prompt, and shares its cache
            # Claude Code's own flag for this has no effect in its interface.
            request.add_to_system(self._instructions.for_agent(agent))
        return agent

    async def _ready(self, id: str, prompt: str) -> None:
        if not (agent := self._subagents.get(id)):
            kind = self.types[name := self.announced[id]]
            tools = [each for each in kind.tools(self._ours) if not self.restrictions.removes(each)]
            paths: dict[str, list[str]] = {"writable_paths": []} if kind.is_read_only else {}
            self._subagents[id] = await self.team.start(name, prompt, tools, kind.definition.prompt, **paths)
        elif not agent.is_running:
            await agent.run(prompt)

    async def stop(self, id: str, reply: str | None = None) -> None:
        if agent := self._subagents.get(id):
            await (agent.stop() if reply is None else agent.stop(FinalReply(reply)))

    def allows(self, agent: OutsideAgent, tool: str) -> bool:
        """A call to one of ours may always come, since the grant is checked when it does."""
        if tool.startswith(PREFIX):
            return tool.removeprefix(PREFIX) in self._ours
        return tool in OWN_TOOLS and agent is self.team.manager

    def removes(self, agent: OutsideAgent, tool: str) -> bool:
        """Whether to hide a tool from an agent's model, because it could not use it."""
        name = tool.removeprefix(PREFIX)
        if tool.startswith(PREFIX) and name in self._ours:
            return name not in agent.grant.tools or self.restrictions.removes(name)
        return tool in OWN_TOOLS and (agent is not self.team.manager or self.restrictions.removes(tool))
