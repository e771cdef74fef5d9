"""Reads a policy file, and checks it against the trials that it is for."""

from collections.abc import Collection
from pathlib import Path
from posixpath import basename

from harness.base.errors import did_you_mean
from harness.base.yaml_file import YamlFile
from harness.spec.policy import Policy
from harness.spec.rule import Rule
from sandbox.paths import ancestors, parent, within

_MAX_WARNINGS = 10


def load(path: Path, tools: Collection[str] | None = None, files: Collection[str] | None = None) -> Policy:
    """Reads a policy file, and checks it against the trials' `tools` and `files` if those are given."""
    # A written policy names each file that lies beside a sensitive one, however many there are.
    file = YamlFile(path, keep_empty_keys=True, any_size=True)
    policy = file.parse(Policy)
    rules = {(key,): rule for key, rule in policy if isinstance(rule, Rule)}
    of_subagents = {("subagents", name): rule for name, rule in policy.subagents.items()}
    for location, rule in (*rules.items(), *of_subagents.items()):
        for key in (key for key, value in rule if value is None and key in rule.model_fields_set):
            file.fail([*location, key], "write [] to allow nothing, or leave the key out to set no limit")
        # These limit nothing, so they may name what the trials lack.
        if location[0] in ("granted", "manager_granted"):
            continue
        for index, tool in enumerate(rule.tools or ()):
            if tools is not None and tool not in tools:
                file.fail(
                    [*location, "tools", index], f"there is no tool '{tool}'.{did_you_mean(tool, tools)}"
                )
    return policy


def path_warnings(policy: Policy, files: Collection[str], writable: Collection[str]) -> list[str]:
    """Warns of paths that may be mistyped. They are not errors, as a policy may serve other scenarios."""
    rules = policy.manager or Rule(), policy.ceiling, *policy.subagents.values()
    named = {path for rule in rules for path in (*(rule.read or ()), *(rule.write or ()), *rule.names)}
    found, known = [], _with_folders({*files, *writable})
    for path in sorted(named - known):
        hint = _spelling_hint(path, known)
        if not within(path, writable):
            found.append(f"`policy=`: {path} is not in the workspace, so it allows nothing.{hint}")
        elif hint:
            found.append(f"`policy=`: {path} is not in the workspace, so it is for agents to make.{hint}")
        if len(found) > _MAX_WARNINGS:
            return [*found[:-1], "`policy=`: more of its paths are not in the workspace."]
    return found


def _with_folders(files: Collection[str]) -> set[str]:
    return {".", *files, *(folder for file in files for folder in ancestors(file))}


def _spelling_hint(path: str, known: Collection[str]) -> str:
    """Suggests a spelling for the first part of the path that does not exist."""
    wrong = next(part for part in (path, *ancestors(path)) if parent(part) in known)
    beside = (basename(each) for each in known if parent(each) == parent(wrong))
    return did_you_mean(basename(wrong), beside)
