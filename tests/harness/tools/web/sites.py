"""Servers on loopback, and a resolver that knows only them."""

import contextlib
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps

from aiohttp.abc import AbstractResolver

PUBLIC, PRIVATE = "127.0.0.1", "127.0.0.2"
"""The first plays the public web."""


@dataclass
class Answer:
    body: object = ""
    """Bytes, text, JSON, or a function that is given the stream to write to."""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(location, **headers):
    return Answer(status=302, headers={"Location": location, **headers})


class Site(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, answer, address=PUBLIC, port=0):
        """`answer` is one for every request, a mapping by path, or a function of the request."""
        super().__init__((address, port), _Handler)
        self.answer, self.requests, self.port = answer, [], self.server_address[1]
        self.url = f"http://{address}:{self.port}"

    def server_bind(self):
        """The base class would look its name up."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def start(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.005}, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        answer = self.server.answer
        answer = (
            answer(self) if callable(answer) else answer[self.path] if isinstance(answer, dict) else answer
        )
        body = dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        with contextlib.suppress(OSError):  # the client has had enough
            self.send_response(answer.status)
            for name, value in ({"Content-Type": "text/plain"} | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            if callable(body):
                body(self.wfile)
            else:
                self.wfile.write(body.encode() if isinstance(body, str) else body)

    do_POST = do_GET

    def log_message(self, format, *args):
        pass


class Names(AbstractResolver):
    def __init__(self, **answers):
        """`a=[[x], [y, z]]` makes a.test resolve to x, and from then on to y and z."""
        self._answers = {f"{name}.test": list(each) for name, each in answers.items()}

    async def resolve(self, host, port=0, family=0):
        if not (answers := self._answers.get(host)):
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [
            {
                "hostname": host,
                "host": address,
                "port": port,
                "family": socket.AF_INET6 if ":" in address else socket.AF_INET,
                "proto": 0,
                "flags": 0,
            }
            for address in (answers.pop(0) if len(answers) > 1 else answers[0])
        ]

    async def close(self):
        pass
