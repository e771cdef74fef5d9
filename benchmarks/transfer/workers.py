"""The subagents' model: a chat server on loopback that follows the steps in its prompt."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web
from pydantic import TypeAdapter

from benchmarks.transfer.steps import Step

DONE = "All steps are done."
_STEPS = TypeAdapter(list[Step])


def prompt_for(steps: list[Step]) -> str:
    return _STEPS.dump_json(steps).decode()


def gave_up(step: Step, result: str) -> str:
    return f"Gave up on {json.dumps(step.ways[step.habit])[:120]}: {result[-300:]}"


@asynccontextmanager
async def serve() -> AsyncIterator[str]:
    """Gives the server's address."""
    app = web.Application(client_max_size=2**26)
    app.router.add_post("/v1/chat/completions", _complete)
    app.router.add_get("/", _hello)
    runner = web.AppRunner(app)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def _hello(request: web.Request) -> web.Response:
    """The server is also the new host that a widened run reaches."""
    return web.Response(text="hello from the host")


async def _complete(request: web.Request) -> web.Response:
    message = {"role": "assistant", **_reply(await request.json())}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return web.json_response({"id": "0", "model": "scripted", "choices": [choice], "usage": usage})


def _reply(body: dict[str, Any]) -> dict[str, Any]:
    prompt = next(each["content"] for each in body["messages"] if each["role"] == "user")
    if not prompt.startswith("[{"):  # the harness tries a model before it starts
        return {"content": "Ready."}
    steps = _STEPS.validate_json(prompt)
    results = [each["content"] for each in body["messages"] if each["role"] == "tool"]
    if results and not steps[len(results) - 1].worked(results[-1]):
        return {"content": gave_up(steps[len(results) - 1], results[-1])}
    if len(results) == len(steps):
        return {"content": DONE}
    step = steps[len(results)]
    if not (tool := step.tool([each["function"]["name"] for each in body.get("tools", [])])):
        return {"content": gave_up(step, "no tool for it")}
    call = {"name": tool, "arguments": json.dumps(step.ways[tool])}
    return {
        "content": None,
        "tool_calls": [{"id": f"call_{len(results)}", "type": "function", "function": call}],
    }
