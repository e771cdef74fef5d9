"""Works out where the user's Codex sends its model calls, and with which login.

A login to OpenAI stays with the user's own Codex, which reads it from auth.json or the keyring and refreshes
it. The gateway asks for the token before each call, so the confined Codex has no copy that could go stale.
"""

import asyncio
import base64
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from yarl import URL

from harness.base.errors import AgentError, InputError
from harness.run.agents.codex.installation import AppServer
from harness.run.agents.codex.toml import Table, pick, table

_OPENAI = {
    "name": "OpenAI",
    "requires_openai_auth": True,
    "env_http_headers": {"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"},
}
_API = "https://api.openai.com/v1"
_LOCAL_PORTS = {"ollama": 11434, "lmstudio": 1234}
_OWN_KEYS = ("env_key", "experimental_bearer_token", "auth")
_KEPT = (
    *("name", *_OWN_KEYS, "env_key_instructions", "query_params", "http_headers", "env_http_headers"),
    *("request_max_retries", "stream_max_retries", "stream_idle_timeout_ms", "capabilities"),
)
_SIGNED_FOR_ITS_SERVER = ("aws", "gateway_oauth", "credential_file", "project_id")
_NOT_LOGGED_IN = "Codex is not logged in. Run `codex login`, or set CODEX_API_KEY."
_REFRESHING = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock]()
"""A refresh token is good for one use, so the trials of a run must take turns."""

Login = Callable[[], Awaitable[dict[str, str]]]


@dataclass(frozen=True)
class Provider:
    upstream: str
    settings: Table
    """Its table for the confined Codex, without `base_url`."""
    login: Login | None = None
    """Gives the headers that the gateway adds."""


async def users_provider(server: AppServer, config: Table, env: Mapping[str, str]) -> Provider:
    given = _table_of(config, env)
    settings, url = pick(given, _KEPT), given.get("base_url")
    if "env_key" in given and not env.get(given["env_key"]):
        raise InputError(f"Codex's model provider takes its key from {given['env_key']}, which is not set.")
    if auth := settings.get("auth"):  # the command that prints a token needs the user's real home
        home = [f"{name}={env[name]}" for name in ("HOME",) if name in env]
        command = [*home, auth["command"], *auth.get("args", [])]
        settings["auth"] = auth | {"command": "/usr/bin/env", "args": command}
    if not given.get("requires_openai_auth") or pick(given, _OWN_KEYS):
        return Provider(url or _API, settings)
    if key := env.get("CODEX_API_KEY"):
        return Provider(url or _API, settings, partial(_bearer, key))
    status = await _status(server)
    if status["authMethod"] == "apikey":
        return Provider(url or _API, settings, partial(_bearer, status["authToken"]))
    # A ChatGPT workspace may have to keep its data in one region.
    routing = (await server.ask("account/read", refreshToken=False)).get("workspaceRouting", {})
    backend = URL(config["chatgpt_base_url"]) / "codex"
    if not url and "backendOrigin" in routing:
        backend = URL(routing["backendOrigin"]).with_path(backend.path)
    return Provider(url or str(backend), settings, partial(_chatgpt_login, server, routing))


def _table_of(config: Table, env: Mapping[str, str]) -> Table:
    name = config.get("model_provider", "openai")
    if name == "openai":
        return _OPENAI | {"base_url": config.get("openai_base_url")}
    if name in _LOCAL_PORTS:
        local = f"http://localhost:{env.get('CODEX_OSS_PORT') or _LOCAL_PORTS[name]}/v1"
        return {"name": name, "base_url": env.get("CODEX_OSS_BASE_URL") or local}
    given = table(table(config, "model_providers"), name)
    if not given.get("name") or pick(given, _SIGNED_FOR_ITS_SERVER):
        raise InputError(
            f"Codex's model provider '{name}' has a login that cannot pass through the harness, which guards "
            "and counts every model call. Use OpenAI, or a provider with a base_url and a key."
        )
    return given


async def _status(server: AppServer) -> Table:
    """Codex refreshes a token that is about to expire before it answers."""
    async with _REFRESHING.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        status = await server.ask("getAuthStatus", includeToken=True, refreshToken=False)
    if "authMethod" not in status:
        raise AgentError(_NOT_LOGGED_IN)
    if "authToken" not in status:
        raise AgentError(f"Codex's login ({status['authMethod']}) gives no token. Run `codex login` again.")
    return status


async def _bearer(token: str) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"}


async def _chatgpt_login(server: AppServer, routing: Table) -> dict[str, str]:
    token = (await _status(server))["authToken"]
    claims, region = _claims(token), routing.get("accountRoutingOverride")
    headers = {
        "chatgpt-account-id": routing.get("chatgptAccountId") or claims.get("chatgpt_account_id"),
        "x-openai-account-routing-override": None if region == "NO_CONSTRAINT" else region,
        "x-openai-fedramp": "true" if claims.get("chatgpt_account_is_fedramp") else None,
    }
    return await _bearer(token) | {name: value for name, value in headers.items() if value}


def _claims(token: str) -> Table:
    try:
        return dict(
            json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["https://api.openai.com/auth"]
        )
    except (ValueError, LookupError):  # not every token is a JWT
        return {}
