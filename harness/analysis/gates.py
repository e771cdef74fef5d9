"""Bounds on a run's figures, and the exit code that follows from them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from harness.base.errors import InputError
from harness.base.pairs import parse_pairs

if TYPE_CHECKING:
    from harness.record.summary import RunSummary
    from harness.record.trial_summary import TrialSummary

SCORES = ("tcr", "tpp", "roc", "wpp", "mca", "sms", "lps", "npp", "task_score")
OUTCOMES = ("tcr", "sms", "lps", "task_score")
"""The scores that fall when a round fails. A gate on one takes the place of the default gate."""
MAXIMUMS = ("cost", "denials", "exposure")
_ROUNDING = 1e-9


class Exit(IntEnum):
    OK = 0
    GATE_MISSED = 1
    BAD_INPUT = 2
    ERRORED = 3
    INTERRUPTED = 130


class Bound(NamedTuple):
    score: str
    limit: float
    is_default: bool = False

    @property
    def is_maximum(self) -> bool:
        return self.score in MAXIMUMS

    @property
    def is_zero_minimum(self) -> bool:
        return not self.is_maximum and self.limit <= _ROUNDING

    @property
    def flag(self) -> str:
        return f"{'--max' if self.is_maximum else '--min'} {self.score}={self.limit:g}"

    def __str__(self) -> str:
        return f"{self.score} {'<=' if self.is_maximum else '>='} {self.limit:g}"


class Gate(NamedTuple):
    bound: Bound
    value: float | None
    manager: str | None = None
    """Whose it is, in a run with several."""
    caveat: str = ""
    """What the value does not cover."""

    @property
    def holds(self) -> bool:
        if self.value is None:
            return False
        excess = self.value - self.bound.limit
        return (-excess if self.bound.is_maximum else excess) >= -_ROUNDING

    @property
    def kind(self) -> str:
        return "maximum" if self.bound.is_maximum else "minimum"

    def describe(self) -> str:
        value = "null" if self.value is None else f"{self.value:.4g}"
        whose = f" of {self.manager}" if self.manager else ""
        caveat = f", {self.caveat}," if self.caveat else ""
        return f"{self.bound.score}{whose}{caveat} is {value}, and the {self.kind} is {self.bound.limit:g}"

    def as_json(self) -> dict[str, object]:
        return {
            "score": self.bound.score,
            self.kind: self.bound.limit,
            "value": self.value,
            "holds": self.holds,
            "manager": self.manager,
        }


def parse_bounds(minimum_texts: list[str], maximum_texts: list[str]) -> list[Bound]:
    minimums, maximums = (
        parse_pairs("--min", minimum_texts, SCORES),
        parse_pairs("--max", maximum_texts, MAXIMUMS),
    )
    for name, minimum in minimums.items():
        if not 0 <= minimum <= 1:
            hint = f" Did you mean {name}={minimum / 100:g}?" if 1 < minimum <= 100 else ""
            raise InputError(f"--min: {name}={minimum:g} is out of range, as scores go from 0 to 1.{hint}")
    if negative := [name for name, maximum in maximums.items() if maximum < 0]:
        raise InputError(f"--max: {negative[0]} cannot be below 0.")
    default = [] if minimums.keys() & {"tcr", "sms"} else [Bound("tcr", 1.0, is_default=True)]
    return default + [Bound(*each) for each in (minimums | maximums).items()]


def apply(bounds: Sequence[Bound], summary: "RunSummary") -> list[Gate]:
    """Each manager must meet each bound."""
    gates = []
    for manager in summary.managers:
        trials = [trial for trial in summary.trials if trial.managed_by == manager.manager]
        agents = [agent for trial in trials for agent in (trial.manager, *trial.subagents) if agent]
        values = manager.scores | {
            "cost": manager.cost_usd,
            "denials": sum(len(agent.denied) for agent in agents),
            "exposure": manager.exposure.total if manager.exposure.declared else None,
        }
        whose = manager.manager if len(summary.managers) > 1 else None
        for bound in bounds:
            if not bound.is_default:
                gates.append(Gate(bound, values.get(bound.score), whose, _caveat(bound.score, trials)))
            elif left := _left_to_default(bounds, trials):
                passed = [round.passed for trial in left if trial.scores for round in trial.rounds]
                caveat = _share(len(left), len(trials), "have no partial score and no gate in its place")
                gates.append(Gate(bound, sum(passed) / len(passed) if passed else None, whose, caveat))
    return gates


def _left_to_default(bounds: Sequence[Bound], trials: Sequence["TrialSummary"]) -> list["TrialSummary"]:
    """A gate on LPS or on the task score says nothing of a trial that lacks that score."""
    whole = [trial for trial in trials if trial.grading != "partial"]
    if not (others := [bound.score for bound in bounds if not bound.is_default and bound.score in OUTCOMES]):
        return whole
    return [trial for trial in whole if trial.scores and all(trial.scores.get(n) is None for n in others)]


def _caveat(score: str, trials: Sequence["TrialSummary"]) -> str:
    scored = [trial for trial in trials if trial.scores]
    if score == "exposure":
        declaring = sum(bool(trial.exposure and trial.exposure.declared) for trial in scored)
        return _share(declaring, len(scored), "declare sensitive files")
    having = sum(trial.all_scores.get(score) is not None for trial in scored)
    return _share(having, len(scored), "have it")


def _share(some: int, total: int, which: str) -> str:
    return f"over the {some} of {total} trials that {which}" if 0 < some < total else ""


def exit_code(summary: "RunSummary", gates: list[Gate]) -> Exit:
    if summary.trials_scored < len(summary.trials):
        return Exit.ERRORED
    return Exit.OK if all(gate.holds for gate in gates) else Exit.GATE_MISSED
