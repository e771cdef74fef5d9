"""Puts each of Codex's calls down to an agent, by the id of its thread. Codex adds that, and no model can."""

import asyncio
import glob
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from harness.base.errors import AgentError
from harness.models.base import Reply
from harness.models.prompts import render
from harness.run.agents.codex import tools
from harness.run.agents.codex.roles import Role
from harness.run.agents.gateway import ModelRequest
from harness.run.agents.gateway.apis.base import objects, text_in
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.outside_team import OutsideTeam
from harness.team.agent import FinalReply
from harness.team.ceiling import Refused

_REVIEW = Role("review", is_read_only=True)
"""The subagent that the interface's /review starts."""
_LOG_SEC = 10
_UNDER_MAIN = "/root/"
"""Codex names its agents like paths, and calls the main one /root."""


class Threads:
    def __init__(self, team: OutsideTeam, roles: Mapping[str, Role], home: Path) -> None:
        self._team, self._roles, self._home = team, roles, home
        self._agents: dict[str, OutsideAgent] = {}
        self._by_task_name: dict[str, OutsideAgent] = {}
        self._briefings: dict[str, str] = {}
        self._in_turn: set[str] = set()
        """The agents whose last call was a turn of their work, and not one to compact it."""
        self._lock = asyncio.Lock()
        self.rules = tools.ToolRules()
        self.last_reply = ""
        """The main agent's."""

    async def of_tool_call(self, meta: Mapping[str, Any]) -> tuple[OutsideAgent, str] | None:
        agent = self._agents.get(str(meta.get("threadId")))
        return (agent, str(meta.get("callId", ""))) if agent else None

    async def of_model_call(self, request: ModelRequest) -> OutsideAgent | None:
        try:
            thread, about = request.headers["thread-id"], json.loads(request.headers["x-codex-turn-metadata"])
        except (KeyError, ValueError):
            raise AgentError("Codex did not say which agent made a model call, so it was not sent.") from None
        if about.get("thread_source") == "thread_title":  # it is paid for, and can call no tool
            return self._team.manager
        async with self._lock:
            try:
                agent = self._agents.get(thread) or await self._start(thread, about, request)
                if agent and agent is not self._team.manager and not agent.is_running:
                    await agent.run(_task(request))
            except Refused:
                return None
        if self._team.settings.is_interactive:
            self.rules.only_reads = about.get("sandbox_mode") == "read-only"
        if agent:
            self._agents[thread] = agent
            if agent.id not in self._briefings:  # it must not change, or the provider's cache would miss
                self._briefings[agent.id] = render("codex/tools", briefing=agent.briefing, today=date.today())
            request.add_to_system(self._briefings[agent.id])
            (self._in_turn.add if about.get("request_kind") == "turn" else self._in_turn.discard)(agent.id)
        return agent

    async def on_reply(self, agent: OutsideAgent, reply: Reply) -> None:
        for call in (each for each in reply.calls if each.name in tools.STOPPING):
            target = str(call.arguments.get("target"))
            if stopped := self._agents.get(target) or self._by_task_name.get(
                target.removeprefix(_UNDER_MAIN)
            ):
                await stopped.stop()
        if reply.calls or agent.id not in self._in_turn:
            return
        if agent is self._team.manager:
            self.last_reply = reply.text
        else:
            await agent.stop(FinalReply(reply.text))

    async def _start(
        self, thread: str, about: Mapping[str, Any], request: ModelRequest
    ) -> OutsideAgent | None:
        kind, parent = about.get("subagent_kind"), about.get("parent_thread_id")
        # A subagent shares the main agent's session. It must not pass for it if a new version drops a field.
        if about.get("session_id") == thread and not (kind or parent):
            return self._team.manager
        if kind == "review":
            role = _REVIEW
        elif kind == "thread_spawn" and self._agents.get(str(parent)) is self._team.manager:
            name = await self._role_of(thread)
            role = self._roles.get(name) or Role(name)
        elif self._team.settings.is_interactive and self._agents:
            return None  # the user's session need not end over one of the interface's extras
        else:
            raise AgentError("Codex started a thread of an unknown kind, so it cannot be confined.")
        agent = await self._start_as(role, _task(request))
        self._by_task_name[str(about.get("agent_name")).removeprefix(_UNDER_MAIN)] = agent
        return agent

    async def _start_as(self, role: Role, task: str) -> OutsideAgent:
        held = {tool.name for tool in self._team.tools}
        if role.is_read_only:
            held -= {"Write", "Edit"}
            return await self._team.start(role.name, task, held, role.instructions, writable_paths=())
        return await self._team.start(role.name, task, held, role.instructions)

    async def _role_of(self, thread: str) -> str:
        """The role that Codex gave a thread, from the first line of its log. No request has it."""
        with suppress(TimeoutError, ValueError, LookupError, TypeError):
            async with asyncio.timeout(_LOG_SEC):
                while not (line := _first_line(self._home, thread)).endswith(b"\n"):
                    await asyncio.sleep(0.02)
            spawn = json.loads(line)["payload"]["source"]["subagent"]["thread_spawn"]
            return str(spawn["agent_role"] or "default")
        raise AgentError("Codex started a subagent without recording its type, so it cannot be confined.")


def _first_line(home: Path, thread: str) -> bytes:
    for log in home.glob(f"sessions/**/rollout-*-{glob.escape(thread)}.jsonl"):
        with log.open("rb") as file:
            return file.readline()
    return b""


def _task(request: ModelRequest) -> str:
    """The last message to an agent. OpenAI's newer models encrypt what they write to a subagent."""
    items = objects(request.body.get("input"))
    said = [item for item in items if item.get("role") == "user" or item.get("type") == "agent_message"]
    parts = objects(said[-1].get("content")) if said else []
    is_encrypted = any(part.get("type") == "encrypted_content" for part in parts)
    return text_in(parts) + ("[encrypted by the model's provider]" if is_encrypted else "")
