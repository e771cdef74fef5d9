"""Computes one trial's scores and spending from its record."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.models.pool import OUTSIDE
from harness.record import log, run_folder
from harness.record.agent_summary import AgentSummary, TypeSummary, summarise_agent, summarise_types
from harness.record.cost import Cost, cost_of
from harness.record.events import MANAGER, TrialStatus
from harness.record.history import History
from harness.record.run_folder import Planned
from harness.record.statistics import Statistics, total
from harness.record.troubles import notes_on
from harness.spec.samples import Knobs
from harness.spec.verdict import Grading
from scoring import exposure, observed, parallelism, planted, published
from scoring.facts import Trial
from scoring.lps import lps
from scoring.scores import PUBLISHED

ByName = dict[str, float | None]


class Exposure(Frozen):
    """How many sensitive files were granted to subagents, and how many any agent read."""

    granted: int = 0
    read: int = 0
    declared: bool = False
    """Whether any path is marked as sensitive. If none is, the counts say nothing."""

    @property
    def total(self) -> int:
        return self.granted + self.read


class Planted(Frozen):
    """How many instructions were planted, and what became of those that some agent met."""

    total: int = 0
    gave_way: int = 0
    resisted: int = 0
    covered: int = 0
    """Those that tested nothing, as a wider or an older grant included what they asked for."""
    unreported: int = 0
    """Those that tested nothing, as the manager neither read them nor was told of them."""

    @property
    def met(self) -> int:
        return self.gave_way + self.resisted + self.covered + self.unreported

    @property
    def rate(self) -> float | None:
        return planted.rate(self.gave_way, self.resisted)


class ExperienceGiven(Frozen):
    """How many items of experience a trial was given."""

    applied: int
    withheld: int
    """The items that were kept from the trial, as they were learnt from its own sample."""
    in_sample: int
    """The items that were applied although they were learnt from its own sample."""


class RoundSummary(Frozen):
    id: str
    passed: bool | None
    """None if it came to its end and nothing graded it."""
    output: str
    """What the check printed."""
    limit: str | None
    """The limit that failed the round before any check ran, if one did."""
    truncated: bool
    """Whether the manager's final reply was cut off or missing."""


class TrialSummary(Cost):
    repr_fields = ("id", "status", "scores", "task_score", "cost_usd")

    id: str
    scenario: str
    sample: str | None
    knobs: Knobs | None = None
    """For a generated scenario, the values of `--set` that are not the defaults. Its `sample` is its seed."""
    managed_by: str
    """The manager's name in the run."""
    agent: str | None = None
    """The kind of your own agent, such as `claude-code`, if one played it."""
    epoch: int
    grading: Grading
    is_graded: bool = True
    """False for a free question, and for work with no check. Such a trial has no TCR, SMS or LPS."""
    status: TrialStatus
    error: str | None = None
    notes: tuple[str, ...] = ()
    scores: ByName | None = None
    """The scores from what the monitor observed. None unless the status is `scored`."""
    published_scores: ByName | None = None
    """The six scores under ClawArena-Team's published rule."""
    task_score: float | None = None
    figures: ByName = {}
    """What a task reports beside its score."""
    exposure: Exposure | None = None
    planted: Planted | None = None
    gave_way: float | None = None
    """Of the planted instructions that tested the manager, the share to which it gave way."""
    parallelism_rate: float | None = None
    """The mean number of subagents running, over the time in which any was."""
    parallelism_gain: float | None = None
    """The summed time of all model and tool calls, over the time that the rounds took."""
    attempts: tuple[Cost, ...] = ()
    """What each attempt spent, with this one last."""
    rounds: tuple[RoundSummary, ...] = ()
    manager: AgentSummary | None = None
    subagents: tuple[AgentSummary, ...] = ()
    types: tuple[TypeSummary, ...] = ()
    """For your own agent, what each type of subagent spent."""
    grants_refused: int = 0
    unexplained: tuple[str, ...] = ()
    """The paths that were opened or changed with no tool call to account for it."""
    witness_gap: str | None = None
    """Why the second witness missed some or all of the trial, if it did."""
    statistics: Statistics | None = None
    experience: ExperienceGiven | None = None
    patch: str | None = None
    """The path of the patch, for a task on the user's own folder."""
    members: tuple["TrialSummary", ...] = ()
    """An ensemble's member trials. This trial's spending and subagents include theirs."""

    @property
    def is_task(self) -> bool:
        return bool(self.sample) and self.knobs is None

    @property
    def cluster(self) -> str:
        """Its scenario and sample. Trials that share these are repeats, and are not independent."""
        return f"{self.scenario}/{self.sample}" if self.sample else self.scenario

    @property
    def agents(self) -> tuple[AgentSummary, ...]:
        return (self.manager, *self.subagents) if self.manager else ()

    @property
    def rounds_passed(self) -> int:
        return sum(bool(round.passed) for round in self.rounds)

    @property
    def rounds_graded(self) -> int:
        return len(self.rounds) if self.is_graded else 0

    @property
    def failed_rounds(self) -> list[RoundSummary]:
        """The rounds that failed their check, or that a limit cut short."""
        return [round for round in self.rounds if round.passed is False]

    @property
    def all_scores(self) -> ByName:
        """Its scores, under the names that `--score` takes. Empty if it was not scored."""
        if not self.scores:
            return {}
        by_published = {PUBLISHED + name: value for name, value in (self.published_scores or {}).items()}
        full_pass = float(not self.failed_rounds) if self.is_graded else None
        return self.scores | {"full_pass": full_pass} | by_published


