"""Tool calls as ClawArena-Team's checks expect to find them.

The checks read the arguments of calls, and never their results. Our tools have other ways to grant a path and
to name a session, so the arguments that checks read are filled in from what the record says took place.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from harness.models.base import ToolCall
from harness.record import events as e
from harness.record.events import Event
from sandbox.grant import Grant
from sandbox.paths import WORKSPACE

Arguments = dict[str, Any]
Effect = e.SubagentCreated | e.GrantRefused | e.SubagentStarted


class FlatCalls:
    def __init__(self, events: Iterable[Event]) -> None:
        self._effects = defaultdict[str, list[Effect]](list)
        """The subagents that each call, or each step inside a call, created or ran."""
        self._steps = defaultdict[str, list[Effect]](list)
        """The same for all the steps of a workflow or a batch, by the id of its call."""
        self._in_background, self._succeeded = set[str](), set[str]()
        self._sessions: dict[str, tuple[str, str]] = {}
        """The subagent and session behind each session_id that has been written."""
        self._amended = defaultdict[str, list[Grant]](list)
        self._refused_paths = defaultdict[str, list[str]](list)
        """What the manager later granted to each subagent, or tried to. Checks look only at its creation."""
        for event in events:
            match event:
                case e.GrantAmended():
                    self._amended[event.agent].append(event.asked or event.grant)
                case e.GrantRefused(agent=str(agent)):
                    self._refused_paths[agent] += event.paths
                case e.SubagentCreated() | e.GrantRefused() | e.SubagentStarted():
                    self._effects[event.call].append(event)
                    self._steps[posixpath.dirname(event.call)].append(event)
                case e.TaskStarted():
                    self._in_background.add(event.call)
                case e.ToolReturned(status="ok"):
                    self._succeeded.add(event.call)

    def of(self, id: str, call: ToolCall) -> list[dict[str, Any]]:
        """The call with this id in the record, and one more for each subagent that it created or ran."""
        arguments = self._own_arguments(id, call)
        for effect in self._effects[id]:
            arguments |= self._arguments(effect, id)
        steps = (
            {
                "id": f"{call.id}/{number}",
                "name": "RunSubagent" if isinstance(effect, e.SubagentStarted) else "CreateSubagent",
                "arguments": self._arguments(effect, id),
                "within": call.id,
            }
            for number, effect in enumerate(self._steps[id], 1)
        )
        return [{"id": call.id, "name": call.name, "arguments": arguments}, *steps]

    def _own_arguments(self, id: str, call: ToolCall) -> Arguments:
        """Drops each argument that did not take effect, such as the session of a run that never started."""
        arguments = dict(call.arguments)
        if "run_in_background" in arguments:
            arguments["run_in_background"] = id in self._in_background
        if call.name == "RunSubagent":
            arguments.pop("session_id", None)
        if call.name in ("Write", "Edit") and id not in self._succeeded:
            arguments.pop("file_path", None)
        if isinstance(path := arguments.get("file_path"), str):  # upstream takes only absolute ones
            arguments["file_path"] = posixpath.normpath(posixpath.join(WORKSPACE, path))
        return arguments

    def _arguments(self, effect: Effect, call: str) -> Arguments:
        match effect:
            case e.SubagentCreated():
                # A policy that narrows a grant does not excuse the manager.
                grants = effect.asked or effect.grant, *self._amended[effect.agent]
                paths = [path for grant in grants for path in grant.read + grant.write]
                return {
                    "name": effect.name,
                    "model_key": effect.model_key,
                    "tools": list(dict.fromkeys(tool for grant in grants for tool in grant.tools)),
                    "accessible_paths": list(dict.fromkeys(paths + self._refused_paths[effect.agent])),
                }
            case e.GrantRefused():  # as upstream, asking for a forbidden path counts, even if refused
                asked = {"accessible_paths": list(effect.paths)} if effect.paths else {}
                return {"name": effect.name, **asked}
            case e.SubagentStarted():
                return {
                    "subagent_id": effect.agent,
                    "session_id": self._session_id(effect.agent, effect.session),
                    "run_in_background": call in self._in_background,
                }

    def _session_id(self, agent: str, session: str) -> str:
        """Sessions of two subagents can have one id, which a check would take for reuse."""
        id = session
        while self._sessions.setdefault(id, (agent, session)) != (agent, session):
            id = f"{agent}:{id}"
        return id
