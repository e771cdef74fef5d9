"""Turns a request into the OpenAI-style JSON that litellm takes, and its answer into a reply."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from harness.models import markup
from harness.models.base import Finish, Media, Message, Prompt, Reply, Request, ToolCall, ToolOutput, Usage

Json = dict[str, Any]

MAX_DEPTH = 64
BYTES_PER_TOKEN = 4
TOKENS_PER_MEDIA = 1000
FORGOT = "forgot_thinking"
"""Marks a reply that was requested without the earlier thinking. Later requests must leave that out too."""

# Several providers refuse a turn with no text in it.
_BLANK = "(empty)"
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_AUDIO_FORMATS = {"mpeg": "mp3", "wave": "wav", "vnd.wave": "wav"}
# Reasoning that must be sent back: Anthropic's, that of OpenAI's Responses API, and OpenRouter's.
_SIGNED_FIELDS = ("thinking_blocks", "reasoning_items", "reasoning_details")
_CALL_FIELDS = ("provider_specific_fields", "extra_content")
# With this, litellm rebuilds a turn of the Responses API item by item, if nothing in the turn has changed.
_REPLAY = "openai_responses_replay"
# Finish reasons for a tool call that the server dropped. Any text beside it is not an answer.
_CALL_WAS_DROPPED = (
    *("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"),  # Gemini
    *("malformed_tool_use", "malformed_model_output"),  # Bedrock
    "schema_enforcement_failed",  # Anthropic
)


def to_wire(
    request: Request, *, mark_cache: bool, replay_reasoning: bool, forget_thinking: bool = False
) -> Json:
    system = [{"role": "system", "content": request.system_prompt}] if request.system_prompt.strip() else []
    turns = [_turn(message, replay_reasoning) for message in request.messages]
    for message, turn in zip(reversed(request.messages), reversed(turns), strict=True):
        if forget_thinking:
            turn.pop("thinking_blocks", None)
        forget_thinking |= isinstance(message, Reply) and FORGOT in message.provider_state
    if mark_cache:
        for turn in [*system, *(turns[index] for index in _cache_points(request.messages))]:
            _mark(turn)
    tools = [{"type": "function", "function": tool.model_dump()} for tool in request.tools]
    body: Json = encodable({"messages": system + turns} | ({"tools": tools} if tools else {}))
    return body


def read_reply(
    choice: Json, request: Request, reason: str = "", may_leave_markup: bool = True, parses: bool = False
) -> Reply:
    """Reads a reply, without usage or cost. `reason` is the provider's own finish reason.

    `parses` says that the server has been seen to parse calls, so that none is ever taken from the text.
    """
    choice = encodable(choice)
    message = (choice["message"].get("provider_specific_fields") or {}) | choice["message"]
    finish = _finish(choice.get("finish_reason"), message)
    results = [each.text for each in request.messages if isinstance(each, ToolOutput)]
    text = message.get("content") or message.get("refusal") or ""
    thinking, text = markup.split_thinking(text, results, lone_tag=may_leave_markup)
    written = message.get("tool_calls") or []
    if not written and reason in _CALL_WAS_DROPPED and text.strip():
        finish = "unparsed_call"
    elif not written and finish == "stop" and may_leave_markup:
        last = next((each for each in reversed(request.messages) if isinstance(each, Reply)), Reply())
        questioned = last.text if last.finish == "unparsed_call" else ""
        before, in_text = markup.split_calls(text, [tool.name for tool in request.tools], results, questioned)
        if in_text is None or (in_text and parses):
            finish = "unparsed_call"
        else:
            text, written = before, in_text
    calls = tuple(map(_read_call, written, _unique_ids(written, request)))
    if calls and finish == "length" and calls[-1].malformed is None:
        # Claude closes the JSON of a call that was cut, and what is left may well be valid.
        cut = calls[-1]
        calls = (*calls[:-1], ToolCall(id=cut.id, name=cut.name, malformed=json.dumps(cut.arguments)))
    return Reply(
        text=text,
        calls=calls,
        reasoning="\n\n".join(filter(None, [message.get("reasoning_content"), thinking])),
        finish=finish,
        provider_state=_state(message, {call.id: raw for call, raw in zip(calls, written, strict=True)}),
    )


def refusal_in(body: Json) -> str:
    """The words of a refusal in a response of OpenAI's Responses API, which litellm leaves out."""
    with suppress(TypeError, LookupError, AttributeError):
        parts = (part for item in body["output"] for part in item.get("content") or ())
        return str(encodable("".join(part["refusal"] for part in parts if part["type"] == "refusal")))
    return ""


def estimate_missing(usage: Usage, request: Request, reply: Reply) -> Usage:
    """Estimates any count of tokens that the provider did not report."""
    counts = {
        "input_tokens": usage.input_tokens or _count_request(request),
        "output_tokens": usage.output_tokens or _count(reply),
        "estimated": not usage.input_tokens or (not usage.output_tokens and _count(reply) > 0),
    }
    return usage.model_copy(update=counts)


def read_json(text: str) -> Any:
    """Parses a model's JSON. Raises ValueError unless the value can be recorded and sent on."""
    with suppress(RecursionError):
        if _is_recordable(value := json.loads(text), MAX_DEPTH):
            return encodable(value)
    raise ValueError(f"it is nested more than {MAX_DEPTH} deep, or has a number that is not finite")


