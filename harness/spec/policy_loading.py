"""Reads a policy file, and checks it against the trials that it is for."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from harness.base.errors import did_you_mean
from harness.base.yaml_file import Location, YamlFile
from harness.spec.policy import FORMAT, OLD_FORMATS, Policy
from harness.spec.policy_entries import entry_for, is_pattern
from sandbox.paths import ancestors

_NEW_KEYS = ("deny", "deny_write", "hosts", "roles", "granted_to")
_AMBIGUOUS = f"a file has this name. To allow it, write `format: 2`. For an exception, `format: {FORMAT}`"


def load(
    path: Path,
    tools: Collection[str] | None = None,
    files: Collection[str] | None = None,
    content: bytes | None = None,
) -> Policy:
    """Reads a policy file, and checks it against the trials' `tools` and `files` if those are given."""
    # A written policy names each file that lies beside a sensitive one, however many there are.
    file = YamlFile(path, keep_empty_keys=True, any_size=True, content=content)
    if isinstance(file.data, dict):
        _check_keys(file)
        if files is not None:
            _check_patterns(file, with_folders(files))
    policy = file.parse(Policy)
    # The other rules limit nothing, so they may name what the trials lack.
    for place, rule in policy.limits.items():
        for index, tool in enumerate(rule.tools or ()):
            if tools is not None and tool not in tools:
                file.fail([*place, "tools", index], f"there is no tool '{tool}'.{did_you_mean(tool, tools)}")
    return policy


def with_folders(files: Collection[str]) -> set[str]:
    return {".", *files, *(folder for file in files for folder in ancestors(file))}


def _rules(data: dict[str, Any]) -> Iterator[tuple[Location, dict[str, Any]]]:
    """Each rule as it was typed, with its place in the file."""
    for key, value in data.items():
        if isinstance(value, dict) and key in ("roles", "subagents", "granted_to"):
            yield from (((key, name), rule) for name, rule in value.items() if isinstance(rule, dict))
        elif isinstance(value, dict):
            yield (key,), value


def _needs_upgrade(file: YamlFile) -> str:
    return f"format {file.data['format']} has none. Write `format: {FORMAT}`"


def _check_keys(file: YamlFile) -> None:
    """Refuses a key that the file's format lacks, and an empty one, which could mean all or nothing."""
    for place, fields in (((), file.data), *_rules(file.data)):
        for key, value in fields.items():
            if key in _NEW_KEYS and file.data.get("format") in OLD_FORMATS:
                file.fail([*place, key], f"this is a newer key, and {_needs_upgrade(file)}")
            if value is None and key in ("tools", "read", "write", "hosts"):
                file.fail([*place, key], "write [] to allow nothing, or leave the key out to set no limit")
            if value is None and key in _NEW_KEYS:
                file.fail([*place, key], "this is empty. Fill it in, or leave the key out")


def _check_patterns(file: YamlFile, known: Collection[str]) -> None:
    """Refuses a pattern in an old format. With no format given, an entry that is a file's name stays one."""
    format = file.data.get("format")
    for place, fields in _rules(file.data):
        for key in ("read", "write", "names") if "granted" not in str(place[0]) else ():
            entries = fields[key] if isinstance(fields.get(key), list) else [fields.get(key)]
            for index, entry in enumerate(entries):
                if not isinstance(entry, str) or not is_pattern(entry.lstrip("/")):
                    continue
                if (name := re.sub(r"^(\.|/workspace)/|/$", "", entry)) not in known:
                    if format in OLD_FORMATS:
                        file.fail([*place, key, index], f"'{entry}' is a pattern, and {_needs_upgrade(file)}")
                elif format is None:
                    if index and entry.startswith("!"):  # or else making a file could widen a policy
                        file.fail([*place, key, index], _AMBIGUOUS)
                    entries[index], fields[key] = entry_for(name), entries
