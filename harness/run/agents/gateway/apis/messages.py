"""Anthropic's Messages API."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

from harness.models.base import Finish, Reply
from harness.models.library import litellm
from harness.models.wire import Json
from harness.run.agents.gateway.apis.base import Offer, objects, text_in, tool_call, tool_schema

_RUN_BY_CLIENT = ("custom", "bash_", "text_editor_", "computer_", "memory_")
_FINISH: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class Messages:
    heartbeat: Json | None = {"type": "ping"}

    def offers(self, request: Json) -> Iterator[Offer]:
        """A block of a message can declare a tool too."""
        for tool in (tools := request.get("tools") or []):
            yield _offer(tool, tool, tools)
        for content in (message.get("content") for message in objects(request.get("messages"))):
            for block in objects(content):
                if block.get("type") == "tool_addition" and "definition" in block["tool"]:
                    yield _offer(block["tool"]["definition"], block, content)

    def prepare(self, request: Json) -> bool:
        return False

    def calls(self, data: Json) -> Iterator[tuple[str, Json | None]]:
        inside = (each.get("content") for each in (data, *objects(data.get("message"))))
        for block in (block for each in (data.get("content_block"), *inside) for block in objects(each)):
            if block["type"].endswith("tool_use"):
                yield block["name"], block if block["type"] == "tool_use" else None

    def is_last(self, event: Json) -> bool:
        return event.get("type") in ("message_delta", "message_stop")

    def assemble(self, events: Sequence[Json]) -> Json:
        response: Json = {"usage": {}}
        blocks: list[Json] = []
        by_index: dict[int, Json] = {}
        for event in events:
            match event.get("type"):
                case "message_start":
                    blocks += objects(event["message"].get("content"))
                    # The count of output here is only a placeholder.
                    response["usage"] |= (event["message"].get("usage") or {}) | {"output_tokens": 0}
                case "content_block_start":
                    blocks.append(dict(event["content_block"]))
                    by_index[event["index"]] = blocks[-1]
                case "content_block_delta":
                    block = by_index[event["index"]]
                    for key in {"text", "thinking", "partial_json"} & event["delta"].keys():
                        block[key] = block.get(key, "") + event["delta"][key]
                case "message_delta":
                    response["stop_reason"] = event["delta"].get("stop_reason")
                    response["usage"] |= {name: n for name, n in (event.get("usage") or {}).items() if n}
        return response | {"content": blocks}

    def read(self, response: Json) -> Reply:
        blocks = objects(response.get("content"))
        calls = (
            tool_call(block.get("id"), block["name"], block.get("partial_json") or block.get("input"))
            for block in blocks
            if block["type"].endswith("tool_use")
        )
        finish = _FINISH.get(response.get("stop_reason") or "", "stop")
        thinking = text_in(blocks, "thinking")
        return Reply(text=text_in(blocks), calls=tuple(calls), reasoning=thinking, finish=finish)

    def usage(self, response: Json) -> Json:
        """`input_tokens` leaves the cache out, and a write to the cache is priced by how long it lasts."""
        litellm()
        config = import_module("litellm.llms.anthropic.chat.transformation").AnthropicConfig()
        given = response.get("usage") or {}
        usage: Json = config.calculate_usage(given, None).model_dump(exclude_none=True)
        return usage | {name: given[name] for name in ("cost", "is_byok", "cost_details") if name in given}

    def error(self, message: str) -> Json:
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def _offer(tool: Json, declaration: Json, siblings: Any) -> Offer:
    kind = tool.get("type") or "custom"
    schema = tool_schema(tool.get("name") or kind, tool)
    return Offer(schema, not kind.startswith(_RUN_BY_CLIENT), declaration, siblings)
