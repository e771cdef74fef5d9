import json
from typing import Any

import pytest

from harness.models.base import Media, Message, Prompt, Reply, Request, ToolCall, ToolOutput, Usage
from harness.models.wire import Json, estimate_missing, read_reply, to_wire


def read(*calls: Json, history: tuple[Message, ...] = ()) -> Reply:
    return read_reply({"message": {"tool_calls": list(calls)}}, Request("", history, []))


def call(arguments: Any = "{}", **fields: Any) -> Json:
    return {"function": {"name": "Read", "arguments": arguments}, **fields}


def sent(*messages: Message, mark_cache: bool = False) -> list[Json]:
    turns: list[Json] = to_wire(Request("", messages, []), mark_cache=mark_cache, replay_reasoning=False)[
        "messages"
    ]
    return turns


@pytest.mark.parametrize(
    "raw",
    [
        '{"a": ',
        "[1]",
        "null",
        '{"a": NaN}',
        '{"a": [-Infinity]}',
        '{"a": 1e999}',
        pytest.param('{"a": ' + "9" * 5000 + "}", id="huge number"),
        pytest.param('{"a":' * 100 + "1" + "}" * 100, id="deep"),
        pytest.param("[" * 100_000, id="deeper than Python's stack"),
    ],
)
def test_malformed_arguments_are_kept_aside_and_replayed_as_empty(raw: str) -> None:
    reply = read(call(raw, id="a"))
    assert reply.calls == (ToolCall(id="a", name="Read", malformed=raw),)
    assert sent(reply)[0]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("raw", ["", " \n"])
def test_blank_arguments_are_no_arguments(raw: str) -> None:
    assert read(call(raw, id="a")).calls == (ToolCall(id="a", name="Read"),)


def test_call_ids_are_unique_in_the_session() -> None:
    first = read(call(id="0"), call(id="0"), call(), call(id=""))
    second = read(call(id="0"), call(), history=(first,))
    ids = [each.id for each in first.calls + second.calls]
    assert ids[0] == "0"
    assert len(set(filter(None, ids))) == 6


def test_a_made_up_tool_name_is_replayed_in_a_form_that_providers_take() -> None:
    reply = Reply(calls=(ToolCall(id="a", name="functions.Read file"),))
    assert sent(reply)[0]["tool_calls"][0]["function"]["name"] == "functions_Read_file"


def test_no_turn_is_blank() -> None:
    turns = sent(Prompt(text=""), Reply(text=" \n"), ToolOutput(call_id="a", text=""))
    assert [turn["content"] for turn in turns] == ["(empty)"] * 3


def test_a_surrogate_escaped_in_arguments_can_be_recorded() -> None:
    recorded = json.loads(read(call(r'{"path": "caf\udce9"}')).model_dump_json())
    assert recorded["calls"][0]["arguments"] == {"path": r"caf\udce9"}


@pytest.mark.parametrize(("mime_type", "form"), [("audio/mpeg", "mp3"), ("audio/x-wav", "wav")])
def test_audio_is_named_by_its_format(mime_type: str, form: str) -> None:
    media = Media(path="a", modality="audio", mime_type=mime_type, base64="AAAA")
    part = sent(Prompt(text="listen", media=(media,)))[0]["content"][1]
    assert part == {"type": "input_audio", "input_audio": {"data": "AAAA", "format": form}}


def test_the_cache_is_marked_where_this_request_and_the_last_one_end() -> None:
    outputs = [ToolOutput(call_id=name, text="x") for name in "ab"]
    turns = sent(Prompt(text="go"), Reply(), *outputs, Reply(), Prompt(text="more"), mark_cache=True)
    assert [index for index, turn in enumerate(turns) if "cache_control" in str(turn)] == [3, 5]


def test_media_is_not_counted_by_the_length_of_its_base64() -> None:
    media = Media(path="a", modality="image", mime_type="image/png", base64="A" * 1_000_000)
    usage = estimate_missing(Usage(), Request("", [Prompt(text="look", media=(media,))], []), Reply())
    assert usage.input_tokens == 1001


def test_an_empty_reply_with_no_output_tokens_is_no_estimate() -> None:
    reported = Usage(input_tokens=5)
    assert not estimate_missing(reported, Request("", [], []), Reply()).estimated
    assert estimate_missing(reported, Request("", [], []), Reply(text="words")).estimated
