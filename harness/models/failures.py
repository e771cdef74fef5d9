"""Converts litellm's exceptions into our errors, with messages that hold no keys and can be recorded."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from harness.base.errors import (
    ContextOverflow,
    HarnessError,
    ProviderError,
    ProviderRefused,
    ProviderUnavailable,
)
from harness.models.library import litellm
from harness.models.quirks import Demand, DemandNotMet
from harness.models.retry import RateLimited
from harness.models.spec import ModelSpec
from harness.models.wire import encodable

MAX_CAUSE_CHARACTERS = 300

# Wordings that litellm misses, at least for some providers.
_OVERFLOW = re.compile(
    r"longer than the maximum model length|maximum context length|context_length_exceeded"
    r"|exceeds the (available )?context (size|window)|exceed_context_size|input is too long"
    r"|tool_calls': array too long|(longer than|exceeds) the context length",
    re.IGNORECASE,
)
# Not "exceeded your current quota", which Gemini also says of a limit that lasts a minute.
_NO_QUOTA = re.compile(
    r"insufficient_quota|credit balance is too low|PerDay|credits are depleted|[Ii]nsufficient [Bb]alance"
    r"|reached your (specified )?(workspace )?API usage limits|spend(ing)?[ _](limit|cap)"
    r"|Too many tokens per day"
)
# No wait helps a request that is larger than a whole minute's allowance.
_OVER_RATE_LIMIT = re.compile(r"Request too large for .* per min")
# Gemini gives these in the body, where others use status 401 and Retry-After.
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|API key expired")
# Local servers answer 500 to a file that they cannot decode.
_BAD_MEDIA = re.compile(
    r"cannot identify image file|image file is truncated|image: unknown format|invalid image type"
    r"|Failed to load image"
)
# The model takes no images at all, so the settings are wrong, not one file.
_TEXT_ONLY = re.compile(
    r"not a multi-?modal model|only supported by certain models|image input is not supported"
    r"|does not support (images|image input|vision)\b|doesn't support the image content block",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_LITELLM_PREFIXES = re.compile(r"^(litellm\.\w+: |\w+Error: |\w+Exception( \w+)?( -|:) )+")
_LITELLM_TAIL = re.compile(r"Traceback \(most recent call last\)|\. Handle with `litellm|\. Enable 'litellm")


def explain(error: Exception, spec: ModelSpec) -> HarnessError:
    """The error to raise for a failed call. Its class decides whether the call is retried."""
    response = _http_response(error)
    status = _status(error, response)
    text = f"{error} {response.text if response is not None else ''}"
    cause = f"{label(spec)}: {f'HTTP {status}: ' if response is not None else ''}{_summary(error, spec)}."
    if status == 402 or (status in range(400, 500) and _NO_QUOTA.search(text)):
        return ProviderError(
            f"{cause} The account's quota is used up: add credit, raise its spending limit or change the key."
        )
    if _OVER_RATE_LIMIT.search(text):
        return ProviderError(
            f"{cause} One request is more than the account may send in a minute: "
            "raise that limit, lower max_tokens, or use another model."
        )
    retry_after_sec = _retry_after_sec(response.headers) if response is not None else None
    if retry_after_sec is None and (delay := _RETRY_DELAY.search(text)):
        retry_after_sec = float(delay[1])
    if status == 400 and _BAD_KEY.search(text):
        status = 401
    if status in (429, 529):
        return RateLimited(cause, retry_after_sec)
    if isinstance(error, litellm().ContextWindowExceededError) or _OVERFLOW.search(text):
        advice = " Raise num_ctx in its params in harness.yaml." if spec.model.startswith("ollama") else ""
        return ContextOverflow(cause + advice)
    if demand := next((demand for demand in Demand if demand.value.search(text)), None):
        return DemandNotMet(f"{cause} {_advice(status, spec)}", demand)
    if _TEXT_ONLY.search(text):
        return ProviderError(f"{cause} Give it 'perceives: []' in harness.yaml, or use another model.")
    if status in (400, 413, 415, 422) or _BAD_MEDIA.search(text):
        return ProviderRefused(f"{cause} {_advice(status, spec)}")
    if status in range(400, 500) and status not in (408, 409, 424):
        return ProviderError(f"{cause} {_advice(status, spec)}")
    return ProviderUnavailable(cause, retry_after_sec)


def label(spec: ModelSpec) -> str:
    return f"{spec.model} at {spec.api_base}" if spec.api_base else spec.model


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _http_response(error: Exception) -> Any:
    """The server's own response. The status on litellm's exceptions is only a guess from the message."""
    refusals = [link for link in _chain(error) if type(link).__name__.endswith("HTTPStatusError")]
    return getattr(refusals[0], "response", None) if refusals else None


def _status(error: Exception, response: Any) -> int | None:
    if response is not None:
        return int(response.status_code)
    status: int | None = getattr(error, "status_code", None)
    # Some adapters make up a 422 for an answer that they cannot parse.
    return None if status == 422 else status


def _retry_after_sec(headers: Mapping[str, str]) -> float | None:
    for name, unit_sec in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit_sec
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    return max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())


def _advice(status: int | None, spec: ModelSpec) -> str:
    if status in (401, 403):
        if spec.api_key_env:
            return f"Check the key in {spec.api_key_env}, and that it may use this model."
        if spec.api_base:
            return "No key was sent. Name the variable that holds one with --api-key-env NAME."
        return "Check the provider's key, or name another variable with --api-key-env NAME."
    if status in (404, 405):
        return "Check the model's name" + (", and --api-base: most end in /v1." if spec.api_base else ".")
    return "Check the model's name and params, and that it takes tools and the media that it was sent."


def _summary(error: Exception, spec: ModelSpec) -> str:
    text = _LITELLM_TAIL.split(_LITELLM_PREFIXES.sub("", _without_keys(str(error), spec)))[0]
    line = " ".join(encodable(text).split()).rstrip(".") or type(error).__name__
    return line if len(line) <= MAX_CAUSE_CHARACTERS else f"{line[:MAX_CAUSE_CHARACTERS]}.."


def _without_keys(text: str, spec: ModelSpec) -> str:
    """Masks every secret variable. A server may echo its key, and litellm may take that from any of them."""
    secrets = {
        value.strip(): name
        for name, value in os.environ.items()
        if name == spec.api_key_env or (_SECRET_VARIABLE.search(name) and len(value) >= 8)
    }
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        # JSON may have put a backslash before any of its characters.
        text = re.sub(r"\\*".join(map(re.escape, secret)), f"[{secrets[secret]}]", text)
    return text