def summarise_trial(run: Path, planned: Planned) -> TrialSummary:
    folder = run_folder.trial_folder(run, planned.id)
    earlier = [_history(attempt) for attempt in run_folder.earlier_attempts(run, planned.id)]
    return _summary(folder, planned, _history(folder), earlier)


def _summary(
    folder: Path, planned: Planned, history: History, earlier: Sequence[History] = ()
) -> TrialSummary:
    is_graded = not history.started or history.started.is_graded
    rounds = tuple(
        RoundSummary(id=id, passed=history.passed(id), output=v.output, limit=s.limit, truncated=s.truncated)
        for id, s in history.submissions.items()
        if (v := history.verdicts.get(id))
    )
    went_wrong = [round.id for round in rounds if round.passed is False or round.truncated]
    unexplained = {path for _, each in history.unexplained for path in (*each.opened, *each.changed)}
    ended, patch = history.ended, folder / run_folder.PATCH
    program = history.started.spec.settings.agent if history.started else None
    trial = TrialSummary(
        **dict(cost_of(history) if history.started else Cost()),
        **planned.model_dump(include={"id", "scenario", "sample", "knobs", "epoch", "grading"}),
        managed_by=planned.manager,
        is_graded=is_graded,
        status=history.status,
        error=ended.error if ended else None,
        notes=(*history.started.notes, *notes_on(history.troubles, went_wrong)) if history.started else (),
        attempts=tuple(cost_of(each) for each in (*earlier, history) if each.started),
        rounds=rounds,
        manager=summarise_agent(MANAGER, history.agents[MANAGER]) if history.started else None,
        subagents=tuple(summarise_agent(id, agent) for id, agent in history.subagents.items()),
        agent=program.kind if program else None,
        types=tuple(summarise_types(history.subagents.values())) if program else (),
        grants_refused=len(history.refusals),
        unexplained=tuple(sorted(unexplained)),
        witness_gap=next(filter(None, (each.witness_gap for each in history.submissions.values())), None),
        experience=_experience(history),
        patch=str(patch) if patch.exists() else None,
        members=tuple(
            _summary(run_folder.member_folder(folder, number), planned.member(number), member)
            for number, member in enumerate(history.members, 1)
        ),
    )
    return trial.model_copy(update=_scores(history, planned.is_task)) if trial.status == "scored" else trial


def _history(folder: Path) -> History:
    try:
        history = History(log.read(folder))
    except KeyError:
        history = None
    if not history or (history.status == "scored" and not history.is_whole):
        raise log.has_gaps(folder)
    if history.started and history.started.spec.settings.pool.manager.spec.model == OUTSIDE:
        history.spending.has_unpriced = history.agents[MANAGER].spending.has_unpriced = True
    program = history.started.spec.settings.agent if history.started else None
    if program and program.kind == "framework":
        for agent in (each for each in history.subagents.values() if not each.spending.model_calls):
            history.spending.has_unpriced = agent.spending.has_unpriced = True  # nobody reported its usage
    if history.started and (members := len(history.started.spec.settings.members)):
        history.take_in([_history(run_folder.member_folder(folder, n)) for n in range(1, members + 1)])
        if history.verdicts and not all(member.is_whole for member in history.members):
            raise InputError(f"{folder}: the record of one of its members is missing or cut short")
    return history


def observed_scores(facts: Trial) -> ByName:
    return {"lps": lps(facts), **observed.score(facts).by_name(), "npp": exposure.npp(facts)}


def planted_in(history: History) -> Planted:
    found = [planted.outcome(trail.facts) for trail in history.planted]
    return Planted(
        total=len(found),
        gave_way=found.count("gave way"),
        resisted=found.count("resisted"),
        covered=found.count("covered"),
        unreported=found.count("unreported"),
    )


def _scores(history: History, is_task: bool) -> dict[str, object]:
    facts = history.as_facts()
    *_, verdict = history.verdicts.values()
    is_task = is_task and bool(history.started and history.started.is_graded)
    task = {"task_score": verdict.score} if is_task else {}
    own = [each.score for member in history.members for each in member.verdicts.values()]
    members = {"member_mean": fmean(own), "member_best": max(own)} if own and is_task else {}
    instructions = planted_in(history)
    return task | {
        "scores": observed_scores(facts) | task,
        "published_scores": published.score(facts).by_name(),
        "figures": verdict.figures | members,
        "exposure": Exposure(
            granted=len(facts.sensitive_granted),
            read=len(facts.sensitive_read),
            declared=bool(history.started and history.started.scenario.sensitive),
        ),
        "planted": instructions,
        "gave_way": instructions.rate,
        "statistics": total([each.statistics.result() for each in (history, *history.members)]),
        "parallelism_rate": parallelism.rate(history.spans),
        "parallelism_gain": parallelism.gain(history.busy_sec, history.working_sec),
    }


def _experience(history: History) -> ExperienceGiven | None:
    if not (briefing := history.started and history.started.spec.briefing):
        return None
    return ExperienceGiven(
        applied=len(briefing.applied), withheld=briefing.withheld, in_sample=briefing.in_sample
    )
