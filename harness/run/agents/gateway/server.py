"""Serves the gateway, and decides which requests pass."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar

import aiohttp
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from harness.base.errors import BudgetSpent, HarnessError, ProviderUnavailable
from harness.base.interrupts import cancel_once
from harness.models.library import litellm
from harness.run.agents.gateway import guard
from harness.run.agents.gateway.answer import Answer
from harness.run.agents.gateway.apis import APIS
from harness.run.agents.gateway.call import ModelCall
from harness.run.agents.gateway.cost import Meter
from harness.run.agents.gateway.prompts import SystemPrompts
from harness.run.agents.gateway.request import MAX_BYTES, MISSHAPEN, ModelRequest
from harness.run.agents.gateway.rules import Gateway
from harness.run.agents.gateway.upstream import Upstream
from harness.run.agents.loopback import serving
from harness.run.agents.outside_team import OutsideTeam

_LISTS_MODELS = re.compile(r"models(/\w[\w.:-]*)?", re.ASCII)
_rehearsal = ContextVar[list[str] | None]("rehearsal", default=None)


@contextmanager
def rehearsal() -> Iterator[list[str]]:
    """A gateway that opens in this block calls no model. It ends the round at the first request that passes
    its checks, and puts the names of that request's tools in the list."""
    offered: list[str] = []
    token = _rehearsal.set(offered)
    try:
        yield offered
    finally:
        _rehearsal.reset(token)


@asynccontextmanager
async def serving_gateway(team: OutsideTeam, gateway: Gateway) -> AsyncIterator[str]:
    """Yields the URL for the program to use in place of its server's. It is a secret."""
    upstream = Upstream(gateway)
    async with upstream.client:
        app = _App(team, gateway, upstream)
        async with serving(app) as url:
            try:
                yield url
            finally:
                await app.close()


class _App:
    def __init__(self, team: OutsideTeam, gateway: Gateway, upstream: Upstream) -> None:
        self._team, self._gateway, self._upstream = team, gateway, upstream
        self._prompts, self._rehearsal = SystemPrompts(), _rehearsal.get()
        self._tasks: set[asyncio.Task[None]] = set()
        # Importing litellm takes seconds, so it is done while the program starts.
        self._prices = asyncio.ensure_future(asyncio.to_thread(litellm))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handles a request until it is answered, or until the program hangs up."""
        request = Request(scope, receive)
        answer, content = Answer(send, request.headers), bytearray()
        with suppress(ClientDisconnect):
            async for chunk in request.stream():
                content += chunk
                if len(content) > MAX_BYTES:
                    return await answer.refuse(413, f"It is over {MAX_BYTES >> 20} MiB.")
            task = self._team.spawn(self._answer(request, bytes(content), answer))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.remove)
            hung_up = asyncio.ensure_future(receive())
            try:
                await asyncio.wait([task, hung_up], return_when="FIRST_COMPLETED")
            finally:
                hung_up.cancel()
                cancel_once(task)

    async def close(self) -> None:
        """Cuts the calls in progress, which records what they have cost."""
        for task in self._tasks:
            cancel_once(task)
        await asyncio.wait([*self._tasks, self._prices])

    async def _answer(self, request: Request, content: bytes, answer: Answer) -> None:
        try:
            await self._route(request, content, answer)
        except ProviderUnavailable as error:
            await answer.fail(f"The harness's gateway: {error}.")
        except (aiohttp.ClientError, TimeoutError) as error:  # its text may have a proxy's password
            cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
            await answer.fail(f"The harness's gateway could not reach the model's server: {cause}")
        except HarnessError as error:
            self._team.end(error)
            await answer.refuse(400, str(error))

    async def _route(self, http: Request, content: bytes, answer: Answer) -> None:
        path = http.scope["path"].removeprefix(http.scope["root_path"])
        endpoint = path.removeprefix("/").removeprefix("v1/")
        target, headers = f"{path}?{http.scope['query_string'].decode('latin-1')}", answer.request_headers
        if headers.get("upgrade", "").lower() == "websocket":
            return await answer.refuse(426, "Use HTTP, and not a WebSocket.")  # Codex falls back on a 426
        if http.method == "GET" and _LISTS_MODELS.fullmatch(endpoint):
            return await self._pass_on("GET", target, headers, None, answer)
        if http.method != "POST" or endpoint not in APIS:
            return await answer.refuse(404, "Only calls to a model pass.")
        try:
            request = ModelRequest(APIS[endpoint], headers, content)
        except MISSHAPEN as error:
            cause = f": {error}" if type(error) is ValueError else ""
            return await answer.refuse(400, f"It could not be read as a call to a model{cause}.")
        if self._team.has_ended or not (agent := await self._gateway.identify(request)):
            return await answer.refuse(400, "It does not come from an agent that is known to be running.")
        guard.check_request(self._gateway, agent, request)
        if (offered := self._rehearsal) is not None:
            offered += [tool.name for tool in request.tools]
            if offered:  # a call with no tools is a side call, and the main one is still to come
                self._team.end(BudgetSpent("it is a rehearsal"))
            return await answer.refuse(400, "It is a rehearsal.")
        if endpoint.endswith("_tokens"):  # counting is free
            return await self._pass_on("POST", target, headers, request.content, answer)
        await asyncio.shield(self._prices)
        program = self._team.settings.agent
        assert program
        meter = Meter(request, self._gateway.spec, program.prices)
        if program.needs_prices:
            meter.require_price()
        if self._prompts.is_new(agent.id, request):
            agent.offered(request.system, request.tools)
        try:
            return await ModelCall(self._gateway, self._upstream, agent, request, meter).relay(target, answer)
        except (ProviderUnavailable, aiohttp.ClientError, TimeoutError):
            agent.retried("no whole reply", 0)
            raise

    async def _pass_on(
        self, method: str, target: str, headers: dict[str, str], content: bytes | None, answer: Answer
    ) -> None:
        async with self._upstream.send(method, target, headers, content) as response:
            await self._upstream.pass_back(response, answer)
