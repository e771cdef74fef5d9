"""A scripted model on loopback. It speaks Anthropic's Messages, and OpenAI's Responses and Chat Completions.

    def script(seen):
        return Step("done") if seen.results else Step(calls=[Call("Bash", {"command": "ls"})])

    with MockModel(script) as model:
        ...  # ANTHROPIC_BASE_URL is model.url, and OpenAI's base URL is model.url + "/v1"
    assert model.requests[0].tools == ["Bash"]

As a process, which prints its URL: python mock_model.py SCRIPT.py[:FUNCTION] [--port N] [--log FILE]
"""

import argparse
import contextlib
import gzip
import itertools
import json
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Call:
    name: str
    """A tool in a namespace of the Responses API is NAMESPACE.NAME."""
    arguments: dict | str = field(default_factory=dict)
    """Text is sent as it is. In the Responses API, it makes this a call to a custom tool."""
    id: str = field(default_factory=lambda: f"toolu_{next(_numbers):06}")


@dataclass(frozen=True)
class Step:
    text: str = ""
    calls: Sequence[Call] = ()
    fresh: int = 100
    """The input tokens that the cache had no part in."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 10
    status: int = 200
    """With any other, `text` is the error's message."""
    headers: Mapping[str, str] = field(default_factory=dict)
    before_event: Callable[[dict], None] = lambda event: None
    """Called before each event of a stream. It may wait, or raise ConnectionError to cut the stream."""


@dataclass(frozen=True)
class Seen:
    """A request, in the same shape for every API."""

    path: str
    headers: dict
    """With names in lower case."""
    body: dict
    system: str = ""
    prompt: str = ""
    """All that the user said before the model's first turn, with whatever the program added."""
    prompts: Sequence[str] = ()
    """The text of every user turn."""
    tools: Sequence[str] = ()
    results: Sequence[str] = ()
    """The text of each tool result so far."""
    turns: int = 0
    """How many replies the model has given in this conversation."""

    def tool(self, name):
        """The full name of the offered tool whose name ends so, such as mcp__harness__Bash for Bash."""
        return next(each for each in self.tools if each == name or each.endswith((f"__{name}", f".{name}")))


def _text(content):
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content or ""


def _tool_names(tools, prefix=""):
    for tool in tools or ():
        if tool.get("type") == "namespace":
            yield from _tool_names(tool["tools"], "" if tool["name"] == "functions" else f"{tool['name']}.")
        else:
            yield prefix + (tool.get("function", tool).get("name") or tool["type"])


def _view(path, headers, body):
    items = body.get("messages") or body.get("input") or []
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    system, tools = [_text(body.get("system") or body.get("instructions"))], [*_tool_names(body.get("tools"))]
    first, prompts, results, turns, was_model = [], [], [], 0, False
    for item in items:
        role, kind, content = item.get("role"), item.get("type", ""), item.get("content")
        is_model = role == "assistant" or kind.endswith("_call") or kind == "reasoning"
        turns, was_model = turns + (is_model and not was_model), is_model
        tools += _tool_names(item.get("tools"))
        if role == "tool" or kind.endswith("_output"):
            results.append(_text(content or item.get("output")))
        elif role in ("system", "developer"):
            system.append(_text(content))
        elif not is_model:
            parts = content if isinstance(content, list) else []
            results += [_text(part.get("content")) for part in parts if part.get("type") == "tool_result"]
            if text := _text(content):
                prompts.append(text)
                first += [] if turns else [text]
    return Seen(
        path, headers, body, "\n".join(system).strip(), "\n".join(first), prompts, tools, results, turns
    )


def _written(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _messages(step, body):
    """Like the next two, it returns the whole reply, and the same as a stream's events."""
    usage = {"input_tokens": step.fresh, "output_tokens": step.output}
    usage |= {"cache_read_input_tokens": step.cache_read, "cache_creation_input_tokens": step.cache_write}
    blocks = [({"type": "text", "text": step.text}, step.text)] if step.text else []
    for call in step.calls:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        blocks.append((block, _written(call)))
    head = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "model": body.get("model")}
    end = {"stop_reason": "tool_use" if step.calls else "end_turn", "stop_sequence": None}
    opening = head | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    for index, (block, text) in enumerate(blocks):
        is_text = block["type"] == "text"
        empty = block | ({"text": ""} if is_text else {"input": {}})
        kind, key = ("text_delta", "text") if is_text else ("input_json_delta", "partial_json")
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        for half in _halves(text):
            events.append({"type": "content_block_delta", "index": index, "delta": {"type": kind, key: half}})
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": end, "usage": {"output_tokens": step.output}})
    whole = head | end | {"content": [block for block, _ in blocks], "usage": usage}
    return whole, [*events, {"type": "message_stop"}]


def _openai_usage(step, input, output):
    prompt = step.fresh + step.cache_read + step.cache_write
    cache = {"cached_tokens": step.cache_read} | (
        {"cache_write_tokens": step.cache_write} if step.cache_write else {}
    )
    return {
        f"{input}_tokens": prompt,
        f"{input}_tokens_details": cache,
        f"{output}_tokens": step.output,
        f"{output}_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": prompt + step.output,
    }


