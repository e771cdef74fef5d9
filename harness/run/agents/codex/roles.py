"""Reads the user's and the project's definitions of subagents, which Codex calls roles."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.errors import InputError
from harness.run.agents.codex import toml
from harness.run.agents.codex.installation import users_home
from harness.run.agents.codex.limits import Limits
from harness.run.agents.codex.project import FOLDER, Project
from harness.run.agents.codex.toml import Table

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


def read_roles(user: Table, project: Project) -> dict[str, Role]:
    """The project's roles replace the user's."""
    own, home = project.config(), users_home()
    users_files = map(str, sorted((home / "agents").rglob("*.toml")))
    users = _definitions(user, users_files, str(home), lambda path: toml.users_text(Path(path)))
    projects = _definitions(own, project.files("agents", ".toml"), FOLDER, project.text)
    roles: dict[str, Role] = {}
    # A repository cannot lift a limit of the user's, by a role or a profile of the same name.
    for definitions, config, other in ((users, user, own), (projects, own, user)):
        profiles = toml.table(other, "permissions") | toml.table(config, "permissions")
        for name, fields in definitions:
            was_read_only = name in roles and roles[name].is_read_only
            roles[name] = Role(
                name,
                str(fields.get("description", "")),
                str(fields.get("developer_instructions", "")),
                toml.pick(fields, (*MODEL_KEYS, "nickname_candidates")),
                _is_read_only(name, Limits.of(fields, project.root, profiles)) or was_read_only,
            )
    return roles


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
            raise InputError(f"{path}: this subagent's definition is empty or missing.")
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
