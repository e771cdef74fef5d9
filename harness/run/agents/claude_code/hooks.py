"""Answers Claude Code's hooks. They tell us of its subagents, and ask before each tool call."""

import asyncio
from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from harness.base.errors import AgentError, ProviderError
from harness.base.text import one_line
from harness.models.prompts import render
from harness.models.wire import Json, encodable
from harness.run.agents.claude_code.agent_types import PREFIX
from harness.run.agents.claude_code.roster import Roster
from harness.run.agents.claude_code.user_settings import OTHER_ROUTES, other_routes
from harness.run.agents.process import without_secrets

_EVENTS = (
    *("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "StopFailure"),
    *("SubagentStart", "SubagentStop", "DirectoryAdded"),
)
_MODELS_OWN_FAULTS = ("invalid_request", "max_output_tokens")
_SAFE_ARGUMENTS = {
    "Agent": {"description", "prompt", "subagent_type", "model", "effort", "run_in_background"},
    "SendMessage": {"to", "summary", "message"},
}
"""Others, such as `isolation` or one that a later version adds, may name a folder or a file on the host."""


class Hooks:
    """An ASGI app. `variables` are those that Claude Code must be running with."""

    def __init__(self, roster: Roster, variables: Mapping[str, str], is_interactive: bool) -> None:
        self._roster, self._team, self._variables = roster, roster.team, variables
        self._is_interactive = is_interactive

    def settings(self, url: str) -> Json:
        """Each hook reports the variables in force, as settings that we cannot see may have changed them."""
        names = [*self._variables, *OTHER_ROUTES]
        headers = {f"x-{name}": f"${name}" for name in names}
        hook = {"type": "http", "url": f"{url}/", "timeout": 600, "headers": headers, "allowedEnvVars": names}
        only = {"PostToolUse": "Agent|TaskStop"}
        return {event: [{"matcher": only.get(event, "*"), "hooks": [hook]}] for event in _EVENTS}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Claude Code carries on if a hook fails, so a fault is answered with an order to stop."""
        request = Request(scope, receive)
        await request.body()
        await asyncio.wait([task := self._team.spawn(self._answer(request))])
        is_faulty = task.cancelled() or task.exception()
        stop = {"continue": False, "decision": "block", "reason": "The harness has stopped this run."}
        await JSONResponse(stop if is_faulty else encodable(task.result()))(scope, receive, send)

    async def _answer(self, request: Request) -> Json:
        self._require_variables(request.headers)
        event, roster = encodable(await request.json()), self._roster
        match name := event["hook_event_name"]:
            case "UserPromptSubmit":
                roster.has_hooks = True
                if self._is_interactive:
                    self._team.manager.prompted(event["prompt"])
            case "PreToolUse":
                return {"hookSpecificOutput": {"hookEventName": name, **await self._before_call(event)}}
            case "DirectoryAdded":
                raise AgentError("/add-dir lets Claude Code load and run what a folder on the host holds.")
            case "SubagentStart":
                roster.announced[event["agent_id"]] = event["agent_type"]
            case "SubagentStop":
                await roster.stop(event["agent_id"], event.get("last_assistant_message", ""))
            case "StopFailure" if "agent_id" in event:
                await self._subagent_failed(event)
            # The rest are for a subagent that is stopped or runs out of turns, which gets no SubagentStop.
            case "PostToolUse" if (result := event["tool_response"]).get("status") != "async_launched":
                await roster.stop(result.get("agentId") or result.get("task_id"))
            case "Stop" if "background_tasks" in event:
                for id in roster.announced.keys() - {task["id"] for task in event["background_tasks"]}:
                    await roster.stop(id)
        return {}

    async def _subagent_failed(self, event: Json) -> None:
        """A provider's failure errors the trial, or it would count against the main agent."""
        await self._roster.stop(id := event["agent_id"])
        is_providers = self._roster.agent(id) and event.get("error") not in _MODELS_OWN_FAULTS
        if is_providers and not self._is_interactive:
            raise ProviderError(one_line(without_secrets(event.get("last_assistant_message", "")), 1000))

    def _require_variables(self, headers: Mapping[str, str]) -> None:
        actual = {name: headers.get(f"x-{name}", "") for name in (*self._variables, *OTHER_ROUTES)}
        changed = [name for name, value in self._variables.items() if actual[name] != value]
        for name in (*other_routes(actual), *changed):
            raise AgentError(f"Claude Code's managed settings change {name}, so it cannot be confined.")

    async def _before_call(self, event: Json) -> Json:
        roster, id, tool = self._roster, event["tool_use_id"], event["tool_name"].removeprefix(PREFIX)
        agent, is_ours = roster.agent(event.get("agent_id")), event["tool_name"].startswith(PREFIX)
        asked = roster.as_asked(agent, id)
        if not (agent and asked and roster.allows(agent, event["tool_name"])):
            return _refusal("unknown_caller")
        arguments = event["tool_input"]
        subject = str(arguments.get("command", ""))
        if tool == "Agent":
            subject = self._type_named(str(arguments.get("subagent_type") or "general-purpose"))
        # Claude Code drops the arguments that it does not know, and adds some of its own.
        written = {name: value for name, value in arguments.items() if name in asked.arguments}
        if not is_ours and (refusal := self._refusal_of(tool, subject, written)):
            return refusal
        rule = roster.restrictions.rule_against(tool, subject, arguments)
        if rule and not (rule.asks and self._is_interactive):
            # No tool has such a name, so the call is recorded as not granted, and no replay runs it.
            await agent.call(f"{tool}({rule.specifier or '*'})", arguments, id)
            return _refusal("rule", rule=rule.text)
        if is_ours:
            roster.expect_call(agent, id)
        return {"permissionDecision": "ask"} if rule else {}

    def _refusal_of(self, tool: str, subject: str, arguments: Json) -> Json:
        """For Claude Code's own tools, which run on the host."""
        roster = self._roster
        given = {name for name, value in arguments.items() if value}
        if unknown := sorted(given - _SAFE_ARGUMENTS.get(tool, given)):
            return _refusal("arguments", names=unknown)
        if tool == "Agent" and subject not in roster.types:
            return _refusal("type", types=list(roster.types))
        # Any other address may be another session, which is not confined.
        if tool == "SendMessage" and str(arguments.get("to")) not in roster.announced:
            return _refusal("recipient")
        return {}

    def _type_named(self, name: str) -> str:
        """Claude Code forgives a name's case and punctuation."""
        types = self._roster.types
        return name if name in types else next((each for each in types if _plain(each) == _plain(name)), name)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _refusal(cause: str, **values: object) -> Json:
    reason = render("claude_code/refused", cause=cause, **values)
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
