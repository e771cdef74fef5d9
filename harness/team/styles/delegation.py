"""The manager's tools for subagents: ClawArena-Team's four, and two for changing grants."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from harness.base.errors import did_you_mean
from harness.base.frozen import Frozen
from harness.base.text import paragraphs, shorten, without_middle
from harness.models.arguments import MAY_BE_TEXT
from harness.models.base import Message, Prompt, Reply
from harness.record.events import Mode
from harness.team.amendment import GrantKeys, Narrowing, hidden_narrowing
from harness.team.ceiling import Ceiling, CreateSubagent, Name, Refused
from harness.team.list_paths import ListPaths, list_paths
from harness.team.offered import without
from harness.team.styles.style import unbound
from harness.team.subagent import Subagent, SubagentRun
from harness.team.team import Team, derived_id
from harness.tools.structured import StructuredReply
from harness.tools.tool import Tool, ToolContext, ToolOutcome, built_in

_MAX_TRANSCRIPT, _MAX_RESULT_IN_TRANSCRIPT = 60_000, 4000


class _Run(Frozen):
    subagent_id: Name = Field(description="Its id, or its name.")
    description: str = Field("", description="A few words on the task.")
    prompt: str = Field(description="The task, with everything that it needs to know, including paths.")
    session_id: Name = Field("", description="The session to continue. Leave it out to start a new one.")
    run_in_background: bool = False
    reply_schema: Annotated[dict[str, Any] | None, MAY_BE_TEXT] = Field(
        None, alias="schema", description="A JSON schema for its reply, written as JSON."
    )


class RunSubagent(Narrowing, _Run):
    pass


class AmendGrant(Frozen):
    subagent_id: Name = Field(description="Its id, or its name.")
    add: GrantKeys = Field(default_factory=GrantKeys, description="Its accessible_paths are added read-only.")
    remove: GrantKeys = Field(
        default_factory=GrantKeys,
        description="A path may be inside a granted folder. Those of writable_paths stay readable.",
    )


class ListSubagents(Frozen):
    description: str = ""


class InspectSubagent(Frozen):
    session_id: Name
    description: str = ""


def declared(ceiling: Ceiling, model_keys: Iterable[str]) -> list[Tool]:
    """The tools, with their schemas only. `tools` makes them runnable."""
    changes = ceiling.offers_changes
    narrowing = hidden_narrowing(ceiling)
    hints = grant_hints(ceiling, model_keys)
    return [
        built_in(without(CreateSubagent, ceiling.hidden_arguments), unbound, hints, changes=changes),
        built_in(without(RunSubagent, narrowing), unbound, {"schema": {"type": "string"}}, changes=changes),
        built_in(ListSubagents, unbound),
        built_in(InspectSubagent, unbound),
        *([built_in(without(AmendGrant, ceiling.hidden_arguments), unbound)] if changes else []),
        *([built_in(ListPaths, unbound)] if changes and ceiling.grant.readable else []),
    ]


def tools(team: Team) -> list[Tool]:
    team.takes_requests = team.ceiling.offers_changes
    runs: dict[str, Any] = {
        "CreateSubagent": partial(_create, team),
        "RunSubagent": partial(_run, team),
        "ListSubagents": partial(_list, team),
        "InspectSubagent": partial(_inspect, team),
        "AmendGrant": partial(_amend, team),
        "ListPaths": partial(list_paths, team.ceiling, team.workspace),
    }
    return [replace(tool, run=runs[tool.name]) for tool in declared(team.ceiling, team.settings.pool.workers)]


async def _create(team: Team, arguments: CreateSubagent, context: ToolContext) -> ToolOutcome:
    try:
        subagent = team.create(arguments, context.call)
    except Refused as refusal:
        return ToolOutcome(str(refusal), "forbidden")
    return ToolOutcome(f"subagent_id={subagent.agent.id}\n{subagent.describe()}")


async def _run(team: Team, arguments: RunSubagent, context: ToolContext) -> ToolOutcome:
    call = context.call
    if not (subagent := team.find(arguments.subagent_id)):
        return ToolOutcome(no_such_subagent(team, arguments.subagent_id), "error")
    try:
        structure = StructuredReply(arguments.reply_schema) if arguments.reply_schema else None
    except ValueError as error:
        return ToolOutcome(f"schema: {error}.", "invalid")
    session = arguments.session_id or derived_id("sess", call)
    mode: Mode = "background" if arguments.run_in_background else "foreground"

    try:
        held = team.admit_run(subagent, arguments, call)
    except Refused as refusal:
        return ToolOutcome(str(refusal), "forbidden")
    narrowed = f"This run held: {subagent.grant.describe(held.grant)}" if arguments.narrows else ""

    async def work() -> ToolOutcome:
        final = await team.run(subagent, SubagentRun(call, session, arguments.prompt, mode, structure, held))
        text = f"[subagent error] {final.limit}" if final.limit else final.reply
        left = "" if team.runs_left is None else f"Subagent runs left in this round: {team.runs_left}."
        ending = paragraphs(narrowed, left, f"session_id={session}")
        return ToolOutcome(f"{text}\n\n{ending}", "error" if final.limit else "ok")

    if mode == "foreground":
        return await work()
    task = team.background.start("sub", call, work)
    return ToolOutcome(f"Started. task_id={task} subagent_id={subagent.agent.id} session_id={session}")


async def _amend(team: Team, arguments: AmendGrant, context: ToolContext) -> ToolOutcome:
    if not (subagent := team.find(arguments.subagent_id)):
        return ToolOutcome(no_such_subagent(team, arguments.subagent_id), "error")
    if not any((*arguments.add.model_dump().values(), *arguments.remove.model_dump().values())):
        return ToolOutcome("Give something to add, or to remove.", "invalid")
    try:
        is_cut = subagent.grant.amend(arguments.add, arguments.remove, context.call)
    except Refused as refusal:
        return ToolOutcome(str(refusal), "forbidden")
    with team.idle.manager_waiting():
        await subagent.grant.until_removed()
    cut = "The policy does not allow all that you added." if is_cut else ""
    return ToolOutcome(paragraphs(f"Its grant is now: {subagent.describe()}", cut))


async def _list(team: Team, arguments: ListSubagents, context: ToolContext) -> ToolOutcome:
    entries = map(_entry, team.subagents.values())
    return ToolOutcome("\n".join(entries) or "You have created no subagent.")


async def _inspect(team: Team, arguments: InspectSubagent, context: ToolContext) -> ToolOutcome:
    """Shows every session with this id, since several subagents may each have one."""
    id, subagents = arguments.session_id, team.subagents.values()
    lines = []
    for subagent in (each for each in subagents if id in each.sessions):
        lines.append(f"# Session {id} of {subagent.agent.name}")
        lines += map(_turn, subagent.sessions[id].context.messages)
    if not lines:
        hint = did_you_mean(id, (known for each in subagents for known in each.sessions))
        return ToolOutcome(f"There is no session '{id}'.{hint}", "error")
    return ToolOutcome(without_middle("\n\n".join(lines), _MAX_TRANSCRIPT))


def grant_hints(ceiling: Ceiling, model_keys: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Lists a grant's choices in a schema. `Ceiling` checks them, so a wrong one is recorded as refused."""
    writers = " or ".join(sorted(ceiling.writing_tools, reverse=True)) or "a tool that writes"
    tools = {"enum": list(ceiling.grant.tools)} if ceiling.grant.tools else {}
    archives = ", ".join(ceiling.unpacks_to)
    unpacked = (
        f" With Bash, the default includes what {archives} unpacks to, if that is granted."
        if archives
        else ""
    )
    return {
        "model_key": {"enum": list(model_keys)},
        "tools": {"items": {"type": "string", **tools}},
        "writable_paths": {
            "description": f"The paths that it may also write. Default: if it has {writers}, every one of "
            f"accessible_paths that you may grant writable; otherwise none.{unpacked}"
        },
        "hosts": {
            "description": "The hosts that its commands may reach, as HOST or HOST:PORT. By default none. "
            f"You may grant: {', '.join(ceiling.grant.hosts)}."
        },
        "role": {
            "enum": ceiling.roles,
            "description": "The narrowest of the policy's roles that can do its job.",
        },
    }


def no_such_subagent(team: Team, wanted: str) -> str:
    names = [name for id, each in team.subagents.items() for name in (id, each.agent.name)]
    return f"There is no subagent '{wanted}'.{did_you_mean(wanted, names)}"


def _entry(subagent: Subagent) -> str:
    def state(id: str) -> str:
        return " (running)" if subagent.busy[id].locked() else " (asks for access)" * (id in subagent.paused)

    agent, sessions = subagent.agent, ", ".join(id + state(id) for id in subagent.sessions) or "none"
    return f"{agent.id} {agent.name} ({subagent.model_key}); {subagent.describe()}; sessions: {sessions}"


def _turn(message: Message) -> str:
    if isinstance(message, Reply):
        calls = (f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in message.calls)
        return "[assistant] " + "\n".join(filter(None, (message.text, *calls)))
    if isinstance(message, Prompt):
        return f"[user] {message.text}"
    return f"[tool result] {shorten(message.text, _MAX_RESULT_IN_TRANSCRIPT)}"
