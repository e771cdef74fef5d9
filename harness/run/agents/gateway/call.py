"""Passes one model call on, and its reply back.

Text streams as it comes. From the first tool call on, events are held until the reply is whole, recorded and
checked. So the program never acts on a call that the harness has not seen.
"""

import asyncio
import json
import time
from contextlib import suppress

import aiohttp

from harness.base.errors import ProviderError, ProviderUnavailable
from harness.models.base import Reply
from harness.models.spec import REPORTED
from harness.models.wire import Json, encodable
from harness.run.agents.gateway import guard, stream
from harness.run.agents.gateway.answer import Answer, Headers
from harness.run.agents.gateway.cost import Meter
from harness.run.agents.gateway.request import MISSHAPEN, ModelRequest
from harness.run.agents.gateway.rules import Gateway
from harness.run.agents.gateway.stream import Event
from harness.run.agents.gateway.upstream import Upstream
from harness.run.agents.outside_agent import NoteReply, OutsideAgent

_HEARTBEAT_SEC = 5


class ModelCall:
    def __init__(
        self, gateway: Gateway, upstream: Upstream, agent: OutsideAgent, request: ModelRequest, meter: Meter
    ) -> None:
        self._gateway, self._upstream, self._agent, self._request = gateway, upstream, agent, request
        self._api, self._meter = request.api, meter
        self._events: list[Json] = []
        self._response: Json | None = None
        self._head: aiohttp.ClientResponse | None = None

    async def relay(self, target: str, answer: Answer) -> None:
        async with self._agent.model_call() as note:
            try:
                held = await self._exchange(target, answer)
            except BaseException as error:  # a reply that was cut or cancelled is billed too
                if self._is_billed or (not self._head and isinstance(error, asyncio.CancelledError)):
                    self._record(note)
                raise
            reply = self._record(note) if self._is_billed else None
        if reply and reply.cost_usd is None and (spec := self._meter.spec).price == REPORTED:
            raise ProviderError(f"{spec.model} has 'price: {REPORTED}', but a reply came with no cost.")
        if self._head and self._head.status == 200:
            await self._release(reply or Reply(), held, answer, self._upstream.headers_of(self._head))

    @property
    def _is_billed(self) -> bool:
        """Not if the server answered with an error, which it may also do as the start of a stream."""
        if not self._head or self._head.status != 200:
            return False
        response, reply = self._so_far()
        return bool(
            response.get("usage") or reply.text or reply.calls or reply.reasoning or not self._has_failed
        )

    @property
    def _has_failed(self) -> bool:
        return any(map(stream.is_error, [self._response, *self._events[-1:]]))

    async def _exchange(self, target: str, answer: Answer) -> list[Event]:
        """Returns the events that were held back."""
        request, upstream = self._request, self._upstream
        async with upstream.send("POST", target, request.headers, request.content) as response:
            self._head = response
            if response.status != 200:
                self._note_failure(response)
                await upstream.pass_back(response, answer)
                return []
            try:
                if request.body.get("stream") and response.content_type != "application/json":
                    await answer.start_stream(self._api, upstream.headers_of(response))
                    return await self._stream(response, answer)
                whole = json.loads(upstream.masked(await response.read()))
                self._api.read(encodable(whole))
            except MISSHAPEN as error:
                raise ProviderUnavailable("the model's server sent a reply that could not be read") from error
            self._response = whole
            return []

    async def _stream(self, response: aiohttp.ClientResponse, answer: Answer) -> list[Event]:
        held: list[Event] = []
        last_sent = time.monotonic()
        async for name, text in stream.events_in(response.content.iter_any()):
            event = stream.parsed(name, self._upstream.masked(text))
            if data := event.data:
                self._events.append(data)
            has_calls = bool(data and list(self._api.calls(data)))
            if held or has_calls or self._is_last(event):
                held.append(event)
                if time.monotonic() - last_sent < _HEARTBEAT_SEC:
                    continue
                event = Event.of(self._api.heartbeat)  # a program gives up on a silent stream
            await answer.stream(event)
            last_sent = time.monotonic()
        self._api.read(encodable(self._api.assemble(self._events)))
        return held

    def _is_last(self, event: Event) -> bool:
        return self._api.is_last(event.data) if event.data else event.text == b"[DONE]"

    async def _release(self, reply: Reply, held: list[Event], answer: Answer, headers: Headers) -> None:
        gateway, agent = self._gateway, self._agent
        names = {call.name for call in reply.calls if gateway.allows(agent, call.name)}
        names -= {call.name for call in reply.calls if call.name in names and gateway.vetoes(agent, call)}
        is_whole = not self._has_failed and (self._response or any(map(self._is_last, held)))
        if not is_whole:  # the program will ask again, so it must not act on a part
            held = [event for event in held if self._has_failed and event.data is self._events[-1]]
            names.clear()
        for data in [self._response, *(event.data for event in held)]:
            guard.disable_calls(self._api, data or {}, names)
        if is_whole and gateway.on_reply:
            calls = tuple(
                call if call.name in names else call.model_copy(update={"name": guard.disabled(call.name)})
                for call in reply.calls
            )
            await gateway.on_reply(agent, reply.model_copy(update={"calls": calls}))
        if self._response is None:
            await answer.stream(*held, is_end=True)
        else:
            await answer.whole(200, headers, json.dumps(self._response).encode())

    def _so_far(self) -> tuple[Json, Reply]:
        with suppress(*MISSHAPEN):
            response = self._response or self._api.assemble(self._events)
            return response, self._api.read(encodable(response))
        return {}, Reply()

    def _record(self, note: NoteReply) -> Reply:
        response, reply = self._so_far()
        headers = dict(self._head.headers) if self._head else {}
        reply = self._meter.with_cost(reply, response, headers)
        note(reply, self._request.model)
        return reply

    def _note_failure(self, response: aiohttp.ClientResponse) -> None:
        """Only the status is recorded, since an error's text may quote the program's key."""
        if response.status in (408, 429) or response.status >= 500:
            wait = response.headers.get("retry-after", "")
            self._agent.retried(f"HTTP {response.status}", float(wait) if wait.isdecimal() else 0)
