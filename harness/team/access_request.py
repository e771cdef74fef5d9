"""RequestAccess, with which a subagent stops and asks its manager for more. It grants nothing itself."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated

from pydantic import Field, StringConstraints

from harness.base.frozen import Frozen
from harness.base.text import shorten
from harness.models.prompts import render
from harness.record.events import AccessAnswered, AccessRequested, Answer
from harness.record.log import Log
from harness.team.ceiling import Ceiling, Name
from harness.team.offered import without
from harness.tools.tool import Tool, ToolContext, ToolOutcome, built_in
from sandbox.grant import Grant, Hosts, Paths

_MAX_ITEMS, _MAX_REASON = 50, 4000


class RequestAccess(Frozen):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        description="What you need it for, and what you have done so far."
    )
    tools: list[Name] = Field(default_factory=list, max_length=_MAX_ITEMS)
    accessible_paths: Paths = Field(default_factory=tuple, max_length=_MAX_ITEMS, description="To read.")
    writable_paths: Paths = Field(default_factory=tuple, max_length=_MAX_ITEMS, description="To write.")
    hosts: Hosts = Field(default_factory=tuple, max_length=_MAX_ITEMS)


def tool(ceiling: Ceiling, log: Log, session: str, made: list[AccessRequested]) -> Tool:
    """The tool for one run. It adds each request to `made`."""
    hints = {"tools": {"items": {"type": "string", "enum": list(ceiling.grant.tools)}}}
    arguments = without(RequestAccess, ceiling.hidden_arguments)
    return built_in(arguments, partial(_request, log, session, made), hints if ceiling.grant.tools else {})


async def _request(
    log: Log, session: str, made: list[AccessRequested], request: RequestAccess, context: ToolContext
) -> ToolOutcome:
    reason = shorten(request.reason, _MAX_REASON)
    read, write = request.accessible_paths, request.writable_paths
    wanted = Grant(tools=tuple(request.tools), read=read, write=write, hosts=request.hosts)
    event = AccessRequested(
        agent=context.agent, session=session, call=context.call, reason=reason, wanted=wanted
    )
    made.append(event)
    log.write(event)
    return ToolOutcome("Your manager has been asked. Its answer comes in the next message.", final=reason)


def for_manager(requests: Sequence[AccessRequested], name: str, was_narrowed: bool) -> str:
    wanted = Grant().union(*(each.wanted for each in requests))
    keys = {
        "tools": wanted.tools,
        "accessible_paths": wanted.read,
        "writable_paths": wanted.write,
        "hosts": wanted.hosts,
    }
    add = {key: items for key, items in keys.items() if items}
    return render(
        "access_requested",
        name=name,
        reasons=[each.reason for each in requests],
        add=json.dumps(add, ensure_ascii=False) if add else "",
        was_narrowed=was_narrowed,
    )


def answer(requests: Iterable[AccessRequested], before: Grant, now: Grant, log: Log) -> str:
    """Records the answer to a session's requests, and returns what it is told of that and of its grant.

    The manager answers by the grant with which it continues the session.
    """
    answers = []
    for request in requests:
        answers.append(given := _answer_to(request.wanted, before, now))
        log.write(
            AccessAnswered(agent=request.agent, session=request.session, request=request.call, answer=given)
        )
    return render("grant_changed", answers=answers, grant=now, has_changed=now != before)


def _answer_to(wanted: Grant, before: Grant, now: Grant) -> Answer:
    has_gained = not before.covers(now)
    if now.covers(wanted) and (has_gained or wanted != Grant()):
        return "granted"
    return "changed" if has_gained else "refused"
