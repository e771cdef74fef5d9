"""Ranks managers and compares each pair. `Comparison` is the object that `harness compare --json` prints."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from harness.analysis.compare.entrants import Entrant
from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.base.text import count
from harness.record.summary import Aggregate, aggregate, by_task, headline, observations
from harness.spec.samples import Knobs
from scoring.estimates import Estimate, difference

_ALL_PAIRS_UP_TO, _FEW_SCENARIOS, _ROUNDING = 4, 5, 1e-9
_AGREEMENTS_BEYOND_CHANCE = 6
"""Equal differences give an interval of no width. By a sign test, fewer than these could well be luck."""


class Standing(Aggregate):
    """One row of the leaderboard."""

    manager: str
    scripted: bool
    runs: tuple[str, ...]
    knobs: Knobs = {}
    """What `--set` changed in the generated scenarios that it played."""
    tasks: dict[str, Aggregate]

    def trials_behind(self, score: str) -> tuple[int, bool]:
        """How many trials to show beside a score, and whether they had no check, and so did not fail."""
        behind = found.trials if (found := self.estimates.get(score)) else 0
        is_unchecked = not behind and self.trials_scored > 0 and self.scores["tcr"] is None
        return self.trials_scored if is_unchecked else behind, is_unchecked


class Difference(Frozen):
    first: str
    second: str
    estimate: Estimate
    """The first manager's score minus the second's, on the scenarios that they share."""
    within_noise: bool
    """True if the interval includes 0, is missing, or rests on only a few equal differences."""
    withheld: str | None
    """A warning, if experience was withheld from trials on either side, which then did not test it."""
    caveats: tuple[str, ...]

    @property
    def reading(self) -> str:
        if self.estimate.value is None:
            return "no difference can be given"
        if self.within_noise:
            return self.withheld or "within noise"
        return f"beyond noise; {self.withheld}" if self.withheld else "beyond noise"


class Comparison(Frozen):
    repr_fields = ("score", "ranking")

    score: str
    leaderboard: tuple[Standing, ...]
    differences: tuple[Difference, ...]
    notes: tuple[str, ...]

    @property
    def ranking(self) -> dict[str, float | None]:
        """Each manager's `score`, best first."""
        return {each.manager: each.value_of(self.score) for each in self.leaderboard}

    def near_and_far(self) -> tuple[list[Difference], list[Difference]]:
        """The differences to show, and the rest. With many managers, only neighbours in rank are shown."""
        if len(self.leaderboard) <= _ALL_PAIRS_UP_TO:
            return list(self.differences), []
        neighbours = set(pairwise(each.manager for each in self.leaderboard))
        near = [each for each in self.differences if (each.first, each.second) in neighbours]
        return near, [each for each in self.differences if (each.first, each.second) not in neighbours]


def compare(entrants: Sequence[Entrant], score: str | None = None) -> Comparison:
    name = score or headline([trial for entrant in entrants for trial in entrant.trials])
    rows = sorted(((each, _standing(each)) for each in entrants), key=lambda row: row[1].rank_by(name))
    scored = [standing for _, standing in rows if standing.trials_scored]
    if score and scored and all(each.value_of(score) is None for each in scored):
        raise InputError(f"`score=`: none of these trials has {score}, so it cannot rank them.")
    return Comparison(
        score=name,
        leaderboard=tuple(standing for _, standing in rows),
        differences=tuple(
            _difference(first, second, name) for (first, _), (second, _) in combinations(rows, 2)
        ),
        notes=tuple(_notes(entrants, name)),
    )


def _standing(entrant: Entrant) -> Standing:
    return Standing(
        **dict(aggregate(entrant.trials)),
        manager=entrant.name,
        scripted=entrant.scripted,
        runs=tuple(map(str, entrant.runs)),
        knobs=entrant.knobs,
        tasks=by_task(entrant.trials),
    )


def _notes(entrants: Sequence[Entrant], score: str) -> Iterator[str]:
    if len({frozenset(trial.cluster for trial in each.scored) for each in entrants}) > 1:
        yield (
            "The entries do not all cover the same scenarios, "
            "so trust the paired differences over the ranking."
        )
    trials = [trial for each in entrants for trial in each.scored]
    if lacking := sum(trial.all_scores.get(score) is None for trial in trials):
        yield f"The ranking leaves out {lacking:,} of {count(len(trials), 'scored trial')} with no {score}."
    for each in entrants:
        if seen := sum(bool(trial.experience and trial.experience.in_sample) for trial in each.scored):
            yield (
                f"{each.name} had experience from the very same samples in {seen:,} of "
                f"{count(len(each.scored), 'trial')} (--in-sample), so a gain may not carry over to new ones."
            )
    if scripts := [each.name for each in entrants if each.scripted]:
        yield f"Scripts, and not models: {', '.join(scripts)}."


def _withheld(first: Entrant, second: Entrant, changed: set[str]) -> str | None:
    shared = {each.cluster for each in first.scored} & {each.cluster for each in second.scored} - changed
    sides = []
    for entrant in (first, second):
        trials = [trial for trial in entrant.scored if trial.cluster in shared]
        if lacked := [trial.experience for trial in trials if trial.experience and trial.experience.withheld]:
            how_much = "some" if any(each.applied for each in lacked) else "all"
            sides.append(
                f"{how_much} experience was withheld from {len(lacked):,} of "
                f"{count(len(trials), 'trial')} of {entrant.name}"
            )
    if not sides:
        return None
    return (
        f"{' and '.join(sides)}, as it was learnt from the same samples (apply it with --in-sample, or "
        "keep the samples apart with --split learn and --split test)"
    )


def _difference(first: Entrant, second: Entrant, score: str) -> Difference:
    changed = {key for key, digest in first.digests.items() if second.digests.get(key, digest) != digest}
    unchanged = [trial for trial in first.trials if trial.cluster not in changed]
    found = difference(observations(unchanged), observations(second.trials), score)
    caveats = list(_unlike(first, second))
    if changed:
        caveats.append(f"left out, as their files differ: {count(len(changed), 'scenario')}")
    if not found.clusters:
        caveats.append("they share no scenario")
    elif found.clusters < _FEW_SCENARIOS:
        caveats.append(f"they share only {count(found.clusters, 'scenario')}")
    return Difference(
        first=first.name,
        second=second.name,
        estimate=found,
        within_noise=not _is_clear(found),
        withheld=_withheld(first, second, changed),
        caveats=tuple(caveats),
    )


def _is_clear(found: Estimate) -> bool:
    if found.low is None or found.high is None:
        return False
    if found.high - found.low < _ROUNDING and found.clusters < _AGREEMENTS_BEYOND_CHANCE:
        return False
    return found.low > _ROUNDING or found.high < -_ROUNDING


def _unlike(first: Entrant, second: Entrant) -> Iterator[str]:
    one, other = first.settings, second.settings
    if first.knobs != second.knobs:
        yield "their knobs differ"
    if one.pool.workers != other.pool.workers:
        yield "their pools differ"
    ours, theirs = (each.budget.model_dump() | each.limits.model_dump() for each in (one, other))
    if limits := [name for name in ours if ours[name] != theirs[name]]:
        yield f"their limits differ ({', '.join(limits)})"
    apart = {"pool", "budget", "limits", "retry"}
    ours, theirs = (x.settings.model_dump(exclude=apart) | {"sandbox": x.sandbox} for x in (first, second))
    if settings := [name for name in ours if ours[name] != theirs[name]]:
        yield f"they also differ in {', '.join(settings)}"
