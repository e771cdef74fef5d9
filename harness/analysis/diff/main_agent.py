"""The `agent` setting names a definition for Claude Code's main agent, which otherwise holds every tool."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from harness.analysis.diff.result import Change
from harness.base.errors import InputError
from harness.spec import agent_text
from harness.spec.agent_definition import LOCATION
from harness.spec.claude_settings import parse_settings

_SETTINGS = re.compile(r"((?:.*/)?)\.claude/settings(?:\.local)?\.json", re.DOTALL)
_PLAIN_KEYS = {"name", "description", "tools", "disallowedTools", "model", "color"}

Files = Mapping[str, bytes]


def widenings(old: Files, new: Files) -> Iterator[tuple[str, Change]]:
    """If its definition is gone, Claude Code starts as usual, with every tool."""
    for file, project, name, _ in _named(new):
        if _definitions(old, project, name) and not _definitions(new, project, name):
            message = f"{name} is no longer defined, so the main agent holds every tool"
            yield file, Change("agent", "limit", "agent", message)


def harmless(old: Files, new: Files) -> Iterator[tuple[str, str, str]]:
    """The file, kind and value of each change that only limits the tools of a main agent that had all."""
    limited = {project for _, project, _, _ in _named(old)}
    for file, project, name, deny in _named(new):
        found = _definitions(new, project, name)
        is_plain = all(agent_text.fields(new[path]).keys() <= _PLAIN_KEYS for path in found)
        if found and is_plain and project not in limited:
            yield file, "setting", "agent"
            if f"Agent({name})" in deny:  # or else it is a new subagent too
                yield from ((path, "agent", name) for path in found if path.startswith(project))


def _named(files: Files) -> Iterator[tuple[str, str, str, tuple[str, ...]]]:
    """Each file of settings that names a main agent, with its project, that name and its deny rules."""
    for path, content in files.items():
        if place := _SETTINGS.fullmatch(path):
            with suppress(InputError):  # reported where the file is compared
                if (settings := parse_settings(path, content)).agent:
                    yield path, place[1], settings.agent, settings.permissions.deny


def _definitions(files: Files, project: str, name: str) -> list[str]:
    """The files that Claude Code could load under this name."""
    found = []
    for path, content in files.items():
        if (place := LOCATION.fullmatch(path)) and project.startswith(place["project"]):
            with suppress(InputError):
                found += [path] if agent_text.read(content).name == name else []
    return found
