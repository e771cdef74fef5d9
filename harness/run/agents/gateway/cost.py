"""Counts a call's tokens, and prices them by the model's name in the request. It needs litellm loaded."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress

from harness.base.errors import AgentError
from harness.base.text import one_line
from harness.models import catalog, prices, wire
from harness.models.base import Reply, Request
from harness.models.library import litellm
from harness.models.route import Route, find_route
from harness.models.spec import ModelSpec
from harness.models.usage import billed_usd, read_tokens
from harness.run.agents.gateway.request import MISSHAPEN, ModelRequest

_ENCODED = re.compile(rb"[A-Za-z0-9+/_=-]{4000,}")
"""Media or encrypted reasoning, which has far fewer tokens than its length suggests."""


def require_price(request: ModelRequest, given: ModelSpec | None) -> None:
    spec, route = _model(request, given)
    if not (spec.price or catalog.is_priced(route)):
        raise AgentError(
            f"The price of {one_line(request.model, 100)} is unknown, so the budget in dollars could not be "
            "kept. The request was not sent. Limit tokens instead: `budget=` tokens=N."
        )


def with_cost(
    reply: Reply,
    request: ModelRequest,
    response: wire.Json,
    headers: Mapping[str, str],
    given: ModelSpec | None,
) -> Reply:
    """Adds usage and cost to a reply. Counts that the provider did not get to send are estimated."""
    reported: wire.Json = {}
    with suppress(*MISSHAPEN):
        reported = request.api.usage(response)
    usage = read_tokens(reported)
    if not usage.input_tokens:
        text, media = _ENCODED.subn(b"", request.content)
        size = math.ceil(len(text) / wire.BYTES_PER_TOKEN) + media * wire.TOKENS_PER_MEDIA
        usage = usage.model_copy(update={"input_tokens": size, "estimated": True})
    if not usage.output_tokens and (
        size := wire.estimate_missing(usage, Request("", [], []), reply).output_tokens
    ):
        usage = usage.model_copy(update={"output_tokens": size, "estimated": True})
    spec, route = _model(request, given)
    billed = billed_usd(reported, {f"llm_provider-{name.lower()}": text for name, text in headers.items()})
    # Only the input's details are passed on with an estimate, since a cached token costs far less.
    details = {"prompt_tokens_details": reported.get("prompt_tokens_details")}
    exact = usage.model_copy(update={"estimated": False})
    usd = prices.cost_usd(spec, route, exact, details if usage.estimated else reported, billed)
    return reply.model_copy(update={"usage": usage, "cost_usd": usd})


def _model(request: ModelRequest, given: ModelSpec | None) -> tuple[ModelSpec, Route]:
    """Looks the name up in litellm's table. Asking litellm for a name's provider can start a login."""
    name, tier = request.model, request.body.get("service_tier")
    params = {"service_tier": tier} if isinstance(tier, str) else {}
    if given and name in (given.model, (route := find_route(given)).name):
        return given.model_copy(update={"params": params}), route
    provider = litellm().model_cost.get(name, {}).get("litellm_provider", "unknown")
    return ModelSpec(model=name or "unknown", params=params), Route(
        provider, name.removeprefix(f"{provider}/")
    )
