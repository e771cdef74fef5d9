"""OpenAI's Chat Completions API, which most other servers speak too."""

from collections.abc import Iterator, Sequence

from harness.models.base import Finish, Reply
from harness.models.usage import in_chat_format
from harness.models.wire import Json
from harness.run.agents.gateway.apis.base import Offer, objects, text_in, tool_call, tool_schema

_FINISH: dict[str, Finish] = {"length": "length", "content_filter": "refusal"}
_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")


class Chat:
    heartbeat: Json | None = None

    def offers(self, request: Json) -> Iterator[Offer]:
        for tool in (tools := request.get("tools") or []):
            if (kind := tool.get("type", "function")) in ("function", "custom"):
                yield Offer(tool_schema(tool[kind]["name"], tool[kind]), False, tool, tools)
            else:
                yield Offer(tool_schema(kind, {}), True, tool, tools)
        for function in (functions := request.get("functions") or []):
            yield Offer(tool_schema(function["name"], function), False, function, functions)

    def prepare(self, request: Json) -> bool:
        """A stream reports its usage only when it is asked to."""
        options = request.get("stream_options") or {}
        if not request.get("stream") or options.get("include_usage") is True:
            return False
        request["stream_options"] = options | {"include_usage": True}
        return True

    def calls(self, data: Json) -> Iterator[tuple[str, Json | None]]:
        for message in _messages(data):
            for _, function in _calls(message):
                if function.get("name"):
                    yield function["name"], function

    def is_last(self, event: Json) -> bool:
        return any(choice.get("finish_reason") for choice in objects(event.get("choices")))

    def assemble(self, events: Sequence[Json]) -> Json:
        message: Json = {}
        calls: dict[object, Json] = {}
        finish = usage = None
        for event in events:
            usage = event.get("usage") or usage
            for choice in objects(event.get("choices")):
                finish, delta = choice.get("finish_reason") or finish, choice.get("delta") or {}
                message |= {key: message.get(key, "") + text_in(delta.get(key)) for key in _TEXTS}
                for call, function in _calls(delta):
                    place = choice.get("index"), call.get("index", call.get("id"))
                    whole = calls.setdefault(place, {"id": call.get("id"), "function": {}})["function"]
                    whole["name"] = function.get("name") or whole.get("name", "")
                    whole["arguments"] = whole.get("arguments", "") + (function.get("arguments") or "")
        message["tool_calls"] = list(calls.values())
        return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}

    def read(self, response: Json) -> Reply:
        choice = next(iter(objects(response.get("choices"))), {})
        message = choice.get("message") or {}
        content, refusal, *reasoning = (text_in(message.get(key)) for key in _TEXTS)
        calls = (
            tool_call(call.get("id"), function.get("name") or "", function.get("arguments"))
            for each in _messages(response)
            for call, function in _calls(each)
        )
        finish = "refusal" if refusal else _FINISH.get(choice.get("finish_reason") or "", "stop")
        thinking = next(filter(None, reasoning), "")
        return Reply(text=content or refusal, calls=tuple(calls), reasoning=thinking, finish=finish)

    def usage(self, response: Json) -> Json:
        return in_chat_format(response)

    def error(self, message: str) -> Json:
        return {"error": {"type": "invalid_request_error", "message": message}}


def _messages(data: Json) -> list[Json]:
    choices = objects(data.get("choices"))
    return objects([choice.get(key) for choice in choices for key in ("delta", "message")])


def _calls(message: Json) -> Iterator[tuple[Json, Json]]:
    """Each call, and the part of it that has the name and the arguments."""
    for call in objects(message.get("tool_calls")):
        yield call, call.get("function") or call.get("custom") or {}
    for function in objects(message.get("function_call")):
        yield {}, function
