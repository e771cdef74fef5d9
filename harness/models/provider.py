"""A real model, hosted or local, called through litellm."""

import asyncio
import re
from typing import Any

from harness.base.errors import InputError, ProviderError, ProviderRefused, ProviderUnavailable
from harness.models import catalog, library, prices, quirks, usage, wire
from harness.models.base import Prompt, Reply, Request
from harness.models.failures import explain, label
from harness.models.library import litellm
from harness.models.retry import TimedOut
from harness.models.route import Route, find_route, key_to_send
from harness.models.spec import REPORTED, ModelSpec

# litellm turns these into "stop", which would blame the model for half a reply.
_SERVER_GAVE_UP = (
    *("error", "abort", "network_error", "insufficient_system_resource"),
    *("MALFORMED_RESPONSE", "MISSING_THOUGHT_SIGNATURE", "PUP_LIMITED_DISABLED"),
)
# litellm raises these as failures of the call, but it is the model that gave nothing of use.
_NO_OUTPUT = re.compile(
    r"finished with MALFORMED_FUNCTION_CALL|Failed to call a function|[Tt]ool call validation failed"
    r"|error parsing tool call|Failed to parse (tool call arguments as JSON|input at pos)"
    r"|Unknown items in responses API response: \[(\]|ResponseReasoningItem)"
    r"|XML syntax error on line|expected element type .* but have|invalid sequence as part of ToolUse"
)
# A filter's refusals that litellm does not know as such: Bedrock's and OpenRouter's.
_FILTERED = re.compile(r"blocked by content filtering policy|requires moderation .* was flagged")
_TIMEOUT_MARGIN_SEC = 5
"""Added to litellm's time-out, so that ours always comes first."""
# Claude's signed thinking is valid only while everything before it stays the same. But a session's
# tools can change, old media is dropped, and litellm moves thinking that came between two calls.
_STALE_THINKING = re.compile(
    r"Invalid `signature` in `thinking`|`redacted_thinking` blocks .* cannot be modified"
)


class ProviderModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self._owed_usd = 0.0
        """The cost of responses that were billed but unusable. It is added to the next reply's cost."""
        self._demands: frozenset[quirks.Demand] = frozenset()
        """The rules that this server has turned out to have."""
        self._parses_calls = False

    async def reply(self, request: Request) -> Reply:
        """One attempt. Raises `ProviderUnavailable`, `ProviderError` or `ContextOverflow`."""
        forget_thinking = False
        while True:  # each refusal that reveals a new rule of the server's changes the request
            demands = self._demands
            try:
                reply = await self._send(request, demands, forget_thinking)
            except ProviderRefused as refusal:
                if isinstance(refusal, quirks.DemandNotMet) and refusal.demand not in demands:
                    self._demands |= {refusal.demand}
                elif _STALE_THINKING.search(str(refusal)) and not forget_thinking:
                    forget_thinking = True
                else:
                    raise
            else:
                state = reply.provider_state | ({wire.FORGOT: True} if forget_thinking else {})
                return reply.model_copy(update={"provider_state": state})

    async def _send(
        self, request: Request, demands: frozenset[quirks.Demand], forget_thinking: bool
    ) -> Reply:
        try:
            route = find_route(self.spec)
            key = key_to_send(self.spec, route)
        except InputError as error:
            raise ProviderError(str(error)) from None
        self._refuse_dropped_media(route, request)
        body = wire.to_wire(
            request,
            mark_cache=catalog.needs_cache_marks(route),
            replay_reasoning=quirks.wants_reasoning(self.spec, route, demands),
            forget_thinking=forget_thinking,
        )
        body = quirks.adapt(body, route, demands)
        with library.response_body() as received:
            try:
                reply, response = await self._complete(route, key, body, request, received)
            except ProviderUnavailable:
                if usage.in_chat_format(received):
                    self._owed_usd += self._metered(Reply(), route, request, received).cost_usd or 0
                raise
        reply = self._metered(reply, route, request, received, response)
        if reply.cost_usd is not None:
            reply = reply.model_copy(update={"cost_usd": reply.cost_usd + self._owed_usd})
            self._owed_usd = 0.0
        elif self.spec.price == REPORTED and response:
            raise ProviderError(
                f"{label(self.spec)} did not report what a call cost, so a budget in dollars cannot be kept. "
                "Give the model a price in harness.yaml."
            )
        return reply

    async def _complete(
        self, route: Route, key: str | None, body: wire.Json, request: Request, received: wire.Json
    ) -> tuple[Reply, Any]:
        """Calls litellm. Returns the reply, without usage or cost, and litellm's response if there is one."""
        try:
            # litellm's time-out restarts with every byte, so a server that trickles would outlive it.
            async with asyncio.timeout(self.spec.timeout_sec):
                response = await litellm().acompletion(**self._settings(route), **body, api_key=key)
        except litellm().ContentPolicyViolationError:
            return Reply(finish="refusal"), None
        except TimeoutError:
            silence = f"no reply within timeout_sec ({self.spec.timeout_sec:g} s)"
            advice = "If the model needs longer, raise that in harness.yaml"
            raise TimedOut(f"{label(self.spec)}: {silence}. {advice}.") from None
        except Exception as error:
            if _NO_OUTPUT.search(str(error)):
                return Reply(), None
            if _FILTERED.search(str(error)):
                return Reply(finish="refusal"), None
            # Not chained, since the original may quote a key.
            raise explain(error, self.spec) from None
        return self._read(response, received, route, request), response

    def _settings(self, route: Route) -> dict[str, Any]:
        api_base = self.spec.api_base
        if api_base and route.provider == "anthropic":
            api_base = api_base.removesuffix("/v1")  # its adapter adds one
        return {
            **quirks.params(self.spec, route),
            "model": f"{route.provider}/{route.name}",
            "api_base": api_base,
            "max_tokens": quirks.max_tokens(self.spec, route),
            "timeout": self.spec.timeout_sec + _TIMEOUT_MARGIN_SEC,
            "max_retries": 0,
        }

    def _refuse_dropped_media(self, route: Route, request: Request) -> None:
        dropped = catalog.dropped(route)
        for message in request.messages:
            for media in message.media if isinstance(message, Prompt) else ():
                if media.modality in dropped:
                    raise ProviderError(
                        f"{label(self.spec)} cannot be sent {media.modality} ({wire.encodable(media.path)}). "
                        f"Take '{media.modality}' out of its 'perceives', or use another model."
                    )

    def _read(self, response: Any, received: wire.Json, route: Route, request: Request) -> Reply:
        if refusal := wire.refusal_in(received):
            return Reply(text=refusal, finish="refusal")
        if not response.choices:
            raise ProviderUnavailable(f"{label(self.spec)}: the response has no choices.")
        try:
            choice = response.choices[0].model_dump(exclude_none=True, warnings=False)
            native = choice.get("provider_specific_fields", {}).get("native_finish_reason")
            # Bedrock's and Anthropic's adapters do not pass it on.
            reason = str(native or received.get("stopReason") or received.get("stop_reason"))
            if reason in _SERVER_GAVE_UP:
                raise ProviderUnavailable(f"{label(self.spec)}: the server broke off its reply ({reason}).")
            self._parses_calls |= bool(choice["message"].get("tool_calls"))
            return wire.read_reply(
                choice, request, reason, quirks.may_leave_markup(route), self._parses_calls
            )
        except (ValueError, TypeError, RecursionError):
            raise ProviderUnavailable(f"{label(self.spec)}: the response is garbled.") from None

    def _metered(
        self, reply: Reply, route: Route, request: Request, received: wire.Json, response: Any = None
    ) -> Reply:
        """Adds the usage and the cost to a reply."""
        sent = usage.in_chat_format(received)
        parsed = getattr(response, "usage", None)
        reported = parsed.model_dump(exclude_none=True, warnings=False) if parsed else sent
        headers = getattr(response, "_hidden_params", {}).get("additional_headers") or {}
        tokens = wire.estimate_missing(usage.read_tokens(reported), request, reply)
        billed = usage.billed_usd(reported | sent, headers)
        try:
            cost_usd = prices.cost_usd(self.spec, route, tokens, reported, billed)
        except (ValueError, TypeError, AttributeError):
            raise ProviderUnavailable(f"{label(self.spec)}: the response's usage is garbled.") from None
        return reply.model_copy(update={"usage": tokens, "cost_usd": cost_usd})
