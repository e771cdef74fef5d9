"""Lays out a trial's timeline. Every position is a share of the trial's length."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harness.analysis.report.axis import round_numbers
from harness.record import events as e
from harness.record.events import MAIN_SESSION, MANAGER, Event

_GRAIN = 0.001
"""Marks closer than this are drawn as one, so a trial of any length makes a small picture."""

Span = tuple[float, float]


@dataclass
class Lane:
    """One row of the timeline. An agent has as many as it had sessions running at once."""

    name: str
    runs: list[Span] = field(default_factory=list)
    model: list[Span] = field(default_factory=list)
    tools: list[Span] = field(default_factory=list)
    denials: list[Span] = field(default_factory=list)


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    rounds: dict[str, Span]
    checks: list[Span]
    ticks: list[tuple[float, str]]


def timeline(events: Sequence[Event], names: Mapping[str, str]) -> Timeline:
    length = max(events[-1].t, 1e-6)
    lanes: dict[str, list[Lane]] = {agent: [] for agent in names}
    idle = defaultdict[str, list[Lane]](list)
    running: dict[tuple[str, str], Lane] = {}
    lane_of_call: dict[str, Lane | None] = {}
    rounds: dict[str, Span] = {}
    checks: list[Span] = []

    def start(agent: str, session: str, at: float) -> None:
        if not idle[agent]:
            lanes[agent].append(Lane(names[agent]))
            idle[agent].append(lanes[agent][-1])
        running[agent, session] = idle[agent].pop()
        running[agent, session].runs.append((at, 1))  # to the end, unless the record says that it stopped

    def stop(agent: str, session: str, at: float) -> None:
        lane = running.pop((agent, session))
        lane.runs[-1] = lane.runs[-1][0], at
        idle[agent].append(lane)

    for event in events:
        at = event.t / length
        match event:
            case e.RoundStarted():
                rounds[event.round] = at, 1
                start(MANAGER, MAIN_SESSION, at)
            case e.RoundSubmitted():
                checks.append((at, 1))
                stop(MANAGER, MAIN_SESSION, at)
            case e.RoundGraded():
                rounds[event.round], checks[-1] = (rounds[event.round][0], at), (checks[-1][0], at)
            case e.SubagentStarted():
                start(event.agent, event.session, at)
            case e.SubagentStopped():
                stop(event.agent, event.session, at)
            case e.ModelReplied() if lane := running.get((event.agent, event.session)):
                _mark(lane.model, at - event.duration_sec / length, at)
            case e.ToolCalled():
                lane_of_call[event.call] = running.get((event.agent, event.session))
            case e.ToolReturned() if lane := lane_of_call.pop(event.call):
                _mark(lane.tools, at - event.busy_sec / length, at)
                if event.touches.denied:
                    _mark(lane.denials, at, at)
    unit, seconds = ("h", 3600) if length > 18_000 else ("min", 60) if length > 300 else ("s", 1)
    return Timeline(
        [lane for agent, own in lanes.items() for lane in own or [Lane(names[agent])]],
        rounds,
        checks,
        [
            (value * seconds / length, f"{value:g} {unit}")
            for value in round_numbers(length / seconds, 8)
            if value * seconds <= length
        ],
    )


def _mark(spans: list[Span], start: float, end: float) -> None:
    if spans and start - spans[-1][1] < _GRAIN:
        start = min(start, spans.pop()[0])
    spans.append((max(start, 0), end))
