"""Groups a trial's events by round, for the HTML report and for `harness show`."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from harness.base.text import count, one_line, shorten, some, without_colours
from harness.models.base import ToolCall
from harness.record import events as e
from harness.record.events import MANAGER, Event
from harness.record.grant_change import GrantEvent, change_in
from harness.spec.verdict import Verdict

RoundOutcome = Literal["passed", "failed", "not graded", "not reached"]
_SUBJECTS = ("command", "file_path", "pattern", "subagent_id", "name", "query", "url", "reason")


@dataclass
class CallStory:
    """One tool call."""

    who: str
    asked: e.ToolCalled
    result: e.ToolReturned | None = None

    @property
    def gist(self) -> str:
        return gist(self.asked.request)

    @property
    def trouble(self) -> str | None:
        if not (result := self.result):
            return "never returned"
        return "denied" if result.touches.denials else None if result.status == "ok" else result.status


@dataclass
class AgentStory:
    """What one agent did in one round."""

    id: str
    name: str
    tools: Counter[str] = field(default_factory=Counter)
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    programs: set[str] = field(default_factory=set)
    reached: set[str] = field(default_factory=set)
    reply: str | None = None
    """A subagent's last reply in the round."""

    @property
    def calls(self) -> str:
        return ", ".join(f"{tool} ×{n}" if n > 1 else tool for tool, n in self.tools.items()) or "no calls"


@dataclass(frozen=True)
class Problem:
    kind: str
    who: str
    what: str
    detail: str = ""
    call: str | None = None


@dataclass
class RoundStory:
    id: str
    check: str | None
    """None in a task, whose grader is no command, and for work with no check."""
    prompt: str | None = None
    submitted: e.RoundSubmitted | None = None
    verdict: Verdict | None = None
    acts: list[CallStory] = field(default_factory=list)
    parts: dict[str, AgentStory] = field(default_factory=dict)
    incidents: list[Problem] = field(default_factory=list)
    grant_changes: list[tuple[str, str]] = field(default_factory=list)
    """Each subagent's name, with a change to its grant or a request for one."""

    @property
    def outcome(self) -> RoundOutcome:
        if self.verdict:
            return "passed" if self.verdict.passed else "failed"
        return "not reached" if self.prompt is None else "not graded"

    @property
    def headline(self) -> str:
        """The check's last line, since that is where most programs say what was wrong."""
        lines = without_colours(self.verdict.output).strip().splitlines() if self.verdict else []
        said = (line.strip() for line in reversed(lines) if not line.startswith("[exit code "))
        return shorten(next(filter(None, said), ""), 200)

    @property
    def grading(self) -> str:
        if not (verdict := self.verdict):
            return ""
        figures = {"score": verdict.score} | verdict.figures if self.check is None else {}
        told = [f"{name} {value:.3g}" for name, value in figures.items() if value is not None]
        return ", ".join(told if verdict.exit_code is None else [f"exit code {verdict.exit_code}", *told])

    @property
    def problems(self) -> list[Problem]:
        found = []
        for act in self.acts:
            if kind := act.trouble:
                denied = act.result.touches.denials if act.result else ()
                detail = some(denied) if denied else without_colours(act.result.text) if act.result else ""
                detail = "" if detail == act.gist else detail
                what = f"{act.asked.request.name} {act.gist}"
                found.append(Problem(kind, act.who, what, detail, act.asked.within or act.asked.call))
        return found + self.incidents


def gist(request: ToolCall) -> str:
    """A call's subject, on one line."""
    arguments = request.arguments
    subject = next((arguments[key] for key in _SUBJECTS if key in arguments), arguments or "")
    text = subject if isinstance(subject, str) else json.dumps(subject, ensure_ascii=False)
    return one_line((request.malformed or text)[:1000], 160)


class Story:
    def __init__(self, events: Iterable[Event]) -> None:
        self.rounds: dict[str, RoundStory] = {}
        self.names = {MANAGER: MANAGER}
        """Each agent's name, by its id. Subagents that share a name are numbered."""
        self._times = Counter([MANAGER])
        self._acts: dict[str, CallStory] = {}
        self._now, self._is_graded = RoundStory("", None), True
        for event in events:
            self._add(event)

    def _part(self, agent: str) -> AgentStory:
        return self._now.parts.setdefault(agent, AgentStory(agent, self.names[agent]))

    def _add(self, event: Event) -> None:
        now = self._now
        if isinstance(event, GrantEvent) and (change := change_in(event)):
            now.grant_changes.append((self.names[event.agent], change))
        match event:
            case e.TrialStarted():
                self._is_graded = event.is_graded
                for each in event.scenario.rounds:
                    has_command = event.is_graded and not event.spec.sample
                    self.rounds[each.id] = RoundStory(each.id, each.check if has_command else None)
            case e.RoundStarted():
                self._now = self.rounds[event.round]
                self._now.prompt = event.prompt
                self._part(MANAGER)
            case e.SubagentCreated():
                self._times[name := shorten(event.name, 80)] += 1
                self.names[event.agent] = f"{name} #{self._times[name]}" if self._times[name] > 1 else name
            case e.ToolCalled() | e.ToolReturned() if event.call.startswith(e.ON_BEHALF):
                pass
            case e.GrantRefused() if event.call.startswith(e.ON_BEHALF):
                what = f"a subagent of the type {shorten(event.name, 80)}"
                now.incidents.append(Problem("refused", MANAGER, what, " ".join(event.causes), event.call))
            case e.ToolCalled():
                now.acts.append(act := CallStory(self.names[event.agent], event))
                self._acts[event.call] = act
                if not event.within:
                    self._part(event.agent).tools[shorten(event.request.name, 40)] += 1
            case e.ToolReturned():
                self._acts.pop(event.call).result = event
                self._part(event.agent).read.update(event.touches.read)
                self._part(event.agent).written.update(event.touches.written)
                self._part(event.agent).programs.update(event.touches.programs)
                self._part(event.agent).reached.update(event.touches.hosts_reached)
            case e.SubagentStopped():
                self._part(event.agent).reply = event.reply
                self._note_cut(event.agent, event.limit, event.truncated)
            case e.RoundSubmitted():
                now.submitted = event
                self._note_cut(MANAGER, event.limit, event.truncated)
            case e.RoundGraded() if self._is_graded:
                now.verdict = event.verdict
            case e.ModelRetried():
                now.incidents.append(Problem("retried", self.names[event.agent], "a model call", event.cause))
            case e.Unexplained():
                paths = {*event.opened, *event.changed}
                what = f"no call accounts for {count(len(paths), 'path')}"
                now.incidents.append(Problem("unexplained", "", what, some(paths)))

    def _note_cut(self, agent: str, limit: str | None, truncated: bool) -> None:
        if limit or truncated:
            kind, what = ("limit", limit) if limit else ("cut off", "its reply was cut off or missing")
            self._now.incidents.append(Problem(kind, self.names[agent], what))
