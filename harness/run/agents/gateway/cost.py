"""Counts a call's tokens, and prices them by the model's name in the request. It needs litellm loaded."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress

from harness.base.errors import AgentError
from harness.base.text import one_line
from harness.models import catalog, prices, wire
from harness.models.base import Reply, Request, Usage
from harness.models.library import litellm
from harness.models.route import Route, find_route
from harness.models.spec import ModelSpec, Price
from harness.models.usage import billed_usd, read_tokens
from harness.run.agents.gateway.request import MISSHAPEN, ModelRequest

_PRICED_AS = {"claude-opus-5-6": "claude-opus-5-5", "claude-sonnet-5-6": "claude-sonnet-5-5"}
"""Default models that are newer than litellm's table, each with one that has the same prices.
A test checks them against the cost that Claude Code works out itself."""
_ENCODED = re.compile(rb"[A-Za-z0-9+/_=-]{4000,}")
"""Media or encrypted reasoning, which has far fewer tokens than its length suggests."""


class Meter:
    """Measures one call."""

    def __init__(self, request: ModelRequest, spec: ModelSpec | None, given: Mapping[str, Price]) -> None:
        """`spec` and `given` are the user's settings for a model, and prices by name."""
        self._request, name = request, request.model
        if spec and name in (spec.model, (route := find_route(spec)).listed_name):
            self._route = route
        else:
            spec, self._route = ModelSpec(model=name or "unknown"), _listed(name)
        tier = request.body.get("service_tier")
        params = {"service_tier": tier} if isinstance(tier, str) else {}
        self.spec = spec.model_copy(update={"params": params, "price": spec.price or given.get(name)})

    def require_price(self) -> None:
        if not (self.spec.price or catalog.is_priced(self._route)):
            raise AgentError(
                f"The price of {one_line(self._request.model, 100)} is unknown, so a limit in dollars "
                "could not be kept. The request was not sent. Give its price under `prices` in harness.yaml, "
                "or limit tokens instead: `budget=` tokens=N."
            )

    def with_cost(self, reply: Reply, response: wire.Json, headers: Mapping[str, str]) -> Reply:
        """Adds usage and cost to a reply."""
        reported: wire.Json = {}
        with suppress(*MISSHAPEN):
            reported = self._request.api.usage(response)
        usage = self._completed(read_tokens(reported), reply)
        billed = billed_usd(
            reported, {f"llm_provider-{name.lower()}": each for name, each in headers.items()}
        )
        # Beside an estimate, the cache's figures still hold, and a cached token costs far less.
        known = (
            {"prompt_tokens_details": reported.get("prompt_tokens_details")} if usage.estimated else reported
        )
        usd = prices.cost_usd(
            self.spec, self._route, usage.model_copy(update={"estimated": False}), known, billed
        )
        return reply.model_copy(update={"usage": usage, "cost_usd": usd})

    def _completed(self, usage: Usage, reply: Reply) -> Usage:
        """Estimates the counts that the provider did not get to send."""
        if usage.input_tokens:
            return wire.estimate_missing(usage, Request("", [], []), reply)
        text, media = _ENCODED.subn(b"", self._request.content)
        size = math.ceil(len(text) / wire.BYTES_PER_TOKEN) + media * wire.TOKENS_PER_MEDIA
        usage = self._completed(usage.model_copy(update={"input_tokens": max(size, 1)}), reply)
        return usage.model_copy(update={"estimated": True})


def _listed(name: str) -> Route:
    """Looks a name up in litellm's table. Asking litellm for a name's provider can start a login."""
    table = litellm().model_cost
    name = name if name in table else _PRICED_AS.get(name, name)
    provider = table.get(name, {}).get("litellm_provider", "unknown")
    return Route(provider, name.removeprefix(f"{provider}/"))
