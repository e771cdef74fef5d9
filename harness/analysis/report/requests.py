"""Each request for access, with the manager's answer."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.record import events as e
from sandbox.grant import Grant


@dataclass
class Request:
    asked: e.AccessRequested
    round: str
    answer: e.Answer | None = None
    """None if the manager never continued the session."""
    answered_by: str | None = None
    """The call that continued it."""
    gained: Grant = field(default_factory=Grant)
    """What the next run held that the one which asked did not."""
    refusals: list[str] = field(default_factory=list)
    """Why the harness refused changes to the subagent's grant while the request was open."""


def requests(events: Iterable[e.Event]) -> list[Request]:
    found: dict[str, Request] = {}
    created: dict[str, Grant] = {}
    runs: dict[tuple[str, str], list[e.SubagentStarted]] = {}
    round = ""
    for event in events:
        match event:
            case e.RoundStarted():
                round = event.round
            case e.SubagentCreated():
                created[event.agent] = event.grant
            case e.SubagentStarted():
                runs.setdefault((event.agent, event.session), []).append(event)
            case e.AccessRequested():
                found[event.call] = Request(event, round)
            case e.GrantRefused():
                for request in found.values():
                    if request.asked.agent == event.agent and not request.answer:
                        request.refusals += event.causes
            case e.AccessAnswered() if event.request in found:
                own, request = runs[event.agent, event.session], found[event.request]
                grants = [run.grant or created[event.agent] for run in own[-2:]]
                request.answer, request.answered_by = event.answer, own[-1].call
                request.gained = grants[-1].beyond(grants[0])
    return list(found.values())
