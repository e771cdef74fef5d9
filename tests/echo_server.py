"""An HTTP server on loopback, which stands for a granted host and keeps the requests that it gets."""

import gzip
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio

from sandbox.proxy.network import Network

PUBLIC = "93.184.216.34"
"""Only ever an answer of the fake resolver. Nothing connects to it."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """`/echo` and `/gzip` give the request's headers back, a POST its body, and all else its path."""
        self.server.requests.append((self.path, self.headers))
        body = (str(self.headers) if self.path in ("/echo", "/gzip") else f"page {self.path}\n").encode()
        if self.command == "POST":
            body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("X-Seen", self.headers.get("Authorization", ""))
        if self.path == "/gzip":
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def echo_server(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.port = [], server.server_port
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def fake_network(ceiling, ports, answers=None, **more):
    """Names lead to a public address, and whatever is dialled is one of `ports` on loopback."""
    dialled = []

    async def resolve(name):
        return (answers or {}).get(name, [PUBLIC])

    async def dial(address, port):
        dialled.append((address, port))
        return await anyio.connect_tcp("127.0.0.1", ports[port])

    return Network(ceiling, resolve=resolve, dial=dial, **more), dialled
