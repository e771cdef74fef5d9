"""What a call costs: by the user's `price`, else by the provider's own figure, else by litellm's table."""

from collections.abc import Iterable, Iterator

from harness.base.errors import InputError
from harness.models import catalog
from harness.models.base import Usage
from harness.models.library import litellm
from harness.models.pool import AGENTS_OWN, OUTSIDE, is_scripted
from harness.models.route import Route, find_route
from harness.models.spec import REPORTED, ModelSpec, Price
from harness.models.usage import reasoning_tokens
from harness.models.wire import Json

_REPORT_COSTS = ("deepinfra", "openrouter", "perplexity", "xai")
"""The providers that put a cost in every response."""


def cost_usd(
    spec: ModelSpec, route: Route, usage: Usage, reported: Json, billed: float | None
) -> float | None:
    """A call's cost, if known. `reported` is the provider's raw usage, and `billed` its own figure."""
    if isinstance(spec.price, Price):
        return _cost_at(spec.price, usage)
    if billed:  # a 0 may only mean that a gateway has no price, so the table goes first
        return billed
    if catalog.is_priced(route):
        return _cost_by_table(spec, route, usage, {} if usage.estimated else reported)
    return billed


def is_unpriced(spec: ModelSpec) -> bool:
    return not (is_scripted(spec) or spec.model in (OUTSIDE, AGENTS_OWN) or catalog.has_price(spec))


def relying_on_provider(spec: ModelSpec) -> ModelSpec:
    """Sets `price: reported` on an unpriced model whose provider reports costs, to keep a dollar budget."""
    if is_unpriced(spec) and find_route(spec).provider in _REPORT_COSTS:
        return spec.model_copy(update={"price": REPORTED})
    return spec


def require_prices(option: str, specs: Iterable[ModelSpec]) -> None:
    """Raises InputError if a model has no price. `option` is the one that set a budget in dollars."""
    if spec := next(filter(is_unpriced, specs), None):
        raise InputError(
            f"The price of {spec.model} is unknown, so a budget in dollars could not be kept. "
            f"Give the model a price in harness.yaml, or limit tokens instead: {option} tokens=N. "
            f"If its server reports the cost of each call, write 'price: {REPORTED}'."
        )


def cap_warnings(specs: Iterable[ModelSpec], usd: float, tokens: int) -> Iterator[str]:
    """What to tell the user before spending, if the default cap in dollars may not hold."""
    if names := dict.fromkeys(spec.model for spec in specs if is_unpriced(spec)):
        yield (
            f"No price is known for {', '.join(names)}, so the default cap of ${usd:g} cannot hold "
            f"unless the provider reports each call's cost. The cap of {tokens:,} tokens does hold. "
            "Give a price in harness.yaml, or lower that cap with `budget=` tokens=N."
        )


def _cost_at(price: Price, usage: Usage) -> float:
    fresh_tokens = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
    return (
        fresh_tokens * price.input
        + usage.cache_read_tokens * (price.input if price.cache_read is None else price.cache_read)
        + usage.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
        + usage.output_tokens * price.output
    ) / 1_000_000


def _cost_by_table(spec: ModelSpec, route: Route, usage: Usage, reported: Json) -> float:
    counts = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
    # litellm prices the output by these kinds alone, so they must add up to all of it.
    given = reported.get("completion_tokens_details") or {}
    kinds = {kind: given.get(kind) or 0 for kind in ("audio_tokens", "image_tokens")}
    kinds["reasoning_tokens"] = reasoning_tokens(reported)
    kinds["text_tokens"] = max(0, usage.output_tokens - sum(kinds.values()))
    totals = {"total_tokens": sum(counts.values()), "completion_tokens_details": kinds, "cost": None}
    # litellm's cost on a response goes by the name that the server answers to, and can be a false 0.
    input_usd, output_usd = litellm().cost_per_token(
        model=f"{route.provider}/{route.listed_name}",
        custom_llm_provider=route.provider,
        usage_object=litellm().Usage(**reported | counts | totals),
        service_tier=spec.params.get("service_tier"),
        **counts,
    )
    return float(input_usd + output_usd)
