"""The gateway's answer to one request of the program's."""

import json
import re
from collections.abc import Mapping

from starlette.types import Send

from harness.run.agents.gateway.apis.base import Api
from harness.run.agents.gateway.stream import Event, is_error
from sandbox.proxy.keys import Key

Headers = list[tuple[bytes, bytes]]
_LOGIN_HEADER = re.compile("auth|key|token|secret")
_SHORTEST_LOGIN = 8


class Answer:
    def __init__(self, send: Send, request_headers: Mapping[str, str]) -> None:
        self._send, self.request_headers = send, dict(request_headers)
        """An adapter may add the login to these."""
        self._streaming: Api | None = None

    async def whole(self, status: int, headers: Headers, content: bytes) -> None:
        content = content if status == 200 else self._without_login(content)
        length = b"content-length", b"%d" % len(content)
        await self._send({"type": "http.response.start", "status": status, "headers": [*headers, length]})
        await self._send({"type": "http.response.body", "body": content})

    async def start_stream(self, api: Api, headers: Headers) -> None:
        self._streaming = api
        await self._send({"type": "http.response.start", "status": 200, "headers": headers})

    async def stream(self, *events: Event, is_end: bool = False) -> None:
        content = b"".join(self._without_login(bytes(e)) if is_error(e.data) else bytes(e) for e in events)
        await self._send({"type": "http.response.body", "body": content, "more_body": not is_end})

    async def refuse(self, status: int, message: str) -> None:
        """An error that the program shows, and does not retry."""
        message = f"The harness refused this request. {message}"
        if self._streaming:
            await self.stream(Event.of(self._streaming.error(message)), is_end=True)
        else:
            await self._error(status, "invalid_request_error", message, (b"x-should-retry", b"false"))

    async def fail(self, message: str) -> None:
        """A failure that may pass. A stream is left unfinished, so the program's connection drops too."""
        if not self._streaming:
            await self._error(502, "api_error", message)

    def _without_login(self, error: bytes) -> bytes:
        """A server may quote the login that it refuses, and the program's last error is recorded."""
        for name, value in self.request_headers.items():
            if _LOGIN_HEADER.search(name) and len(login := value.rpartition(" ")[2]) >= _SHORTEST_LOGIN:
                error = Key(login).masked(error)
        return error

    async def _error(self, status: int, kind: str, message: str, *headers: tuple[bytes, bytes]) -> None:
        content = json.dumps({"type": "error", "error": {"type": kind, "message": message}}).encode()
        await self.whole(status, [(b"content-type", b"application/json"), *headers], content)
