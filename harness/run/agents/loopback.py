"""Serves HTTP on loopback, for an agent program on this machine."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.types import ASGIApp


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C is the harness's to handle."""
        yield


@asynccontextmanager
async def serving(app: ASGIApp) -> AsyncIterator[str]:
    """Yields the app's URL. Its path is a secret, since any user of the machine can reach the port.

    So the URL must reach the program by its environment or a private file, and never by its arguments.
    """
    secret = secrets.token_urlsafe(24)
    outer = Starlette(routes=[Mount(f"/{secret}", app)])
    config = uvicorn.Config(outer, log_config=None, log_level="critical", lifespan="off", ws="none")
    config.timeout_graceful_shutdown, config.timeout_keep_alive = 0, 3600
    server = _Server(config)
    with socket.create_server(("127.0.0.1", 0), backlog=config.backlog) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}"
        finally:
            server.should_exit = True
            await task


def without_proxy(env: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep our servers' URLs from any proxy that `env` names."""
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    return {"NO_PROXY": direct, "no_proxy": direct}
