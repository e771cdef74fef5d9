"""OpenAI's Responses API."""

from collections.abc import Iterator, Sequence
from typing import Any

from harness.models.base import Finish, Reply, ToolCall
from harness.models.usage import in_chat_format
from harness.models.wire import Json
from harness.run.agents.gateway.apis.base import Offer, objects, text_in, tool_call, tool_schema

_DECLARED_CALLS = ("function_call", "custom_tool_call")
_ENDS = ("response.completed", "response.incomplete", "response.failed")
_FINISH: dict[str, Finish] = {"max_output_tokens": "length", "content_filter": "refusal"}


class Responses:
    heartbeat: Json | None = {"type": "keepalive"}

    def offers(self, request: Json) -> Iterator[Offer]:
        """Items of the input can declare tools too."""
        for holder in (request, *objects(request.get("input"))):
            yield from _offers(holder.get("tools") or [], None)

    def prepare(self, request: Json) -> bool:
        """Drops the namespaces that have lost all their tools, since the API refuses an empty one."""
        is_changed = False
        for holder in (request, *objects(request.get("input"))):
            tools = holder.get("tools") or []
            if len(kept := [tool for tool in tools if tool.get("tools") != []]) < len(tools):
                holder["tools"], is_changed = kept, True
        return is_changed

    def calls(self, data: Json) -> Iterator[tuple[str, Json | None]]:
        inside = (each.get("output") for each in (data, *objects(data.get("response"))))
        for item in (item for each in (data.get("item"), *inside) for item in objects(each)):
            if name := _called(item):
                yield name, item if item["type"] in _DECLARED_CALLS else None

    def is_last(self, event: Json) -> bool:
        return event.get("type") in _ENDS

    def assemble(self, events: Sequence[Json]) -> Json:
        """Some servers leave the output out of the last event, so it is taken from the items' own."""
        response: Json = {}
        items: list[Json] = []
        unfinished: list[str] = []
        for event in events:
            kind = event.get("type", "")
            if kind in _ENDS:
                response = event.get("response") or {}
            elif kind == "response.output_item.done":
                items.append(event["item"])
                unfinished.clear()
            elif kind.endswith(".delta") and isinstance(event.get("delta"), str):
                unfinished.append(event["delta"])
        items = items or objects(response.get("output"))
        if unfinished and not response:
            items.append({"type": "message", "content": "".join(unfinished)})
        return response | {"output": items}

    def read(self, response: Json) -> Reply:
        items = objects(response.get("output"))
        said = [
            item.get("content")
            for item in items
            if item.get("role", "assistant") == "assistant" and item.get("type") == "message"
        ]
        refusal = "".join(text_in(objects(content), "refusal") for content in said)
        reason = (response.get("incomplete_details") or {}).get("reason", "")
        return Reply(
            text=refusal or "\n".join(map(text_in, said)),
            calls=tuple(_call(item, name) for item in items if (name := _called(item))),
            reasoning="\n".join(filter(None, (text_in(item.get("summary")) for item in items))),
            finish="refusal" if refusal else _FINISH.get(reason, "stop"),
        )

    def usage(self, response: Json) -> Json:
        return in_chat_format(response)

    def error(self, message: str) -> Json:
        error = {"code": "invalid_prompt", "message": message}
        return {"type": "response.failed", "response": {"status": "failed", "error": error}}


def _offers(tools: list[Any], namespace: str | None) -> Iterator[Offer]:
    for tool in tools:
        if (kind := tool["type"]) == "namespace":
            yield from _offers(tool["tools"], tool["name"])
        elif kind in ("function", "custom"):
            yield Offer(tool_schema(_full_name(namespace, tool["name"]), tool), False, tool, tools)
        else:
            is_clients = kind in ("local_shell", "apply_patch") or (
                kind == "tool_search" and tool.get("execution") == "client"
            )
            yield Offer(tool_schema(kind, tool), not is_clients, tool, tools)


def _full_name(namespace: str | None, name: str) -> str:
    return f"{namespace}.{name}" if namespace and namespace != "functions" else name


def _called(item: Json) -> str | None:
    """The name of the tool that an item calls, if it is a call."""
    kind: str = item.get("type", "")
    if kind in _DECLARED_CALLS:
        return _full_name(item.get("namespace"), item["name"])
    return kind.removesuffix("_call") if kind.endswith("_call") else None


def _call(item: Json, name: str) -> ToolCall:
    given = {"input": item["input"]} if "input" in item else item.get("arguments") or item.get("action")
    return tool_call(item.get("call_id") or item.get("id"), name, given)
