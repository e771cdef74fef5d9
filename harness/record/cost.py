"""What a trial spent, in tokens and dollars."""

from collections.abc import Sequence

from harness.base.frozen import Frozen
from harness.models.spending import Spending
from harness.record.events import MANAGER
from harness.record.history import History


class Tokens(Frozen):
    input: int = 0
    output: int = 0
    cached: int = 0
    estimated: bool = False
    """Whether a provider left out a count, so that it had to be estimated."""


class Spent(Frozen):
    """What counts against a run's budget: the dollars that are known and all tokens, a judge's included."""

    usd: float = 0
    tokens: int = 0


class Cost(Frozen):
    """What one attempt at a trial spent. A cost is None if a price is unknown."""

    tokens: Tokens = Tokens()
    cost_usd: float | None = None
    """The manager's and the workers' cost, without the judge's."""
    manager_cost_usd: float | None = None
    worker_cost_usd: float | None = None
    judge_cost_usd: float | None = None
    spent: Spent = Spent()


def cost_of(history: History) -> Cost:
    team, judge = history.spending, history.judging
    return Cost(
        tokens=tokens_of(team),
        cost_usd=team.cost_usd,
        manager_cost_usd=history.agents[MANAGER].spending.cost_usd,
        worker_cost_usd=total_usd([0.0, *(agent.spending.cost_usd for agent in history.subagents.values())]),
        judge_cost_usd=judge.cost_usd,
        spent=Spent(usd=team.known_usd + judge.known_usd, tokens=team.tokens + judge.tokens),
    )


def tokens_of(spent: Spending) -> Tokens:
    return Tokens(
        input=spent.input_tokens,
        output=spent.output_tokens,
        cached=spent.cached_tokens,
        estimated=spent.estimated,
    )


def total_usd(costs: Sequence[float | None]) -> float | None:
    return sum(filter(None, costs), 0.0) if costs and None not in costs else None
