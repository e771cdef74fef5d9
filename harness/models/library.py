"""The one place that imports litellm, since that takes seconds and by default uses the network."""

import functools
import importlib
import json
import logging
import os
import warnings
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

_SWITCHES = {
    # Otherwise these two tables are fetched from GitHub.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    # Otherwise the import loads a .env file into the environment.
    "LITELLM_MODE": "PRODUCTION",
}
_runs: set[object] = set()
_body = ContextVar[dict[str, Any] | None]("body", default=None)


@functools.cache
def litellm() -> Any:
    os.environ.update(_SWITCHES)
    # Its log would clutter our output, and may quote a key. Failures reach us as exceptions.
    logging.getLogger("LiteLLM").disabled = True
    # pydantic warns about litellm's types, and about odd responses, whenever an adapter is first used.
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings|.*the `ReadOnly` qualifier")
    module: Any = importlib.import_module("litellm")
    module.disable_hf_tokenizer_download = True
    module.suppress_debug_info = True
    listener = importlib.import_module("litellm.integrations.custom_logger").CustomLogger()
    listener.log_post_api_call = _keep_body
    module.input_callback.append(listener)
    return module


@contextmanager
def response_body() -> Iterator[dict[str, Any]]:
    """Yields a dict that receives the server's raw JSON, since a response that litellm rejects is billed."""
    body: dict[str, Any] = {}
    token = _body.set(body)
    try:
        yield body
    finally:
        _body.reset(token)


def _keep_body(kwargs: dict[str, Any], **_: object) -> None:
    if (body := _body.get()) is not None:
        with suppress(TypeError, ValueError, RecursionError):
            body.update(json.loads(kwargs["original_response"]))


@asynccontextmanager
async def connections() -> AsyncIterator[None]:
    """Wraps a run's model calls. When the last run in the process ends, litellm's clients are closed."""
    _runs.add(run := object())
    try:
        yield
    finally:
        _runs.remove(run)
        if not _runs:
            await close_connections()


async def close_connections() -> None:
    """Releases what litellm has tied to the running event loop. Later calls reconnect."""
    if not litellm.cache_info().currsize:
        return
    worker = importlib.import_module("litellm.litellm_core_utils.logging_worker").GLOBAL_LOGGING_WORKER
    worker.start()  # moves it to this loop, if an earlier one ended with no close
    await worker.stop(discard_pending=True)
    await litellm().close_litellm_async_clients()
    # A closed client that stayed in the cache would be handed to the next call.
    litellm().in_memory_llm_clients_cache.flush_cache()
