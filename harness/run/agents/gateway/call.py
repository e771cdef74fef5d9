"""Passes one model call on, and its reply back.

Text streams as it comes. From the first tool call on, events are held until the reply is whole, recorded and
checked. So the program never acts on a call that the harness has not seen.
"""

import json
import time
from collections.abc import Mapping
from contextlib import suppress

import aiohttp

from harness.base.errors import ProviderUnavailable
from harness.models.base import Reply
from harness.models.wire import Json, encodable
from harness.run.agents.gateway import cost, guard, stream
from harness.run.agents.gateway.answer import Answer
from harness.run.agents.gateway.request import MISSHAPEN, ModelRequest
from harness.run.agents.gateway.rules import Gateway
from harness.run.agents.gateway.stream import Event
from harness.run.agents.gateway.upstream import Upstream
from harness.run.agents.outside_team import NoteReply, OutsideAgent

_HEARTBEAT_SEC = 5
_UNREADABLE = "the model's server sent a reply that could not be read"


class ModelCall:
    def __init__(
        self, gateway: Gateway, upstream: Upstream, agent: OutsideAgent, request: ModelRequest
    ) -> None:
        self._gateway, self._upstream, self._agent, self._request = gateway, upstream, agent, request
        self._api = request.api
        self._events: list[Json] = []
        self._response: Json | None = None
        self._headers: Mapping[str, str] = {}
        self._may_be_billed = True

    async def relay(self, target: str, answer: Answer) -> None:
        async with self._agent.model_call() as note:
            try:
                held = await self._exchange(target, answer)
            finally:  # a reply that was cut or cancelled is billed too
                reply = self._record(note) if self._may_be_billed else None
        if reply is None:
            return
        gateway, agent = self._gateway, self._agent
        names = {call.name for call in reply.calls if gateway.allows(agent, call.name)}
        names -= {call.name for call in reply.calls if call.name in names and gateway.vetoes(agent, call)}
        for data in [self._response, *(event.data for event in held)]:
            guard.disable_calls(self._api, data or {}, names)
        if gateway.on_reply:
            allowed = tuple(call for call in reply.calls if call.name in names)
            await gateway.on_reply(agent, reply.model_copy(update={"calls": allowed}))
        if self._response is not None:
            await answer.whole(200, self._passed_headers, json.dumps(self._response).encode())
        else:
            await answer.stream(*held, is_end=True)

    async def _exchange(self, target: str, answer: Answer) -> list[Event]:
        """Returns the events that were held back."""
        request, upstream = self._request, self._upstream
        try:
            async with upstream.send("POST", target, request.headers, request.content) as response:
                self._headers, self._passed_headers = response.headers, upstream.headers_of(response)
                if response.status != 200:
                    self._may_be_billed = False
                    self._note_failure(response)
                    content = upstream.masked(await response.read())
                    await answer.whole(response.status, self._passed_headers, content)
                    return []
                if request.body.get("stream") and response.content_type != "application/json":
                    await answer.start_stream(self._api, self._passed_headers)
                    return await self._stream(response, answer)
                whole = json.loads(upstream.masked(await response.read()))
                self._api.read(encodable(whole))
                list(self._api.calls(whole))
                self._response = whole
                return []
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError):
            self._may_be_billed = False
            raise
        except MISSHAPEN as error:
            raise ProviderUnavailable(_UNREADABLE) from error

    async def _stream(self, response: aiohttp.ClientResponse, answer: Answer) -> list[Event]:
        held: list[Event] = []
        last_sent = time.monotonic()
        async for name, text in stream.events_in(response.content.iter_any()):
            event = stream.parsed(name, self._upstream.masked(text))
            if data := event.data:
                self._events.append(data)
            has_calls = bool(data and list(self._api.calls(data)))
            if held or has_calls or (self._api.is_last(data) if data else event.text):
                held.append(event)
                if time.monotonic() - last_sent < _HEARTBEAT_SEC:
                    continue
                event = Event.of(self._api.heartbeat)  # a program gives up on a silent stream
            await answer.stream(event)
            last_sent = time.monotonic()
        self._api.read(encodable(self._api.assemble(self._events)))
        return held

    def _record(self, note: NoteReply) -> Reply:
        response, reply = self._response or {}, Reply()
        with suppress(*MISSHAPEN):
            response = self._response or self._api.assemble(self._events)
            reply = self._api.read(encodable(response))
        reply = cost.with_cost(reply, self._request, response, self._headers, self._gateway.spec)
        note(reply, self._request.model)
        return reply

    def _note_failure(self, response: aiohttp.ClientResponse) -> None:
        """Only the status is recorded, since an error's text may quote the program's key."""
        if response.status in (408, 429) or response.status >= 500:
            wait = response.headers.get("retry-after", "")
            del wait
