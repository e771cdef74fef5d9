"""Reads the user's and the project's definitions of subagents, which Codex calls roles."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.errors import InputError
from harness.run.agents.codex import toml
from harness.run.agents.codex.installation import users_home
from harness.run.agents.codex.limits import Limits
from harness.run.agents.codex.toml import Table
from sandbox import tree

FOLDER = ".codex"
MODEL_KEYS = (
    *("model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity", "personality"),
    *("model_context_window", "model_auto_compact_token_limit", "service_tier"),
)
"""The settings that are taken from a project or a role. None runs a program or reads a file."""


@dataclass(frozen=True)
class Role:
    name: str
    description: str = ""
    instructions: str = ""
    settings: Table = field(default_factory=dict)
    is_read_only: bool = False


def read_roles(
    user: Table, own: Table, project: Path | None, text_of: Callable[[str], str]
) -> dict[str, Role]:
    """`own` is the project's config.toml, and `text_of` reads its files. Its roles replace the user's."""
    users_files = map(str, sorted((users_home() / "agents").rglob("*.toml")))
    own_files = _files_of(project) if project else []
    definitions = (
        *_definitions(user, users_files, str(users_home()), lambda path: toml.users_text(Path(path))),
        *_definitions(own, own_files, FOLDER, text_of),
    )
    profiles = toml.table(user, "permissions") | toml.table(own, "permissions")
    roles: dict[str, Role] = {}
    for name, fields in definitions:
        was_read_only = name in roles and roles[name].is_read_only  # a repository cannot lift that
        roles[name] = Role(
            name,
            str(fields.get("description", "")),
            str(fields.get("developer_instructions", "")),
            toml.pick(fields, (*MODEL_KEYS, "nickname_candidates")),
            _is_read_only(name, Limits.of(fields, project, profiles)) or was_read_only,
        )
    return roles


def _files_of(project: Path) -> list[str]:
    if not (folder := tree.destination_of(project, f"{FOLDER}/agents")):
        raise InputError(
            f"{FOLDER}/agents leads out of the project, so the harness will not read it for Codex."
        )
    return sorted(path for path, _ in tree.files_and_links(project, [folder]) if path.endswith(".toml"))


def _is_read_only(name: str, limits: Limits) -> bool:
    if limits.deny or (limits.deny_write and not limits.is_read_only):
        raise InputError(
            f"The subagent '{name}' has a permission profile with paths, which cannot be carried over. "
            f"Move them to a policy, under `subagents: {name}:`."
        )
    return limits.is_read_only


def _definitions(
    config: Table, files: Iterable[str], folder: str, text_of: Callable[[str], str]
) -> Iterator[tuple[str, Table]]:
    """Those that `[agents.NAME]` declares, and then the other files."""

    def read(path: str) -> Table:
        if not (text := text_of(path)):
            raise InputError(f"{path}: this subagent's definition is empty, missing or kept from agents.")
        return toml.parse(text, path)

    declared = set()
    for name, entry in toml.table(config, "agents").items():
        if isinstance(entry, dict):
            fields = dict(entry)
            if "config_file" in entry:
                declared.add(path := posixpath.normpath(posixpath.join(folder, str(entry["config_file"]))))
                fields |= read(path)
            yield str(fields.get("name", name)).strip(), fields
    for path in (each for each in files if each not in declared):
        fields = read(path)
        if not (name := str(fields.get("name", "")).strip()):
            raise InputError(f"{path}: a subagent's definition needs a `name`.")
        yield name, fields
