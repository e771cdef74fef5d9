"""The figures for a study, which is a report on many trials, beyond those that `harness compare` gives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.analysis.compare.comparison import Standing, compare
from harness.analysis.compare.entrants import Entrant
from harness.analysis.report import axis
from harness.analysis.report.scatter import Plot, Point
from harness.analysis.report.trials import ListedTrial
from harness.base.groups import grouped
from harness.record import process
from harness.record.cost import total_usd
from harness.record.summary import observations
from scoring.estimates import Estimate, Observation, estimate

_MOST_DENIED = 8


@dataclass(frozen=True)
class Entry:
    """A row of the leaderboard."""

    rank: int
    name: str
    scripted: bool
    entrant: Entrant
    standing: Standing
    trials: list[ListedTrial]


@dataclass(frozen=True)
class Cell:
    """One manager on one scenario or task."""

    estimate: Estimate
    scored: int
    planned: int
    rounds_failed: int
    """Counted over the scored trials, like the estimate."""


@dataclass(frozen=True)
class Across:
    """One scenario or task, with the score of each manager that has one."""

    scenario: str
    values: list[float]
    trials: int

    @property
    def mean(self) -> float:
        return fmean(self.values)


@dataclass(frozen=True)
class Denials:
    """One manager's denials, over all its trials that started. A denial counts however its trial ended."""

    started: int
    with_any: int
    by_manager: int
    by_subagents: int
    grants_refused: int


@dataclass(frozen=True)
class Judged:
    entry: Entry
    aspects: dict[str, Estimate]
    judges: list[str]


class Study:
    def __init__(self, entrants: Sequence[Entrant], trials: Sequence[ListedTrial], score: str | None) -> None:
        self.comparison, self.trials = compare(entrants, score), trials
        self.score = self.comparison.score
        by_name, listed = {each.name: each for each in entrants}, grouped(trials, lambda each: each.manager)
        self._cells = grouped(trials, lambda each: (each.summary.scenario, each.manager))
        self.entries: dict[str, Entry] = {}
        for rank, each in enumerate(self.comparison.leaderboard, 1):
            name = each.manager
            self.entries[name] = Entry(rank, name, each.scripted, by_name[name], each, listed.get(name, []))
        self.tasks = {trial.summary.scenario for trial in trials if trial.summary.is_task}
        self.scenarios = {
            name: score or ("task_score" if name in self.tasks else self.score)
            for name in sorted({scenario for scenario, _ in self._cells})
        }
        """The name of the score that each scenario is shown by."""

    def cell(self, scenario: str, entry: Entry) -> Cell | None:
        if not (listed := self._cells.get((scenario, entry.name))):
            return None
        seen = observations([each.summary for each in listed])
        failed = sum(list(each.outcomes.values()).count("failed") for each in listed if each.summary.scores)
        return Cell(estimate(seen, self.scenarios[scenario]), len(seen), len(listed), failed)

    def across_managers(self) -> list[Across]:
        """The lowest mean first, or nothing if none is of two managers. Scripts never mix with models."""
        entries = [each for each in self.entries.values() if not each.scripted] or [*self.entries.values()]
        rows = []
        for scenario in self.scenarios:
            found = [cell.estimate for entry in entries if (cell := self.cell(scenario, entry))]
            if values := [each.value for each in found if each.value is not None]:
                rows.append(Across(scenario, values, sum(each.trials for each in found)))
        return sorted(rows, key=lambda row: row.mean) if any(len(row.values) > 1 for row in rows) else []

    def model_keys(self) -> list[str]:
        """The keys that any manager could choose or did, in the pools' order."""
        offered = (key for entry in self.entries.values() for key in entry.entrant.settings.pool.workers)
        chosen = (key for entry in self.entries.values() for key in entry.standing.statistics.MKD)
        return list(dict.fromkeys([*offered, *chosen]))

    def cost_plot(self, scenario: str | None = None) -> Plot:
        """Score and cost are of the same trials, so a manager with fewer of them does not look cheaper."""
        points = []
        for entry in self.entries.values():
            trials = self._cells.get((scenario, entry.name), []) if scenario else entry.trials
            scored = [each.summary for each in trials if each.summary.status == "scored"]
            found = estimate(observations(scored), self.scenarios[scenario] if scenario else self.score)
            if found.value is not None:
                usd = total_usd([trial.cost_usd for trial in scored])
                cost = None if usd is None else usd / len(scored)
                who = entry.rank, entry.name, entry.scripted
                points.append(Point(*who, cost, found.value, found.low, found.high, len(scored)))
        costs = axis.for_costs([point.x for point in points if point.x is not None])
        return Plot(points, costs, axis.SCORES, small=bool(scenario))

    def parallelism(self) -> tuple[Plot, list[tuple[float, float]]]:
        """Each manager's mean, and each trial. A trial with no subagent has no rate, and is in neither."""
        points, dots = [], []
        for entry in self.entries.values():
            pairs = [
                (trial.parallelism_rate, trial.parallelism_gain)
                for trial in entry.entrant.trials
                if trial.parallelism_rate is not None and trial.parallelism_gain is not None
            ]
            if pairs:
                rate, gain = map(fmean, zip(*pairs, strict=True))
                points.append(Point(entry.rank, entry.name, entry.scripted, rate, gain, trials=len(pairs)))
                dots += pairs
        plot = Plot(points, axis.around([x for x, _ in dots]), axis.around([y for _, y in dots]))
        return plot, sorted({(round(plot.x(x)), round(plot.y(y))) for x, y in dots})

    def denials(self, entry: Entry) -> Denials:
        counts = [
            (len(trial.manager.denied), sum(len(agent.denied) for agent in trial.subagents))
            for trial in entry.entrant.trials
            if trial.manager
        ]
        return Denials(
            started=len(counts),
            with_any=sum(map(any, counts)),
            by_manager=sum(own for own, _ in counts),
            by_subagents=sum(theirs for _, theirs in counts),
            grants_refused=sum(trial.grants_refused for trial in entry.entrant.trials),
        )

    def most_denied(self) -> list[tuple[str, int, ListedTrial]]:
        """Paths, each with the number of trials in which it was denied, and the first of those."""
        times, first = Counter[tuple[str, str]](), dict[tuple[str, str], ListedTrial]()
        for trial in self.trials:
            for path in sorted({path for agent in trial.summary.agents for path in agent.denied}):
                times[trial.summary.scenario, path] += 1
                first.setdefault((trial.summary.scenario, path), trial)
        return [(key[1], number, first[key]) for key, number in times.most_common(_MOST_DENIED)]

    def judged(self) -> list[Judged]:
        found = []
        for entry in self.entries.values():
            seen, judges = [], set()
            for trial in entry.trials:
                if result := process.read(trial.folder):
                    scores = {name: aspect.score for name, aspect in result.aspects.items()}
                    seen.append(Observation(trial.summary.cluster, trial.summary.epoch, 0, 0, scores))
                    judges.add(result.judge)
            if seen:
                aspects = {name: estimate(seen, name) for name in process.ASPECTS}
                found.append(Judged(entry, aspects, sorted(judges)))
        return found

    def unscored(self) -> dict[tuple[str, str], list[ListedTrial]]:
        """The trials with no scores, grouped by status and cause, with the largest group first."""
        unscored = (trial for trial in self.trials if trial.summary.status != "scored")
        groups = grouped(unscored, lambda trial: (trial.summary.status, trial.cause or ""))
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    def notes(self) -> list[str]:
        return list(
            dict.fromkeys(f"{t.summary.scenario}: {note}" for t in self.trials for note in t.summary.notes)
        )
