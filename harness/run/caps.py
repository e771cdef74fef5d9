"""Warns, before anything is spent, when the default cap in dollars does not limit all spending."""

from collections.abc import Collection, Iterator

from harness.models import prices
from harness.spec.settings import Budget, Settings


def warnings(managers: Collection[Settings]) -> Iterator[str]:
    """The managers of one run share a budget and a judge."""
    first = next(iter(managers))
    if first.is_interactive:  # it has no default cap
        return
    budget = first.budget
    yield from prices.cap_warnings(
        (spec for each in managers for spec in each.pool.specs()), budget.usd, budget.tokens
    )
    if (teams := max(each.paid_teams for each in managers)) > 1 and budget.usd == Budget().usd:
        yield (
            f"The default cap of ${budget.usd:g} is for each team. A trial here has {teams} teams, so it "
            f"can spend ${teams * budget.usd:g}. Lower it with `budget=` usd=N."
        )
    if first.judge and prices.is_unpriced(first.judge):
        yield (
            f"No price is known for the judge {first.judge.model}, and no trial's budget covers a judge. "
            "To cap it, use `run_budget=` tokens=N."
        )