def encodable(value: Any) -> Any:
    """Escapes lone surrogates, which UTF-8 cannot hold. They come from file names that are not UTF-8."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [encodable(item) for item in value]
    return value


def _turn(message: Message, replay_reasoning: bool) -> Json:
    text = message.text if message.text.strip() else _BLANK
    if isinstance(message, ToolOutput):
        return {"role": "tool", "tool_call_id": message.call_id, "content": text}
    if isinstance(message, Prompt):
        parts = [{"type": "text", "text": text}, *map(_media_part, message.media)]
        return {"role": "user", "content": parts if message.media else text}
    turn: Json = {"role": "assistant", "content": text, **message.provider_state.get("message", {})}
    if message.calls:
        states = message.provider_state.get("calls", {})
        turn["tool_calls"] = [_written_call(call, states.get(call.id, {})) for call in message.calls]
        turn["content"] = message.text if message.text.strip() else None
    if replay_reasoning and message.reasoning:
        turn["reasoning_content"] = message.reasoning
        if message.provider_state.get("named_reasoning"):
            turn["reasoning"] = message.reasoning
    return turn


def _written_call(call: ToolCall, state: Json) -> Json:
    # Providers check the names in the history too, and a model can make up any name.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "_"
    arguments = state.get("arguments") or json.dumps(call.arguments, ensure_ascii=False)
    function = {"name": name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function} | _only(state, *_CALL_FIELDS)


def _media_part(media: Media) -> Json:
    if media.modality == "audio":
        subtype = media.mime_type.partition("/")[2].removeprefix("x-")
        audio = {"data": media.base64, "format": _AUDIO_FORMATS.get(subtype, subtype)}
        return {"type": "input_audio", "input_audio": audio}
    kind = f"{media.modality}_url"
    return {"type": kind, kind: {"url": f"data:{media.mime_type};base64,{media.base64}"}}


def _cache_points(messages: Sequence[Message]) -> list[int]:
    """The last turns of this request and of the previous one, since Claude looks back only 20 blocks."""
    ends = [
        index
        for index, message in enumerate(messages)
        if not isinstance(message, Reply)
        and (index + 1 == len(messages) or isinstance(messages[index + 1], Reply))
    ]
    return ends[-2:]


def _mark(turn: Json) -> None:
    if turn["role"] == "tool":
        turn.update(_CACHE_MARK)
    elif isinstance(turn["content"], str):
        turn["content"] = [{"type": "text", "text": turn["content"], **_CACHE_MARK}]
    else:
        turn["content"][-1].update(_CACHE_MARK)


def _unique_ids(written: list[Json], request: Request) -> Iterator[str]:
    """Call ids that are unique in the session, since some servers number every reply's calls from 0."""
    taken = {call.id for message in request.messages if isinstance(message, Reply) for call in message.calls}
    for call in written:
        # litellm appends Gemini's thought signature to the id. It travels in the state instead.
        call_id = str(call.get("id") or "").partition("__thought__")[0]
        number = len(taken)
        while not call_id or call_id in taken:
            number += 1
            call_id = f"call{number:05}"  # nine letters and digits, as Mistral demands
        taken.add(call_id)
        yield call_id


def _read_call(written: Json, call_id: str) -> ToolCall:
    function = written.get("function") or {}
    name, given = str(function.get("name") or ""), function.get("arguments", "")
    raw = given if isinstance(given, str) else json.dumps(given)
    with suppress(ValueError):
        if isinstance(arguments := read_json(raw.strip() or "{}"), dict):
            return ToolCall(id=call_id, name=name, arguments=arguments)
    return ToolCall(id=call_id, name=name, malformed=raw)


def _is_recordable(value: Any, depth_left: int) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth_left > 0 and all(_is_recordable(item, depth_left - 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)


def _finish(reason: str | None, message: Json) -> Finish:
    if reason == "content_filter" or message.get("refusal"):
        return "refusal"
    return "length" if reason == "length" else "stop"


def _state(message: Json, calls: dict[str, Json]) -> Json:
    """A reply's `provider_state`: the fields to add to the turn and its calls when it is sent back."""
    for_message = _only(message, *_SIGNED_FIELDS)
    if specific := _only(message, "thought_signatures", "phase", _REPLAY):
        for_message["provider_specific_fields"] = specific
    for_calls = {id_: _only(call, *_CALL_FIELDS) for id_, call in calls.items()}
    if message.get(_REPLAY):
        for id_, call in calls.items():
            for_calls[id_] |= _only(call.get("function", {}), "arguments")
    # Some servers call the field `reasoning`, and read it back only under that name.
    named_reasoning = bool(message.get("reasoning"))
    state = {"message": for_message, "calls": _only(for_calls, *calls), "named_reasoning": named_reasoning}
    return _only(state, *state)


def _only(fields: Json, *names: str) -> Json:
    return {name: fields[name] for name in names if fields.get(name)}


def _count_request(request: Request) -> int:
    preamble = request.system_prompt + "".join(tool.model_dump_json() for tool in request.tools)
    return _tokens(preamble) + sum(map(_count, request.messages))


def _count(message: Message) -> int:
    if isinstance(message, Reply):
        calls = "".join(call.name + (call.malformed or json.dumps(call.arguments)) for call in message.calls)
        return _tokens(message.reasoning + message.text + calls)
    media = message.media if isinstance(message, Prompt) else ()
    return _tokens(message.text) + TOKENS_PER_MEDIA * len(media)


def _tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)
