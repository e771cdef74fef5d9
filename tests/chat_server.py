"""A real OpenAI-compatible HTTP server on loopback, which answers as a test tells it to.

with ChatServer(lambda body: text_reply("hello")) as server:
    spec = ModelSpec(model="my-model", api_base=server.url)
"""

import contextlib
import itertools
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]
USAGE: Json = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}

_call_numbers = itertools.count(1)


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict[str, str]
    """With names in lower case."""
    body: Json


@dataclass(frozen=True)
class Response:
    body: Json | str
    """Text is sent as it is."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


Answer = Callable[[Json], Response]


def completion(message: Json, finish: str = "stop", usage: Json | None = USAGE) -> Response:
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "served"}
    return Response(body | {"choices": [choice]} | ({"usage": usage} if usage else {}))


def text_reply(text: str, usage: Json | None = USAGE) -> Response:
    return completion({"content": text}, usage=usage)


def tool_calls(*calls: tuple[str, Json | str], usage: Json | None = USAGE) -> Response:
    """Each call is a tool's name and its arguments. Text is sent as it is, so it can be malformed."""
    written = [
        {
            "id": f"call_{next(_call_numbers)}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for name, given in calls
    ]
    return completion({"content": None, "tool_calls": written}, "tool_calls", usage)


def failure(status: int, message: str = "failed", headers: Mapping[str, str] | None = None) -> Response:
    return Response({"error": {"message": message}}, status, headers or {})


def in_turn(*responses: Response) -> Answer:
    """Gives each response once, and then the last one for ever."""
    remaining = itertools.chain(responses, itertools.repeat(responses[-1]))
    return lambda _body: next(remaining)


@contextlib.contextmanager
def hanging(then: Response) -> Iterator[Answer]:
    """Says nothing while the block lasts. It answers after a minute, so that a broken test ends."""
    over = threading.Event()

    def answer(_body: Json) -> Response:
        over.wait(60)
        return then

    try:
        yield answer
    finally:
        over.set()


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer: Answer) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.requests: list[Received] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ChatServer
    # Connections stay open, as a real provider's do.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the client timed out, or was interrupted
            super().handle()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Received(self.path, headers, body))
        self._send(self.server.answer(body))

    def _send(self, response: Response) -> None:
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        defaults = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        for name, value in {**defaults, **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Says nothing, so that a test's output is its own."""
