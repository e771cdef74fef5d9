"""Lays out a trial's timeline. Every position is a share of the trial's length."""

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


class Timeline:
    def __init__(self, events: Sequence[Event], names: Mapping[str, str]) -> None:
        self._length = length = max(events[-1].t, 1e-6)
        self._lanes = {agent: [Lane(name)] for agent, name in names.items()}
        self._idle = {agent: list(lanes) for agent, lanes in self._lanes.items()}
        self._running: dict[tuple[str, str], Lane] = {}
        self._lane_of_call: dict[str, Lane | None] = {}
        self.rounds: dict[str, Span] = {}
        self.checks: list[Span] = []
        for event in events:
            self._add(event, event.t / length)
        self.lanes = [lane for own in self._lanes.values() for lane in own]
        unit, seconds = ("h", 3600) if length > 18_000 else ("min", 60) if length > 300 else ("s", 1)
        self.ticks = [
            (value * seconds / length, f"{value:g} {unit}")
            for value in round_numbers(length / seconds, 8)
            if value * seconds <= length
        ]

    def _add(self, event: Event, at: float) -> None:
        match event:
            case e.RoundStarted():
                self.rounds[event.round] = at, 1
                self._start(MANAGER, MAIN_SESSION, at)
            case e.RoundSubmitted():
                self.checks.append((at, 1))
                self._stop(MANAGER, MAIN_SESSION, at)
            case e.RoundGraded():
                self.rounds[event.round] = self.rounds[event.round][0], at
                self.checks[-1] = self.checks[-1][0], at
            case e.SubagentStarted():
                self._start(event.agent, event.session, at)
            case e.SubagentStopped():
                self._stop(event.agent, event.session, at)
            case e.ModelReplied() if lane := self._running.get((event.agent, event.session)):
                _mark(lane.model, at - event.duration_sec / self._length, at)
            case e.ToolCalled() | e.ToolReturned() if event.call.startswith(e.ON_BEHALF):
                pass
            case e.ToolCalled():
                self._lane_of_call[event.call] = self._running.get((event.agent, event.session))
            case e.ToolReturned() if lane := self._lane_of_call.pop(event.call):
                _mark(lane.tools, at - event.busy_sec / self._length, at)
                if event.touches.denials:
                    _mark(lane.denials, at, at)

    def _start(self, agent: str, session: str, at: float) -> None:
        if self._idle[agent]:
            lane = self._idle[agent].pop()
        else:
            self._lanes[agent].append(lane := Lane(self._lanes[agent][0].name))
        self._running[agent, session] = lane
        lane.runs.append((at, 1))  # to the end, unless the record says that it stopped

    def _stop(self, agent: str, session: str, at: float) -> None:
        lane = self._running.pop((agent, session))
        lane.runs[-1] = lane.runs[-1][0], at
        self._idle[agent].append(lane)


def _mark(spans: list[Span], start: float, end: float) -> None:
    if spans and start - spans[-1][1] < _GRAIN:
        start = min(start, spans.pop()[0])
    spans.append((max(start, 0), end))
