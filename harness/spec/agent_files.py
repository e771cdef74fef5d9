"""Finds the definitions of subagents that Claude Code would load for a project."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from harness.base.errors import InputError
from harness.spec import agent_text
from harness.spec.agent_definition import AgentDefinition

AGENTS_FOLDER = Path(".claude/agents")
_MAX_BYTES = 1 << 20

Scope = Literal["project", "user"]


@dataclass(frozen=True)
class DefinitionFile:
    path: Path
    scope: Scope
    content: bytes
    agent: AgentDefinition


@dataclass
class Definitions:
    by_name: dict[str, DefinitionFile] = field(default_factory=dict)
    """Those in force."""
    hidden: list[DefinitionFile] = field(default_factory=list)
    """Those that lose to another of the same name."""
    skipped: dict[Path, str] = field(default_factory=dict)
    """The files that were meant as definitions and that Claude Code skips, each with the reason."""
    unread: dict[Path, str] = field(default_factory=dict)
    """The files and folders that we did not read, though Claude Code may, each with the reason."""


def user_folder() -> Path:
    """Where Claude Code keeps the user's own settings, `agents` and `projects`."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def load_definitions(project: Path | None, user: Path | None = None) -> Definitions:
    """Reads `project/.claude/agents` and `user/agents`. The project's hide the user's of the same name.

    A link that leads out of the project is not followed. The user's own links are.
    """
    found = Definitions()
    if user:
        _add(found, user / "agents", "user", None)
    if project:
        _add(found, project / AGENTS_FOLDER, "project", project.resolve())
    return found


def _add(found: Definitions, folder: Path, scope: Scope, within: Path | None) -> None:
    for path in _markdown_files(folder, within, found.unread, set()):
        try:
            with path.open("rb") as file:
                content = file.read(_MAX_BYTES + 1)
            if len(content) > _MAX_BYTES:
                found.unread[path] = "it is larger than 1 MB"
                continue
            agent = agent_text.read(content)
        except OSError as error:
            found.unread[path] = str(error.strerror).lower()
        except InputError as fault:
            if _is_meant_as_definition(content):
                found.skipped[path] = str(fault)
        else:
            if earlier := found.by_name.get(agent.name):
                found.hidden.append(earlier)
            found.by_name[agent.name] = DefinitionFile(path, scope, content, agent)


def _is_meant_as_definition(content: bytes) -> bool:
    """Notes such as a README may lie among the definitions."""
    lines = content.decode("utf-8-sig", "replace").replace("\0", "").splitlines()
    return any(line.startswith(("name:", "description:", "tools:")) for line in lines[:12])


def _markdown_files(
    path: Path, within: Path | None, unread: dict[Path, str], seen: set[Path]
) -> Iterator[Path]:
    real = Path(os.path.realpath(path))
    try:
        if within and not real.is_relative_to(within):
            unread[path] = "it is a link that leads out of the project"
        elif real.is_dir() and real not in seen:
            seen.add(real)
            for child in sorted(path.iterdir()):
                yield from _markdown_files(child, within, unread, seen)
        elif path.suffix == ".md" and real.is_file():
            yield path
    except OSError as error:
        unread[path] = str(error.strerror).lower()
