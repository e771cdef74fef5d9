"""A dry run: the trials that a run would have, their limits, and the most that they could spend."""

from pydantic import Field

from harness.base.frozen import Frozen
from harness.models import catalog
from harness.models.limiter import ProviderLimits, RunBudget
from harness.models.pool import AGENTS_OWN, is_scripted, provider_of
from harness.record.run_folder import Manifest
from harness.run.agent_settings import LIMITS_OF_OUR_LOOP
from harness.spec.settings import Budget


class PreviewedTrial(Frozen):
    id: str
    scenario: str
    sample: str | None
    manager: str
    epoch: int


class SpendingCeiling(Frozen):
    """The most that the run could spend."""

    usd: float | None
    tokens: int
    unpriced: list[str] = Field(exclude=True)
    """The models with no known price. If there is one, `usd` is None."""


class Preview(Frozen):
    """What a run would do: the object that `harness run --dry-run --json` prints."""

    repr_fields = ("ceiling", "budget")

    trials: list[PreviewedTrial]
    jobs: int | None
    budget: Budget
    run_budget: RunBudget
    providers: dict[str, ProviderLimits]
    ceiling: SpendingCeiling
    has_judge: bool = Field(exclude=True)
    unused_limits: tuple[str, ...] = Field(exclude=True)
    """The limits in `budget` that do not apply, since the agent has a loop of its own."""


def preview_of(manifest: Manifest) -> Preview:
    managers, total = manifest.managers.values(), manifest.budget
    first = next(iter(managers))
    budget, has_models = first.budget, first.uses_gateway or not first.agent
    real = [spec for settings in managers for spec in settings.models() if not is_scripted(spec)]
    # An agent's program chooses its own models and servers. The budget in dollars holds for the priced ones.
    chooses = has_models and any(spec.model == AGENTS_OWN for spec in real)
    unpriced = ["the models that your agent will choose"] if chooses else []
    real = [spec for spec in real if spec.model != AGENTS_OWN]
    unpriced += sorted({spec.model for spec in real if not catalog.has_price(spec)})
    teams = sum(manifest.managers[trial.manager].paid_teams for trial in manifest.trials) if has_models else 0
    return Preview(
        trials=[PreviewedTrial.model_validate(each, from_attributes=True) for each in manifest.trials],
        jobs=manifest.jobs,
        budget=budget,
        run_budget=total,
        providers={
            key: manifest.providers.get(key, ProviderLimits()) for key in sorted(set(map(provider_of, real)))
        },
        ceiling=SpendingCeiling(
            usd=None if unpriced else min(teams * budget.usd, total.usd or float("inf")),
            tokens=int(min(teams * budget.tokens, total.tokens or float("inf"))),
            unpriced=unpriced,
        ),
        has_judge=any(settings.judge for settings in managers),
        unused_limits=LIMITS_OF_OUR_LOOP if first.agent else (),
    )
