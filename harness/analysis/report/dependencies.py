"""The entries of a UniSwarm trial's batches, and whose reports each received."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import ValidationError

from harness.models.arguments import converted, without_nulls
from harness.record import events as e
from harness.record.events import MANAGER, Event
from harness.team.styles import uniswarm
from harness.team.styles.batch import Entry, Slot, resolve

Status = Literal["completed", "failed", "rejected", "unfinished"]


@dataclass(frozen=True)
class Node:
    """One entry of a batch."""

    number: int
    """Its place among all the trial's entries, from 1."""
    name: str
    batch: int
    round: str
    call: str
    agent: str | None
    """None if no subagent was made for it."""
    status: Status
    cause: str
    """Why it did not complete."""
    sources: tuple[int, ...]
    """The entries whose reports it received. If it has no subagent, those that it named and that have one."""


def dependencies(events: Sequence[Event]) -> list[Node]:
    """Resolves each batch as the trial did, since the record has `depends_on` only as the model wrote it."""
    created = {each.call: each.agent for each in events if isinstance(each, e.SubagentCreated)}
    stopped = {each.agent: each for each in events if isinstance(each, e.SubagentStopped)}
    refused = {each.call: " ".join(each.causes) for each in events if isinstance(each, e.GrantRefused)}
    returned = {each.call for each in events if isinstance(each, e.ToolReturned)}
    nodes: list[Node] = []
    named: dict[str, int] = {}
    agents: dict[int, str | None] = {}

    def completed(id: str) -> bool:
        return not _failure(stopped.get(agents[named[id]] or ""))

    for batch, (round, call, entries, hidden) in enumerate(_batches(events), 1):
        # A batch that was stopped with its round gave its ids back.
        freed = {node.number for node in nodes if node.call not in returned and node.round != round}
        named = {id: number for id, number in named.items() if number not in freed}
        slots = resolve(entries, list(named), [id for id in named if agents[named[id]]], hidden)
        first = len(nodes) + 1
        named |= {slot.id: number for number, slot in enumerate(slots, first) if slot.id}
        agents |= {first + index: created.get(f"{call}/{index}") for index in range(len(slots))}
        for index, slot in enumerate(slots):
            status: Status
            if agent := agents[first + index]:
                sources = [id for id in slot.waits_for if completed(id)]
                cause = _failure(stopped.get(agent))
                has_ended = agent in stopped or call in returned
                status = "completed" if not cause else "failed" if has_ended else "unfinished"
            else:
                sources = [id for id in _named_by(slot) if agents[named[id]]]
                lacking = [f"'{id}' has no report." for id in _named_by(slot) if not completed(id)]
                cause = slot.problem or refused.get(f"{call}/{index}", "")
                cause = cause or (" ".join(lacking) if call in returned else "")
                status = "rejected" if cause else "unfinished"
            numbers = tuple(sorted(named[id] for id in sources))
            nodes.append(Node(first + index, slot.label, batch, round, call, agent, status, cause, numbers))
    return nodes


def _batches(events: Sequence[Event]) -> Iterator[tuple[str, str, list[object], frozenset[str]]]:
    """Each well-formed call's round, id and entries, and the fields that the manager was not offered."""
    schema, round = None, ""
    for event in events:
        if isinstance(event, e.RoundStarted):
            round = event.round
        elif isinstance(event, e.SessionOpened) and event.agent == MANAGER:
            schema = next((tool.parameters for tool in event.tools if tool.name == uniswarm.NAME), None)
        elif isinstance(event, e.ToolCalled) and event.agent == MANAGER and schema:
            if event.request.name != uniswarm.NAME:
                continue
            try:
                batch = uniswarm.SwarmRun(**without_nulls(converted(event.request.arguments, schema)))
            except ValidationError:
                continue
            offered = schema["properties"]["agents"]["items"]["properties"]
            yield round, event.call, batch.agents, frozenset(Entry.model_fields.keys() - offered)


def _named_by(slot: Slot) -> list[str]:
    return [id for id in slot.waits_for if slot.entry and id in slot.entry.depends_on]


def _failure(stop: e.SubagentStopped | None) -> str:
    if not stop:
        return "Its run has no end in the record."
    if stop.limit:
        return f"It was cut off: {stop.limit}."
    return "It gave no whole report." if stop.truncated else ""
