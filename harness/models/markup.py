"""Thinking and tool calls that a server left in a reply's text, because it has no parser for the model."""

import json
import re
from collections.abc import Collection
from typing import Any

Json = dict[str, Any]

_CODE = re.compile(r"^[ \t]*```.*?^[ \t]*```|`[^`\n]+`", re.DOTALL | re.MULTILINE)
_THINK = re.compile(r"<(\w+:)?think>|\[THINK\]")
_END_TAG = r"(</(\w+:)?think>|\[/THINK\])"
# A sentence that mentions the tag has it between spaces or quotes.
_END_OF_THINKING = re.compile(rf"(?<![ \"']){_END_TAG}|{_END_TAG}(?![ \"'.,])")

_CALL_MARKER = re.compile(
    r"<(\w+:)?tool_call>|<function=|<function_calls>|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|<\W?(tool.call|DSML)|<\|channel\|>commentary to="
)
_WRAPPER = re.compile(r"(\s|[,;]|</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)*")
_XML_CALL = re.compile(r"<function=([\w-]+)>(.*?)</function>", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<parameter=([\w-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_WHOLE_FENCE = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
_JSON_CALL = re.compile(r'[\[\s]*\{\s*"name":\s*"([\w-]+)",\s*"(arguments|parameters)":')


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking, and the rest. The opening tag may be absent, as many templates put it in the prompt."""
    if _CALL_MARKER.match(text.lstrip()) or _JSON_CALL.match(text):
        return "", text  # a tag here is part of an argument
    if opening := _THINK.match(text.lstrip()):
        text = text.lstrip()[opening.end() :]
    end = _END_OF_THINKING.search(_without_code(text))
    if opening:
        end = end or re.search(_END_TAG, text)
        if not end:
            return text.strip(), ""
    elif not end or _THINK.search(_without_code(text), 0, end.start()):
        return "", text
    return text[: end.start()].strip(), text[end.end() :].lstrip()


def split_calls(text: str, tools: Collection[str]) -> tuple[str, list[Json] | None]:
    """The text before the calls that end it, and those calls as a server would have sent them.

    The calls are None if the model tried to make one that cannot be read. A call that is only quoted, as
    code or in the middle of an answer, is text.
    """
    whole = fenced[1] if (fenced := _WHOLE_FENCE.fullmatch(text.strip())) else text
    if (bare := _JSON_CALL.match(whole)) and bare[1] in tools:
        calls = _read_calls(whole)
        return ("", calls) if calls else (text, None)
    marker = _CALL_MARKER.search(_without_code(text))
    if not marker or not tools:
        return text, []
    before, rest = text[: marker.start()], text[marker.start() :]
    if calls := _read_calls(rest):
        return before.strip(), calls
    starts_line = not before.rpartition("\n")[2].strip()
    is_attempt = (starts_line or rest.rstrip().endswith((">", "}"))) and any(name in rest for name in tools)
    return text, None if is_attempt else []


def _read_calls(text: str) -> list[Json]:
    """Reads JSON, as Hermes, Llama and Mistral write it, and Qwen's XML. Empty if there is anything else."""
    calls: list[Json] = []
    while text := _WRAPPER.sub("", text, count=1):
        if xml := _XML_CALL.match(text):
            if _XML_ARGUMENT.sub("", xml[2]).strip():
                return []
            found, end = {"name": xml[1], "arguments": dict(_XML_ARGUMENT.findall(xml[2]))}, xml.end()
        else:
            try:
                found, end = json.JSONDecoder(strict=False).raw_decode(text)
            except (ValueError, RecursionError):
                return []
        for call in found if isinstance(found, list) else [found]:
            if not isinstance(call, dict) or "name" not in call:
                return []
            arguments = call.get("arguments", call.get("parameters", {}))
            calls.append({"function": {"name": call["name"], "arguments": arguments}})
        text = text[end:]
    return calls


def _without_code(text: str) -> str:
    """Blanks out Markdown's code, and keeps every position."""
    return _CODE.sub(lambda code: "_" * len(code[0]), text)
