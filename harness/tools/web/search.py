"""Asks a search provider. A failure is not the model's, so it is retried, and then errors the trial."""

import json
from functools import partial

import aiohttp

from harness.base.errors import InputError, ProviderError, ProviderUnavailable
from harness.base.text import one_line, printable
from harness.models.retry import RateLimited, RetryPolicy, with_retries
from harness.spec.web import Provider
from harness.tools.web import keys
from harness.tools.web.apis import AmbiguousFailure, api_of
from harness.tools.web.download import USER_AGENT, read_up_to
from harness.tools.web.results import Failed, Hit

CONTROL_QUERY = "water"
_MAX_BYTES = 5_000_000


async def search(provider: Provider, retry: RetryPolicy, query: str) -> list[Hit]:
    try:
        key = keys.key_of(provider)
    except InputError as error:
        raise ProviderError(str(error)) from None
    hits = await with_retries(partial(_attempt, provider, key, query), lambda error, wait_sec: None, retry)
    return [Hit(*(keys.without(key, part) for part in hit)) for hit in hits[: provider.results]]


async def _attempt(provider: Provider, key: str | None, query: str) -> list[Hit]:
    """One search. HTTP 422 and the like can mean a bad query or a bad key. A control query tells which."""
    try:
        return await _ask(provider, key, query)
    except AmbiguousFailure as first:
        try:
            await _ask(provider, key, CONTROL_QUERY)
        except AmbiguousFailure as second:
            raise ProviderUnavailable(_message(provider, key, str(second)) + _advice(provider)) from None
        raise Failed(f"{_message(provider, key, str(first))} Other queries work, so reword it") from None


async def _ask(provider: Provider, key: str | None, query: str) -> list[Hit]:
    api, said = api_of(provider), partial(_message, provider, key)
    fields = api.fields(query, provider.results)
    headers = {"Accept": "application/json", "User-Agent": USER_AGENT}
    try:
        async with aiohttp.request(
            api.method,
            (provider.api_base or api.base) + api.path,
            params=fields if api.method == "GET" else None,
            json=fields if api.method == "POST" else None,
            headers=headers | ({api.key_header: api.key_prefix + key} if key else {}),
            allow_redirects=False,  # a redirect would be sent the key too
            timeout=aiohttp.ClientTimeout(total=provider.timeout_sec),
        ) as response:
            body, _ = await read_up_to(response, _MAX_BYTES)
    except TimeoutError:
        raise ProviderUnavailable(said(f"no answer in {provider.timeout_sec:g} s")) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
        # Other errors quote fragments of the answer, and a fragment of the key could not be masked.
        cause = str(error) if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
        raise ProviderUnavailable(said(cause)) from None
    text = body.decode(errors="replace")
    if response.status in (400, 414, 422):
        raise AmbiguousFailure(f"HTTP {response.status}: {text}")
    if response.status != 200:
        advice = _advice(provider) if response.status < 500 and response.status != 429 else ""
        wait = response.headers.get("Retry-After", "")
        raise (RateLimited if response.status == 429 else ProviderUnavailable)(
            said(f"HTTP {response.status}: {text}") + advice,
            float(wait) if wait.isdecimal() else None,
        )
    try:
        return api.hits(json.loads(text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ProviderUnavailable(said(f"its answer has no results in it: {text}")) from None


def _message(provider: Provider, key: str | None, cause: str) -> str:
    line = printable(one_line(keys.without(key, cause), 300))
    return f"The search provider {provider.provider}: {line.rstrip('.')}."


def _advice(provider: Provider) -> str:
    if provider.provider == "searxng":
        return " Check api_base, the server's engines, and that its settings.yml has json in search.formats."
    if variable := keys.variable_of(provider):
        return f" Check the key in {variable}, and its credit."
    return " No key was sent. Name the variable that holds one with api_key_env."
