"""Extracts thinking and tool calls from a reply's text, for servers that have no parser for the model."""

import json
import re
from collections.abc import Collection
from typing import Any

Json = dict[str, Any]

_CODE = re.compile(r"^[ \t]*(`{3,}+|~{3,}+).*?^[ \t]*\1|`[^`\n]+`", re.DOTALL | re.MULTILINE)
_THINK = re.compile(r"<(\w+:)?think>|\[THINK\]")
_END_TAG = r"(</(\w+:)?think>|\[/THINK\])"
# A sentence that mentions the tag has it between spaces, quotes or brackets.
_END_OF_THINKING = re.compile(rf"(?<![ \"'(]){_END_TAG}|{_END_TAG}(?![ \"'.,)])")

_CALL_MARKER = re.compile(
    r"<(\w+:)?tool_call>|<function=|<function_calls>|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|<\W?(tool.call|DSML)|<\|channel\|>commentary to="
)
_WRAPPER = re.compile(r"(\s|[,;]|</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)*")
_XML_CALL = re.compile(r"<function=([\w-]+)>(.*?)</function>", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<parameter=([\w-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_WHOLE_FENCE = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
_JSON_CALL = re.compile(
    r'[\[\s]*\{\s*(?:"type":\s*"function",\s*)?"name":\s*"([\w-]+)",\s*"(arguments|parameters)":'
)
_PYTHON_CALL = re.compile(r"\[?(\w+)\(\w+=.*\)\]?", re.DOTALL)
# JSON with no marker, after some prose.
_LAST_BLOCK = re.compile(r'\n((?:```\w*\n)?(\{\s*"(?:name|type)":.*\})(?:\n```)?)\Z', re.DOTALL)
# What comes before a quotation: ">", an indent, or a fence that is still open.
_LEADS_TO_QUOTATION = re.compile(r"^(>.*|[ \t]+)\Z|^(```|~~~)", re.MULTILINE)


def split_thinking(text: str, results: Collection[str] = (), lone_tag: bool = True) -> tuple[str, str]:
    """Splits text into thinking and the rest. `results` are past tool results, which an answer may quote.

    With `lone_tag` the opening tag may be absent, as many templates put it in the prompt.
    """
    if _CALL_MARKER.match(text.lstrip()) or _JSON_CALL.match(text):
        return "", text  # a tag here is part of an argument
    if opening := _THINK.match(text.lstrip()):
        text = text.lstrip()[opening.end() :]
    end = _END_OF_THINKING.search(_without_code(text))
    if opening:
        end = end or re.search(_END_TAG, text)
        if not end:
            return text.strip(), ""
    elif not (lone_tag and end) or _THINK.search(_without_code(text), 0, end.start()):
        return "", text
    else:
        line_before = text[: end.start()].rstrip().rpartition("\n")[2]
        if _is_quoted(f"{line_before}\n{end[0]}", results):
            return "", text
    return text[: end.start()].strip(), text[end.end() :].lstrip()


def split_calls(
    text: str, tools: Collection[str], results: Collection[str] = (), questioned: str = ""
) -> tuple[str, list[Json] | None]:
    """The text before the calls that end it, and those calls as a server would have sent them.

    The calls are None if the model must be asked again: they cannot be read, or they follow prose and so may
    be an example. `questioned` is the reply that it has just been asked about, and calling the same tools
    again confirms them. A call in a tool's result, in code or in the middle of an answer is only text.
    """
    before, calls = _last_calls(text, tools, results)
    if calls and before and _names(calls) != _names(_last_calls(questioned, tools, results)[1] or []):
        return text, None
    return before, calls


def _last_calls(text: str, tools: Collection[str], results: Collection[str]) -> tuple[str, list[Json] | None]:
    if (start := _start_of_calls(text, tools)) is None:
        return text, []
    before, rest = text[:start], _unfenced(text[start:])
    if _is_quoted(rest, results):
        return text, []
    if calls := _read_calls(rest):
        is_quotation = _LEADS_TO_QUOTATION.search(_without_code(before).lstrip())
        return (text, None) if is_quotation else (before.strip(), calls)
    starts_line = not before.rpartition("\n")[2].strip()
    is_attempt = (starts_line or rest.rstrip().endswith((">", "}"))) and any(name in rest for name in tools)
    return text, None if is_attempt else []


def _start_of_calls(text: str, tools: Collection[str]) -> int | None:
    whole = _unfenced(text)
    if (bare := _JSON_CALL.match(whole) or _PYTHON_CALL.fullmatch(whole.strip())) and bare[1] in tools:
        return 0
    if tools and (marker := _CALL_MARKER.search(_without_code(text))):
        return marker.start()
    if (last := _LAST_BLOCK.search(text.rstrip())) and (bare := _JSON_CALL.match(last[2])):
        return last.start(1) if bare[1] in tools and _read_calls(last[2]) else None
    return None


def _names(calls: list[Json]) -> set[str]:
    return {str(call["function"]["name"]) for call in calls}


def _unfenced(text: str) -> str:
    return fenced[1] if (fenced := _WHOLE_FENCE.fullmatch(text.strip())) else text


def _is_quoted(text: str, results: Collection[str]) -> bool:
    """Whether one result has every line of `text`. Read and Grep add numbers, so it goes by line."""
    lines = ["".join(line.split()) for line in text.splitlines()]
    return any(all(line in result for line in lines) for result in ("".join(r.split()) for r in results))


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
