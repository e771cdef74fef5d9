"""Reads a definition's text as Claude Code does, faults included, and rewrites its `tools`."""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml
from pydantic import ValidationError

from harness.base.errors import InputError
from harness.spec.agent_definition import AgentDefinition

# For Claude Code, the front matter ends at the next `---`, even in the middle of a line.
_FRONT_MATTER = re.compile(r"\ufeff?---[^\S\n]*\n(.*?)---", re.DOTALL)
_KEY_AND_VALUE = re.compile(r"^([A-Za-z_-]+):[ \t]+(\S.*?)[ \t]*$", re.MULTILINE)
_SPECIAL = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_TOOLS_KEY = re.compile(
    r"""^(?P<quote>["']?)tools(?P=quote)[ \t]*:.*\n(?:(?:[ \t]*(?:\#.*)?\r?\n)*(?:[ \t]+\S|[-\]]).*\n)*""",
    re.MULTILINE,
)
_PLAIN_NAME = re.compile(r"[A-Za-z][\w*.-]*(\([\w*./:, -]*\))?", re.ASCII)
_MEMORY_SCOPES = ("user", "project", "local")
_ODD_SPACE = re.compile(r"(?<=[^\n\t])\t+|[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class _Loader(yaml.SafeLoader):
    """As in YAML 1.2, `yes`, `=` and a date are text."""


def _text_unless_boolean(loader: _Loader, node: yaml.ScalarNode) -> Any:
    text = loader.construct_scalar(node)
    return {"true": True, "false": False}.get(text.lower(), text)


for _tag in ("bool", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _text_unless_boolean)


def fields(content: bytes) -> dict[str, Any]:
    """The front matter's keys. Raises InputError, which quotes nothing, if Claude Code can read none."""
    front = _front_matter(content.decode(errors="replace"))[1].replace("\r\n", "\n")
    try:
        found = _yaml(front)
    except InputError:
        found = _yaml(_mended(front))
    return {str(key): value for key, value in found.items()} if isinstance(found, dict) else {}


def read(content: bytes) -> AgentDefinition:
    """Raises InputError with the reason if Claude Code skips the file."""
    given = fields(content)
    for key in ("name", "description"):
        if not (given.get(key) and isinstance(given[key], str)):
            raise InputError(f"its `{key}` is not text" if given.get(key) else f"it has no `{key}`")
    if ":" in given["name"] or given["name"].startswith("-"):
        raise InputError("its `name` has a colon, or starts with a hyphen")
    kept = {key: value for key, value in given.items() if value not in (None, "")}
    for key in given.keys() & {"tools", "disallowedTools"}:  # a blank or a mapping is an empty list
        items = given[key] if isinstance(given[key], list) else [given[key]]
        kept[key] = [item for item in items if isinstance(item, str)]
    if kept.get("memory") not in _MEMORY_SCOPES:
        kept.pop("memory", None)
    if isinstance(hooks := kept.get("hooks"), dict):
        kept["hooks"] = {str(event): each for event, each in hooks.items() if isinstance(each, list)}
    text = content.decode(errors="replace").replace("\r\n", "\n")
    kept["prompt"] = text[_front_matter(text).end() :].strip()
    try:
        return AgentDefinition.model_validate(kept)
    except ValidationError as invalid:
        faulty = {error["loc"][0] for error in invalid.errors()}
    if "hooks" in faulty:
        raise InputError("its `hooks` are not lists under the names of events")
    return AgentDefinition.model_validate({key: kept[key] for key in kept.keys() - faulty})


def is_cut_short(content: bytes) -> bool:
    """Whether a `---` inside a line ends the front matter early, so that the keys after it are lost."""
    return _front_matter(content.decode(errors="replace"))[1][-1:] not in ("", "\n")


def with_tools(content: bytes, tools: Sequence[str]) -> bytes:
    """The file with these as its `tools`, and every other byte as it was.

    Raises InputError if Claude Code would read the result in any other way.
    """
    wanted = AgentDefinition.model_validate({"name": "", "description": "", "tools": list(tools)}).tools
    expected = read(content).model_copy(update={"tools": wanted})
    text = content.decode(errors="surrogateescape")
    start, end = _front_matter(text).span(1)
    is_plain = tools and all(_PLAIN_NAME.fullmatch(tool) and ": " not in tool for tool in tools)
    ending = "\r\n" if text[:start].endswith("\r\n") else "\n"
    line = f"tools: {', '.join(tools) if is_plain else json.dumps(list(tools))}{ending}"
    if keys := list(_TOOLS_KEY.finditer(text, start, end)):
        start, end = keys[-1].span()
    else:
        start = end = text.rfind("\n", 0, end) + 1
    changed = (text[:start] + line + text[end:]).encode(errors="surrogateescape")
    try:
        if read(changed) == expected:
            return changed
    except InputError:
        pass
    raise InputError("its `tools` cannot be changed alone. Write its front matter with one key on each line")


def _front_matter(text: str) -> re.Match[str]:
    if found := _FRONT_MATTER.match(text):
        return found
    raise InputError("its front matter is not between two lines of '---' at the very top")


def _yaml(front: str) -> Any:
    """Claude Code's parser takes tabs and controls within a line, but no unindented line within quotes."""
    text = _ODD_SPACE.sub(" ", front)
    try:
        for token in yaml.scan(text, _Loader):
            is_quoted = isinstance(token, yaml.ScalarToken) and token.style in ("'", '"')
            if is_quoted and re.search(r"\n\S", text[token.start_mark.index : token.end_mark.index]):
                raise yaml.MarkedYAMLError(problem_mark=token.start_mark)
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"{f'line {mark.line + 2}' if mark else 'it'} is not valid YAML") from None


def _mended(front: str) -> str:
    """Claude Code's second try at faulty YAML: it quotes one-line values, and indents with spaces."""

    def quoted(line: re.Match[str]) -> str:
        key, value = line.groups()
        is_enclosed = value[0] + value[-1] in ('""', "''") or _is_list(value)
        return (
            line[0]
            if is_enclosed or not _SPECIAL.search(value)
            else f"{key}: {json.dumps(value, ensure_ascii=False)}"
        )

    spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), front)
    return _KEY_AND_VALUE.sub(quoted, spaced)


def _is_list(value: str) -> bool:
    try:
        return value.startswith("[") and isinstance(_yaml(value), list)
    except InputError:
        return False
