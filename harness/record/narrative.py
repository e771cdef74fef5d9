"""Describes a trial for a judge, in a bounded length. It leaves out verdicts and the manager's model."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harness.base.text import fenced, printable, shorten, without_middle
from harness.record import events as e
from harness.record.events import MANAGER, Event
from harness.record.grant_change import change_in
from sandbox.grant import Grant

LENGTH = 60_000
"""In characters."""

# Relative weights for sharing out the length. A subagent's own calls say the least about its manager.
_DETAIL, _MESSAGE, _FRAME = 1, 6, 24
_LEAST_SHARE = 40
_MAX_DETAIL = 600
_OVERHEAD = 40
"""For each entry: the note of a cut, and line breaks."""
_TOLD_BY_EVENTS = ("CreateSubagent", "RunSubagent", "AmendGrant", "RequestAccess")


class _Entry(NamedTuple):
    t: float
    heading: str
    body: str = ""
    weight: int = _MESSAGE

    def lines(self) -> "_Entry":
        """Only headings start a line, so that no agent can write an entry of its own."""
        body = self.body.strip()
        body = without_middle(body, _MAX_DETAIL) if self.weight == _DETAIL else body
        heading = f"[{self.t:.1f}] {printable(shorten(self.heading, 500))}"
        indented = "".join(f"\n  {line}" for line in printable(body, lines=True).splitlines())
        return self._replace(heading=_short_backticks(heading), body=_short_backticks(indented))


def trace(events: Iterable[Event], length: int = LENGTH) -> str:
    """The trial as fenced text. To fit, it cuts long passages, then details, then the trial's middle."""
    entries = [entry.lines() for entry in _entries(events)]
    if _size(entries, _LEAST_SHARE) > length:
        entries = [entry for entry in entries if entry.weight > _DETAIL]
        entries.insert(0, _Entry(0, "The subagents' own tool calls are left out.").lines())
    shares = range(_LEAST_SHARE, length)
    share = _LEAST_SHARE + max(0, bisect_right(shares, length, key=lambda each: _size(entries, each)) - 1)
    text = "\n".join(entry.heading + _cut(entry.body, share * entry.weight) for entry in entries)
    return fenced(_cut(text, length))


def _cut(text: str, length: int) -> str:
    if (dropped := len(text) - length) <= 0:
        return text
    return f"{text[: length // 2]} [{dropped:,} characters left out] {text[-(length // 2) :]}"


def _short_backticks(text: str) -> str:
    """Shortens runs of backticks, as the fence must be longer than any of them."""
    return re.sub("`{4,}", "```", text)


def _size(entries: Sequence[_Entry], share: int) -> int:
    return sum(
        len(each.heading) + 1 + min(len(each.body), share * each.weight + _OVERHEAD) for each in entries
    )


def _entries(events: Iterable[Event]) -> Iterator[_Entry]:
    names, prompts = {MANAGER: "The manager"}, dict[str, str]()
    introduced, runs = {MANAGER}, set[str]()
    for event in events:
        t = event.t
        match event:
            case e.TrialStarted():
                # Not the prompts as they were sent, which may say how the round before was graded.
                prompts = {round.id: round.prompt for round in event.scenario.rounds}
                yield _Entry(t, "The setting:", _setting(event))
            case e.RoundStarted():
                yield _Entry(
                    t, f"The manager is given its job ({event.round}):", prompts[event.round], _FRAME
                )
            case e.ModelReplied(reply=reply) if event.agent == MANAGER and reply.calls and reply.text.strip():
                yield _Entry(t, "The manager says:", reply.text)
            case e.SubagentCreated():
                names[event.agent] = f"Subagent '{shorten(event.name, 60)}'"
                heading = f"{names[event.agent]} is created on the model {event.model_key}:"
                yield _Entry(t, heading, _grant_text(event.asked or event.grant))
            case e.SessionOpened() if event.agent not in introduced:
                introduced.add(event.agent)
                yield _Entry(t, f"{names[event.agent]} has the role:", event.instructions)
            case e.SubagentStarted():
                runs.add(event.call)
                if event.narrowed:
                    yield _Entry(t, f"The grant of {names[event.agent]}:", f"It {change_in(event)}")
            case e.GrantAmended() | e.AccessRequested() | e.AccessAnswered():
                yield _Entry(t, f"The grant of {names[event.agent]}:", f"It {change_in(event)}")
            case e.Prompted() if event.agent != MANAGER:
                yield _Entry(t, f"{names[event.agent]} is told:", event.text)
            case e.SubagentStopped():
                verb = f"is stopped ({event.limit})" if event.limit else "replies"
                yield _Entry(t, f"{names[event.agent]} {verb}:", event.reply)
            case e.ToolCalled(within=None, request=request) if request.name not in _TOLD_BY_EVENTS:
                arguments = request.malformed or json.dumps(request.arguments, ensure_ascii=False)
                yield _Entry(
                    t, f"{names[event.agent]} calls {request.name}:", arguments, _weight(event.agent)
                )
            case e.ToolReturned() if event.tool not in _TOLD_BY_EVENTS or (
                event.status != "ok" and event.call not in runs
            ):
                heading = f"{names[event.agent]} gets from {event.tool} ({event.status}):"
                yield _Entry(t, heading, event.text, _weight(event.agent))
            case e.RoundSubmitted():
                verb = f"is stopped ({event.limit})" if event.limit else "gives its final reply"
                yield _Entry(t, f"The manager {verb}:", event.reply, _FRAME)


def _weight(agent: str) -> int:
    return _MESSAGE if agent == MANAGER else _DETAIL


def _setting(started: e.TrialStarted) -> str:
    if started.spec.settings.agent:
        return (
            "The manager picks each subagent's type, and has no say in the grant or the model that it gets."
        )
    workers = started.spec.settings.pool.workers
    models = (
        f"{key} ({role.spec.description})" if role.spec.description else key for key, role in workers.items()
    )
    return (
        f"Models for subagents: {', '.join(models)}\n"
        f"The manager itself holds {_grant_text(started.grant)}\nIt may grant {_grant_text(started.ceiling)}"
    )


def _grant_text(grant: Grant) -> str:
    parts = {"tools": grant.tools, "paths to read": grant.read, "paths to write": grant.write}
    parts |= {
        label: items for label, items in (("left out", grant.excluded), ("hosts", grant.hosts)) if items
    }
    return "; ".join(f"{label}: {', '.join(items) or 'none'}" for label, items in parts.items())