def _responses(step, body):
    part = {"type": "output_text", "text": step.text, "annotations": []}
    message = {"type": "message", "role": "assistant", "content": [part]}
    items = [(message, {"content": []}, "output_text", step.text)] if step.text else []
    for call in step.calls:
        namespace, _, name = call.name.rpartition(".")
        is_custom = isinstance(call.arguments, str)
        kind, key = ("custom_tool_call", "input") if is_custom else ("function_call", "arguments")
        item = {"type": kind, "call_id": call.id, "name": name, key: _written(call)}
        item |= {"namespace": namespace} if namespace else {}
        items.append((item, {key: ""}, f"{kind}_{key}", _written(call)))
    head = {"id": f"resp_{next(_numbers)}", "object": "response", "created_at": 1, "model": body.get("model")}
    events = [{"type": "response.created", "response": head | {"status": "in_progress", "output": []}}]
    for index, (item, empty, kind, text) in enumerate(items):
        item |= {"id": f"item_{next(_numbers)}", "status": "completed"}
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
        if kind == "output_text":
            events.append({"type": "response.content_part.added", **place, "part": part | {"text": ""}})
        events += [{"type": f"response.{kind}.delta", **place, "delta": half} for half in _halves(text)]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    usage = _openai_usage(step, "input", "output")
    whole = head | {"status": "completed", "output": [item for item, *_ in items], "usage": usage}
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _chat(step, body):
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _written(call)}}
        for call in step.calls
    ]
    head = {"id": f"chatcmpl-{next(_numbers)}", "created": 1, "model": body.get("model")}
    finish, usage = "tool_calls" if calls else "stop", _openai_usage(step, "prompt", "completion")
    deltas = [{"role": "assistant"}, *({"content": half} for half in _halves(step.text) if half)]
    for index, call in enumerate(calls):
        start, rest = _halves(call["function"]["arguments"])
        opening = call | {"index": index, "function": call["function"] | {"arguments": start}}
        deltas += [
            {"tool_calls": [each]} for each in (opening, {"index": index, "function": {"arguments": rest}})
        ]
    events = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if (body.get("stream_options") or {}).get("include_usage"):
        events.append({"choices": [], "usage": usage})
    message = {"role": "assistant", "content": step.text or None} | ({"tool_calls": calls} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [head | {"object": "chat.completion.chunk"} | event for event in events]


_APIS = {"/messages": _messages, "/responses": _responses, "/chat/completions": _chat}


class MockModel(ThreadingHTTPServer):
    """Each request has a thread of its own, so a script may wait. It may return text in place of a Step."""

    request_queue_size = 256

    def __init__(self, script, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.url = script, f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        """The model calls."""
        self.others = []
        """All other requests, such as those that count tokens or list models."""
        self.faults = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.faults:
            raise AssertionError("the model's script failed") from self.faults[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client left, or the script cut the stream
            super().handle()

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(headers.get("content-length", 0)))
        content = gzip.decompress(content) if headers.get("content-encoding") == "gzip" else content
        seen, path = _view(self.path, headers, json.loads(content or "{}")), self.path.partition("?")[0]
        api = next((api for end, api in _APIS.items() if path.endswith(end)), None)
        if not (api and self.command == "POST"):
            self.server.others.append(seen)
            known = {"count_tokens": {"input_tokens": 100}, "models": {"data": [], "models": []}}
            answer = known.get(path.rpartition("/")[2])
            return self._send(answer or {}, Step(status=200 if answer else 404))
        self.server.requests.append(seen)
        step = self._step(seen)
        if step.status != 200:
            return self._send({"type": "error", "error": {"type": "api_error", "message": step.text}}, step)
        whole, events = api(step, seen.body)
        return self._stream(events, step) if seen.body.get("stream") else self._send(whole, step)

    do_GET = do_POST

    def _step(self, seen):
        try:
            step = self.server.script(seen)
        except Exception as fault:
            traceback.print_exc()
            self.server.faults.append(fault)
            return Step(f"the script failed: {fault!r}", status=400)
        return Step(step) if isinstance(step, str) else step

    def _start(self, step, headers):
        self.send_response(step.status)
        for name, value in {**headers, **step.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, body, step):
        content = json.dumps(body).encode()
        content = gzip.compress(content) if step.headers.get("Content-Encoding") == "gzip" else content
        self._start(step, {"Content-Type": "application/json", "Content-Length": str(len(content))})
        self.wfile.write(content)

    def _stream(self, events, step):
        self._start(step, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            step.before_event(event)
            name = f"event: {event['type']}\n" if "type" in event else ""
            self._chunk(f"{name}data: {json.dumps(event)}\n\n")
        if "type" not in events[0]:
            self._chunk("data: [DONE]\n\n")
        self._chunk("")

    def _chunk(self, text):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(text), text.encode()))

    def log_message(self, *_):
        """Says nothing, so that a test's output is its own."""


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("script", help="FILE.py[:FUNCTION]; the function is `script` by default")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--log", type=argparse.FileType("a"), help="gets each model call, as a line of JSON")
    options = parser.parse_args()
    sys.modules["mock_model"] = sys.modules["tests.agents.mock_model"] = sys.modules[__name__]
    file, _, name = options.script.partition(":")
    script, lock = runpy.run_path(file)[name or "script"], threading.Lock()

    def logged(seen):
        if options.log:
            with lock:
                print(json.dumps(vars(seen)), file=options.log, flush=True)
        return script(seen)

    server = MockModel(logged, options.port)
    print(server.url, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
