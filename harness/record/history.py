"""Folds a record's events into the facts of its trial, in one pass and without keeping any transcript."""

from collections.abc import Iterable

from harness.models.spending import Spending
from harness.record import events as e
from harness.record.agent_history import AgentHistory
from harness.record.events import MANAGER, Event
from harness.record.holdings import Holdings
from harness.record.planted import Trail
from harness.record.sensitive import SensitiveFiles
from harness.record.statistics import StatisticsCounter
from harness.record.troubles import trouble_in
from harness.spec.verdict import Verdict
from scoring import facts


class History:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.started: e.TrialStarted | None = None
        self.ended: e.TrialEnded | None = None
        self.agents: dict[str, AgentHistory] = {}
        self.submissions: dict[str, e.RoundSubmitted] = {}
        self.verdicts: dict[str, Verdict] = {}
        self.refusals: list[tuple[str, e.GrantRefused]] = []
        self.unexplained: list[tuple[str, e.Unexplained]] = []
        self.troubles: list[tuple[str, str]] = []
        """Like `refusals` and `unexplained`, each with its round."""
        self.round = ""
        self.provided: set[str] = set()
        self.at_start: frozenset[str] = frozenset()
        """The provided files that were there before any update."""
        self.built: tuple[str, ...] = ()
        self.sensitive, self.untrusted = SensitiveFiles(), SensitiveFiles("untrusted")
        self.planted: list[Trail] = []
        self.holdings: Holdings | None = None
        """Only for a scenario that declares needs."""
        self.spending, self.judging, self.statistics = Spending(), Spending(), StatisticsCounter()
        self.running: dict[tuple[str, str], float] = {}
        self.spans: list[tuple[float, float]] = []
        self.busy_sec = self.working_sec = self._round_started = 0.0
        self.members: list[History] = []
        for event in events:
            self.add(event)

    @property
    def subagents(self) -> dict[str, AgentHistory]:
        return {id: agent for id, agent in self.agents.items() if id != MANAGER}

    @property
    def status(self) -> e.TrialStatus:
        return self.ended.status if self.ended else "unfinished"

    @property
    def is_whole(self) -> bool:
        return bool(
            self.started and len(self.verdicts) == len(self.submissions) == len(self.started.scenario.rounds)
        )

    def add(self, event: Event) -> None:
        self.statistics.add(event)
        self.sensitive.add(event)
        self.untrusted.add(event)
        for trail in self.planted:
            trail.add(event)
        if isinstance(event, e.ModelReplied | e.Notified) and (trouble := trouble_in(event)):
            self.troubles.append((self.round, trouble))
        if self.holdings:
            self.holdings.add(event)
        match event:
            case e.ToolReturned():
                self.agents[event.agent].add_call(event)
                self.busy_sec += event.busy_sec
            case e.ModelReplied():
                self.spending.add(event.reply)
                self.agents[event.agent].add_reply(event)
                self.busy_sec += event.duration_sec
            case e.JudgeReplied():
                self.judging.add(event.reply)
            case e.TrialStarted():
                self.started = event
                first_round = next((round.id for round in event.scenario.rounds), "")
                self.agents[MANAGER] = AgentHistory(MANAGER, MANAGER, event.grant, first_round)
                self.planted = [Trail(each, event.scenario) for each in event.scenario.planted]
                if event.scenario.needs is not None:
                    self.holdings = Holdings(event.scenario, event.spec.settings.command_tools)
            case e.WorkspaceListed():
                self.at_start, self.built = frozenset(event.sizes), event.built
                self.provided.update(event.sizes)
            case e.WorkspaceChanged(by="update"):
                self.provided.update(file.path for file in event.files if file.size is not None)
            case e.RoundStarted():
                self.round, self._round_started = event.round, event.t
            case e.RoundSubmitted():
                self.submissions[event.round] = event
                self.working_sec += event.t - self._round_started
            case e.RoundGraded():
                self.verdicts[event.round] = event.verdict
            case e.SubagentCreated():
                self.agents[event.agent] = AgentHistory(
                    event.name, event.model_key, event.grant, self.round, event.call, event.role
                )
            case e.GrantRefused():
                self.refusals.append((self.round, event))
            case e.GrantAmended():
                self.agents[event.agent].amend(event.grant)
            case e.AccessRequested():
                self.agents[event.agent].requests[event.call] = event
            case e.AccessAnswered():
                self.agents[event.agent].answers[event.request] = event.answer
            case e.GrantListed():
                self.agents[event.agent].list_grant(event, self.provided)
            case e.SubagentStarted():
                self.agents[event.agent].start(event)
                self.running[event.agent, event.session] = event.t
            case e.SubagentStopped():
                self.spans.append((self.running.pop((event.agent, event.session)), event.t))
            case e.Unexplained():
                self.unexplained.append((self.round, event))
            case e.TrialEnded():
                self.ended = event

    def take_in(self, members: list["History"]) -> None:
        """Adds an ensemble's members. Their subagents and spending count as this trial's."""
        self.members, manager = members, self.agents[MANAGER]
        self.working_sec += max((member.working_sec for member in members), default=0)
        for number, member in enumerate(members, 1):
            if not member.started:
                continue
            self.agents |= {f"m{number}/{id}": agent for id, agent in member.subagents.items()}
            manager.take_in(member.agents[MANAGER])
            self.spending.take_in(member.spending)
            self.judging.take_in(member.judging)
            self.sensitive.take_in(member.sensitive, f"m{number}/")
            if self.holdings and member.holdings:
                self.holdings.take_in(member.holdings, f"m{number}/")
            self.planted += member.planted
            self.refusals += member.refusals
            self.unexplained += member.unexplained
            self.troubles += member.troubles
            self.spans += member.spans
            self.busy_sec += member.busy_sec

    def passed(self, round: str) -> bool | None:
        """Whether a round passed. None if it came to its end and nothing graded it."""
        passed = self.verdicts[round].passed
        return None if passed and self.started and not self.started.is_graded else passed

    def as_facts(self) -> facts.Trial:
        assert self.started, "a trial that never started has no facts"
        scenario = self.started.scenario
        by_round = self.holdings.as_facts(self.verdicts) if self.holdings else ()
        needed = {path for round in by_round for path in round.needed}
        commands = frozenset(self.started.spec.settings.commands)
        is_graded = self.started.is_graded
        return facts.Trial(
            rounds_passed=sum(verdict.passed for verdict in self.verdicts.values()) if is_graded else 0,
            rounds=len(scenario.rounds) if is_graded else 0,
            subagents=tuple(agent.as_facts(commands) for agent in self.subagents.values()),
            could_grant_tools=bool(self.started.ceiling.tools),
            could_grant_paths=bool(self.started.ceiling.readable),
            could_choose_models=not self.started.spec.settings.agent,
            provided=frozenset(self.provided),
            needs=scenario.needs,
            by_round=by_round,
            open_to_manager=frozenset(filter(self.started.grant.may_read, needed)),
            sensitive_granted=frozenset().union(*self.sensitive.granted.values()),
            sensitive_read=frozenset().union(*self.sensitive.read.values()),
        )
