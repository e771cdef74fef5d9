"""All that is needed to start a trial, in a form that can be stored or sent."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from harness.base.frozen import Frozen
from harness.models.pool import Pool, is_scripted
from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec
from harness.spec.experience import Briefing, Experience
from harness.spec.policy import Policy
from harness.spec.samples import TaskOptions
from harness.spec.web import WebConfig
from sandbox.grant import Limits

StyleName = Literal["team", "swarm", "uniswarm"]
BaselineName = Literal["single", "best-of-n", "vote", "serial", "revise"]
ALONE = ("single", "best-of-n", "vote", "revise")
"""The baselines whose agents have no subagents."""


class Budget(Frozen):
    """For the whole team, in one trial."""

    usd: PositiveFloat = 25
    tokens: PositiveInt = 30_000_000
    turns: PositiveInt = 3000
    seconds: PositiveFloat = 7200
    subagents: PositiveInt = 200
    sandboxes: PositiveInt = 64
    """Of subagents, at one time. The manager's is not counted, so a full pool can always drain."""
    turns_per_prompt: PositiveInt = 80
    manager_context: PositiveInt = 200_000
    subagent_context: PositiveInt = 100_000
    """In tokens, for each session."""
    background_seconds: PositiveFloat = 900
    """How long a round waits for background work once the manager has stopped."""


class Match(Frozen):
    """What another run spent on a trial, on average."""

    run: str
    unit: Literal["usd", "tokens"]
    amount: float
    why_tokens: str | None = None

    def __str__(self) -> str:
        return f"${self.amount:.4g}" if self.unit == "usd" else f"{self.amount:,.0f} tokens"

    def note(self) -> str:
        why = f" It is matched by tokens, because {self.why_tokens}." if self.why_tokens else ""
        return f"The agent revises until it has spent {self}, the mean of {self.run}.{why}"


class Baseline(Frozen):
    name: BaselineName
    n: PositiveInt = 1
    match: Match | None = None

    def __str__(self) -> str:
        return f"revise to {self.match}" if self.match else self.name.replace("-n", f"-{self.n}")


class Settings(Frozen):
    pool: Pool
    judge: ModelSpec | None = None
    style: StyleName | None = None
    """By default, the scenario's."""
    aggregate: PositiveInt = 1
    baseline: Baseline | None = None
    web: WebConfig = WebConfig()
    budget: Budget = Budget()
    limits: Limits = Limits()
    retry: RetryPolicy = RetryPolicy()
    policy: Policy | None = None
    experience: Experience | None = None

    def models(self) -> list[ModelSpec]:
        return [*self.pool.specs(), *filter(None, [self.judge])]

    @property
    def paid_teams(self) -> int:
        """How many budgets a trial can spend."""
        seated = [self.pool.manager.spec] if self.members or self.is_alone else self.pool.specs()
        return sum(member.paid_teams for member in self.members) + (not all(map(is_scripted, seated)))

    @property
    def is_alone(self) -> bool:
        return bool(self.baseline and self.baseline.name in ALONE)

    @property
    def members(self) -> list["Settings"]:
        """Those of the trials whose answers this one merges or chooses among."""
        if not self.baseline:
            return [self.model_copy(update={"aggregate": 1})] * (self.aggregate if self.aggregate > 1 else 0)
        seats = {"best-of-n": [self.pool.manager] * self.baseline.n, "vote": [*self.pool.workers.values()]}
        pools = (self.pool.model_copy(update={"manager": seat}) for seat in seats.get(self.baseline.name, ()))
        return [self.model_copy(update={"pool": pool, "baseline": Baseline(name="single")}) for pool in pools]

    @property
    def method(self) -> str:
        """What sets it apart from a plain run of its manager, if anything does."""
        aggregate = f"Aggr@{self.aggregate}" if self.aggregate > 1 else None
        in_sample = "in-sample experience" if self.experience and self.experience.in_sample else None
        parts = (self.style, aggregate, self.baseline, in_sample)
        return ", ".join(str(part) for part in parts if part)


class TrialSpec(Frozen):
    id: str
    scenario: str
    """A folder's absolute path, or a bundled scenario's name."""
    sample: str | None = None
    task: TaskOptions = TaskOptions()
    member: int | None = None
    """Its number, if it is one of those whose answers another trial merges or chooses among."""
    settings: Settings
    notes: tuple[str, ...] = ()
    """What a reader of its scores should know, beyond what the scenario says."""
    briefing: Briefing | None = None
    """In a record, what the trial was given of its settings' experience."""

    def notes_with(self, of_scenario: tuple[str, ...]) -> tuple[str, ...]:
        """All that a reader of its scores should know."""
        match = self.settings.baseline.match if self.settings.baseline else None
        of_experience = self.briefing.notes() if self.briefing else ()
        return (*self.notes, *of_scenario, *of_experience, *([match.note()] if match else []))
